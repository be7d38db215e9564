/* Fuzzes um_unpack past the checksum. What it accepts must be a sound graph that packs again. An
 * input is a byte that picks the type, the table's size in two bytes, the table, and the stored
 * bytes. With UM_FUZZ_SEEDS, it first writes inputs to that folder. */
#include <stdlib.h>

#include "archive.h"
#include "images.h"
#include "shapes.um.h"

/* clang-format off */
#define TYPES(X) X(Archive) X(Aliases) X(Pools) X(MixedPool) X(Model) X(Sparse) X(Grids) X(Packed) \
    X(RowFromOne) X(LinkFromOne)
/* clang-format on */

#define ENUMERATOR(T) TYPE_##T,
enum { TYPES(ENUMERATOR) TYPE_COUNT };
enum { PREFIX_SIZE = 3, MAX_SPARE = 1 << 16 };

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "%s; the last error is: %s\n", what, um_last_error());
    abort();
}

static void expect_format(um_status status, const char *message, void *user) {
    (void)user;
    require(status == UM_ERROR_FORMAT, message);
}

#define DEFINE_TRY(T)                                                                              \
    static void try_##T(image given) {                                                             \
        image_set_word(given, FINGERPRINT_AT, FINGERPRINT(T));                                     \
        __typeof__(T) *root =                                                                      \
            um_unpack(T, image_seal(given).bytes, given.size, .max_spare = MAX_SPARE);             \
        if (!root) return;                                                                         \
        size_t size = 0;                                                                           \
        void *bytes = um_pack(root, &size);                                                        \
        require(bytes &&um_check(root) == UM_OK, "an accepted graph is not sound");                \
        __typeof__(T) *again = um_unpack(T, bytes, size);                                          \
        require(again, "um refuses its own image");                                                \
        free(bytes);                                                                               \
        require(um_delete(again) == UM_OK && um_delete(root) == UM_OK, "a clone stays");           \
    }
TYPES(DEFINE_TRY)

int LLVMFuzzerTestOneInput(const unsigned char *input, size_t size) {
#define TRY_ENTRY(T) try_##T,
    static void (*const tries[])(image) = {TYPES(TRY_ENTRY)};
    if (size < PREFIX_SIZE) return 0;
    const size_t body_size = size - PREFIX_SIZE;
    const image made = {malloc(HEAD_SIZE + body_size + CHECKSUM_SIZE),
                        HEAD_SIZE + body_size + CHECKSUM_SIZE};
    memcpy(made.bytes, IMAGE_START, sizeof IMAGE_START);
    image_set_word(made, VERSION_AT, 1);
    image_set_word(made, SIZE_AT, made.size);
    image_set_word(made, TABLE_SIZE_AT, input[1] + 256U * input[2]);
    memcpy(made.bytes + HEAD_SIZE, input + PREFIX_SIZE, body_size);
    tries[input[0] % TYPE_COUNT](made);
    free(made.bytes);
    return 0;
}

static void write_seed(const char *folder, int type, void *bytes, const size_t *size) {
    require(bytes, "a seed cannot be packed");
    const image packed = image_keep(bytes, size);
    char path[4096];
    snprintf(path, sizeof path, "%s/seed-%d", folder, type);
    FILE *file = fopen(path, "wb");
    require(file, "a seed cannot be written");
    fputc(type, file);
    fwrite(packed.bytes + TABLE_SIZE_AT, 1, 2, file);
    fwrite(packed.bytes + HEAD_SIZE, 1, packed.size - HEAD_SIZE - CHECKSUM_SIZE, file);
    fclose(file);
}

static void write_seeds(const char *folder) {
#define SEED(T, ...) write_seed(folder, TYPE_##T, um_pack((&(T){__VA_ARGS__}), &size), &size)
    size_t size = 0;
    write_seed(folder, TYPE_Archive, um_pack(archive_make(lasting, 0), &size), &size);
    Node nodes[4] = {{1, &nodes[2]}, {0}, {3, &nodes[0]}};
    Entry entry = {0};
    Choice choice = {1, {.word = "word"}};
    SEED(Aliases, nodes, &nodes->value, &choice, &entry, (unsigned char *)&entry, &nodes->next,
         &(HostRow){0});
    int64_t numbers[4] = {0};
    SEED(Pools, 2, (Pool[]){{4, nodes, nodes, (Row[4]){{0}}, numbers}, {2, nodes + 1, 0, 0, 0}});
    Mixed mixed[3] = {[1] = {.choice = choice, .pair = {nodes}}};
    SEED(MixedPool, 3, mixed, &mixed[1], nodes);
    SEED(Model, sizeof numbers, numbers, (float *)&numbers[1], (double *)&numbers[2], numbers);
    SEED(Sparse, 1, 1, (int[]){0, 2}, (float[]){1, 2});
    float *rows[2] = {(float *)numbers};
    SEED(Grids, 2, (Grid[]){{2, rows}, {1, rows}});
    SEED(Packed, 'a', &(Packed){'b', NULL});
    SEED(RowFromOne, 2, (float *)numbers);
    SEED(LinkFromOne, NULL, (float *)numbers);
}

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    (void)argc;
    (void)argv;
    if (getenv("UM_FUZZ_SEEDS")) write_seeds(getenv("UM_FUZZ_SEEDS"));
    um_on_error(expect_format, NULL);
    return 0;
}
