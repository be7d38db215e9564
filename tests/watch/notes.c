/* The note for a field that covers less than its block, and memory that must draw no word. */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "rig.h"

/* What a clone, an image, a mirror, and its push and pull print; they all must work. */
#define NOTES_OF(root)                                                                             \
    __extension__({                                                                                \
        stderr_begin();                                                                            \
        um_delete(ASSERT_MADE(um_clone(root)));                                                    \
        free(ASSERT_MADE(um_pack(root, &(size_t){0})));                                            \
        __auto_type mirror = ASSERT_MADE(um_mirror(root));                                         \
        ASSERT_OK(um_push(mirror));                                                                \
        ASSERT_OK(um_pull(mirror));                                                                \
        um_delete(mirror);                                                                         \
        stderr_end();                                                                              \
    })

#define ASSERT_SILENT(root)                                                                        \
    do {                                                                                           \
        const char *said = NOTES_OF(root);                                                         \
        cr_assert(!*said, "%s", said);                                                             \
    } while (0)

TidyTest(notes, a_short_field_draws_one_note) {
    Table *table = table_make(ROWS);
    ASSERT_SILENT(table);
    table->rows[3].n = table->rows[4].n = VALUES - 1;
    const char *said = NOTES_OF(table);
    ASSERT_HOLDS(said, "um: notes.c:", "um_clone note: Table.rows[",
                 "v has UM_LEN(n) = 99 ints, but its block holds 100 (calloc at rig.c:");
    cr_assert(strchr(said, '\n')[1] == '\0', "%s", said);
    table_free(table);
}

TidyTest(notes, a_push_and_a_pack_draw_it_too) {
    Table *table = table_make(ROWS);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    table->rows[2].n = 25;
    stderr_begin();
    ASSERT_OK(um_push(mirror));
    free(ASSERT_MADE(um_pack(&(Mixed){.one = table->rows}, &(size_t){0})));
    ASSERT_HOLDS(stderr_end(), "um_push note: Table.rows[2].v has UM_LEN(n) = 25 ints",
                 "um_pack note: Mixed.one has UM_ONE = 1 Row, but its block holds 5",
                 "give UM_LEN");
    um_delete(mirror);
    table_free(table);
}

TidyTest(notes, short_rows_of_one_block_draw_it_unless_they_are_padded) {
    static const struct {
        int rows, length, pitch, block;
    } cases[] = {{4, 100, 100, 400}, {4, 100, 112, 448}, {3, 100, 100, 400},
                 {3, 50, 100, 400},  {2, 10, 10, 4000},  {4, 50, 100, 400}};
    const size_t last = sizeof cases / sizeof *cases - 1;
    for (size_t i = 0; i <= last; i++) {
        int *block = calloc((size_t)cases[i].block, sizeof *block);
        Row rows[4];
        for (ptrdiff_t k = 0; k < cases[i].rows; k++)
            rows[k] = (Row){cases[i].length, block + k * cases[i].pitch};
        const Table table = {.n = cases[i].rows, .rows = rows};
        const char *said = NOTES_OF(&table);
        if (i < last)
            cr_assert(!*said, "%zu: %s", i, said);
        else
            ASSERT_HOLDS(said, "Table.rows[0].v has UM_LEN(n) = 50 ints, but its block "
                               "holds 100 for each of 4 rows (calloc at notes.c:");
        free(block);
    }
}

TidyTest(notes, a_length_that_was_never_set_draws_it) {
    const Row row = {0, calloc(VALUES, sizeof(int))};
    ASSERT_HOLDS(NOTES_OF(&row), "Row.v has UM_LEN(n) = 0 ints, but its block holds 100");
    free(row.v);
}

TidyTest(notes, a_short_tail_draws_it) {
    Mixed mixed = {.packet = calloc(1, sizeof(TailInPadding) + 40),
                   .stack = {1, 7, calloc(8, sizeof(int))}};
    mixed.packet->n = 40;
    ASSERT_SILENT(&mixed);
    mixed.packet->n = 39;
    ASSERT_HOLDS(NOTES_OF(&mixed), "Mixed.packet.bytes has UM_LEN(n) = 39 chars");
    free(mixed.packet);
    free(mixed.stack.v);
}

