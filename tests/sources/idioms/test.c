/* Each idiom gives on a GPU what it gives when the host calls it. */
#include "idioms.um.h"

#include <math.h>
#include <string.h>

#include "support/assertions.h"

enum { TRIALS = 64 };

static void fill(Trial *trials) {
    memset(trials, 0, TRIALS * sizeof *trials);
    for (int n = 0; n < TRIALS; n++) {
        Trial *t = &trials[n];
        t->n = n;
        t->x = 3.9 * sin(1.7 * n + 0.4);
        t->y = 3.9 * cos(2.9 * n + 0.2);
        snprintf(t->text, sizeof t->text, "{\"id\": %d, \"list\": [true, %.3f], \"k\": \"v\"}", n,
                 t->x);
    }
}

/* With no tolerance, the bits must be the same; but any NaN is like another. */
static bool agree(double host, double gpu, double tolerance) {
    if (isnan(host) || isnan(gpu)) return isnan(host) && isnan(gpu);
    if (host == gpu) return !signbit(host) == !signbit(gpu);
    return fabs(host - gpu) <= tolerance * fabs(host);
}

static bool compare_trial(const char *name, const Trial *host, const Trial *gpu, double tolerance) {
    bool is_same = memcmp(host->written, gpu->written, sizeof host->written) == 0;
    cr_expect(is_same, "%s, trial %d: the bytes differ", name, host->n);
    for (size_t k = 0; k < sizeof host->real / sizeof *host->real; k++) {
        if (agree(host->real[k], gpu->real[k], tolerance)) continue;
        cr_expect_fail("%s, trial %d, real %zu: %.17g on the host, %.17g on the GPU", name, host->n,
                       k, host->real[k], gpu->real[k]);
        is_same = false;
    }
    for (size_t k = 0; k < sizeof host->whole / sizeof *host->whole; k++) {
        if (host->whole[k] == gpu->whole[k]) continue;
        cr_expect_fail("%s, trial %d, whole %zu: %ld on the host, %ld on the GPU", name, host->n, k,
                       (long)host->whole[k], (long)gpu->whole[k]);
        is_same = false;
    }
    return is_same;
}

static Trial on_host[TRIALS], on_gpu[TRIALS], untouched[TRIALS];

static Trial *begin(void (*idiom)(size_t, Trial *)) {
    if (strcmp(um_backend(), "cuda") != 0) cr_skip_test("there is no GPU");
    fill(untouched);
    fill(on_host);
    fill(on_gpu);
    for (size_t k = 0; k < TRIALS; k++) idiom(k, on_host);
    return ASSERT_MADE(um_mirror(on_gpu, .count = TRIALS));
}

static void finish(const char *name, Trial *mirror, double tolerance) {
    cr_assert_eq(um_pull(mirror), UM_OK, "%s failed", name);
    ASSERT_OK(um_delete(mirror));
    cr_expect(memcmp((char *)on_host, (char *)untouched, sizeof on_host) != 0, "%s has no result",
              name);
    for (size_t k = 0; k < TRIALS && compare_trial(name, &on_host[k], &on_gpu[k], tolerance);) k++;
}

#define TRY_IDIOM(name)                                                                            \
    mirror = begin(name);                                                                          \
    ASSERT_OK(um_launch(name, TRIALS, mirror));                                                    \
    finish(#name, mirror, tolerance);

#define TEST_IDIOMS(name, list, allowed)                                                           \
    Test(idioms, name) {                                                                           \
        const double tolerance = allowed;                                                          \
        Trial *mirror;                                                                             \
        list(TRY_IDIOM)                                                                            \
    }

/* clang-format off */
TEST_IDIOMS(the_language_gives_the_same_bits, LANGUAGE, 0)
TEST_IDIOMS(tables_files_and_pointers_give_the_same_bits, PROGRAMS, 0)
TEST_IDIOMS(exact_library_calls_give_the_same_bits, EXACT_CALLS, 0)
TEST_IDIOMS(other_mathematics_agrees_to_a_few_units_in_the_last_place, INEXACT_CALLS, 4e-15)
TEST_IDIOMS(mathematics_in_float_does_too, FLOAT_CALLS, 1e-6)
/* clang-format on */

#ifdef HAS_OTHERS_CODE
TEST_IDIOMS(xxhash_stb_perlin_and_jsmn_give_the_same_bits, OTHERS_CODE, 0)
#else
Test(idioms, xxhash_stb_perlin_and_jsmn_give_the_same_bits) {
    cr_skip_test("libstb-dev or libjsmn-dev is not installed");
}
#endif
