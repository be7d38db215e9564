/* Code that was written with no thought of a GPU, from the system's headers as they are. */
#include "idioms.um.h"

#define XXH_INLINE_ALL
#define STB_PERLIN_IMPLEMENTATION
#include <jsmn.h>
#include <stb/stb_perlin.h>
#include <xxhash.h>

IDIOM(xxh64) {
    XXH64_state_t state;
    XXH64_reset(&state, 7);
    for (int k = 0; k < 3; k++) XXH64_update(&state, t->text + k, (size_t)t->n / 2);
    WHOLES((int64_t)XXH64(t->text + 1, (size_t)t->n, (uint64_t)t->n), (int64_t)XXH64_digest(&state),
           (int64_t)XXH64(t->n % 2 ? "a constant of more than thirty-two bytes" : t->text, 40, 0));
}

IDIOM(stb_perlin) {
    const float x = (float)t->x, y = (float)t->y, z = (float)t->n / 7;
    REALS(stb_perlin_noise3(x, y, z, 0, 0, 0), stb_perlin_noise3_seed(x, y, z, 4, 0, 8, t->n),
          stb_perlin_fbm_noise3(x, y, z, 2, 0.5F, 6),
          stb_perlin_turbulence_noise3(x, y, z, 2, 0.5F, 6),
          stb_perlin_ridge_noise3(x, y, z, 2, 0.5F, 1, 6));
}

/* The shorter texts end too soon, which is an error that must agree too. */
IDIOM(jsmn) {
    jsmn_parser parser;
    jsmntok_t tokens[11];
    jsmn_init(&parser);
    const int count = jsmn_parse(&parser, t->text, (size_t)t->n + 20, tokens, 11);
    t->whole[0] = count;
    for (int k = 0; k < count; k++)
        t->whole[1 + k] =
            ((tokens[k].type * 100 + tokens[k].start) * 100 + tokens[k].end) * 100 + tokens[k].size;
}