TidyTest(notes, text_draws_it_only_when_it_is_cut) {
    Text text = {5, memcpy(malloc(64), "four", 5)};
    ASSERT_SILENT(&text);
    text.n = 3;
    ASSERT_HOLDS(NOTES_OF(&text), "Text.chars has UM_LEN(n) = 3 chars, but its block holds 64");
    free(text.chars);
}

TidyTest(notes, a_block_of_a_library_draws_it_only_for_a_missing_factor) {
    Text text = {0};
    size_t size = 0;
    FILE *input = fmemopen((char[]){"a line of some length that fills part of the block"}, 50, "r");
    cr_assert(getline(&text.chars, &size, input) == 50 && size % 4 == 0);
    fclose(input);
    text.n = size / 4 + 1;
    const char *said = NOTES_OF(&text);
    if (strstr(said, " at iogetdelim.c:")) cr_skip_test("The C library has debug information.");
    cr_assert(!*said, "%s", said);
    text.n = size / 4;
    ASSERT_HOLDS(NOTES_OF(&text), "Text.chars has UM_LEN(n)", "(malloc at libc.so.6+0x");
    free(text.chars);
}

TidyTest(silence, arenas_and_shared_blocks_draw_nothing) {
    int *arena = calloc(1 << 20, sizeof *arena);
    Row carved[] = {{10, arena}, {1000, arena + 16}, {1, arena + (1 << 19)}};
    ASSERT_SILENT((&(Table){.n = 3, .rows = carved}));
    ASSERT_SILENT(&carved[1]);
    Row shared[] = {{10, arena}, {1 << 20, arena}, {0, arena + (1 << 20)}};
    ASSERT_SILENT((&(Table){.n = 3, .rows = shared}));
    free(arena);
}

TidyTest(silence, the_end_of_a_block_that_touches_the_next_draws_nothing) {
    Row blocks[16];
    for (int i = 0; i < 16; i++) blocks[i] = (Row){16, calloc(16, sizeof(int))};
    Row rows[] = {blocks[8], {0, blocks[8].v + 16}};
    ASSERT_SILENT((&(Table){.n = 2, .rows = rows}));
    for (int i = 0; i < 16; i++) free(blocks[i].v);
}

TidyTest(silence, buffers_and_rounded_sizes_draw_nothing) {
    Row row = {VALUES, aligned_alloc(64, 448)};
    Mixed mixed = {.name = calloc(256, 1), .one = &row};
    memset(row.v, 0, 448);
    ASSERT_SILENT(&mixed);
    free(row.v);
    row = (Row){0, malloc(sizeof(int))};
    ASSERT_SILENT(&mixed);
    free(row.v);
    row.v = calloc(1, 41);
    row.n = (int)(malloc_usable_size(row.v) / sizeof(int));
    ASSERT_SILENT(&mixed);
    free(row.v);
    free(mixed.name);
}

TidyTest(silence, the_stack_statics_and_mappings_draw_nothing) {
    enum { SIZE = 1 << 20 };
    static int fixed[VALUES];
    int local[VALUES] = {0};
    /* The mapping may well get the place of a block that has left the quarantine. */
    for (int i = 0; i < 4; i++) release(malloc(SIZE << 6));
    int *mapped = mmap(NULL, SIZE << 6, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Row rows[] = {{10, fixed}, {10, local}, {SIZE, mapped + SIZE}};
    ASSERT_SILENT((&(Table){.n = 3, .rows = rows}));
    munmap(mapped, SIZE << 6);
}

TidyTest(silence, a_root_of_no_objects_may_lie_at_the_end_of_its_block) {
    Table *table = table_make(ROWS);
    Row *mirror = ASSERT_MADE(um_mirror(table->rows + ROWS, .count = 0));
    ASSERT_OK(um_pull(mirror));
    um_delete(mirror);
    table_free(table);
}
