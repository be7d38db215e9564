/* What um refuses when it knows the heap. */
#include <stdlib.h>
#include <string.h>

#include "rig.h"

#define ROW_ORIGIN "calloc at rig.c:11"

/* The statement's own place, after the name of a function. */
#define HERE(function, ...) (__VA_ARGS__, function " at refusals.c:" SPELL(__LINE__))
#define SPELL(number) SPELL_NOW(number)
#define SPELL_NOW(number) #number

TidyTest(lengths, a_length_in_bytes_is_named_in_every_call) {
    Table *table = table_make(ROWS);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    table->rows[3].n = VALUES * sizeof(int);
    const char *words = "Table.rows[3].v has UM_LEN(n) = 400 ints, but its block holds 100 "
                        "(" ROW_ORIGIN "); is n a number of bytes?";
    ASSERT_NO_COPY(table, UM_ERROR_LENGTH, words);
    ASSERT_NO_MOVE(mirror, &table->rows[3], UM_ERROR_LENGTH, words);
    ASSERT_FAILS(um_prefetch(table, UM_TO_HOST), UM_ERROR_LENGTH, words);
    table->rows[3].n = VALUES;
    ASSERT_OK(um_pull(mirror));
    um_delete(mirror);
    table_free(table);
}

TidyTest(lengths, one_element_too_many_is_named_at_every_size) {
    for (int n = 1; n < 20 << 20; n += n + 1) {
        Row row = {n + 1, malloc((size_t)n * sizeof(int))};
        ASSERT_NO_COPY(&row, UM_ERROR_LENGTH, "Row.v has", "; allocate more");
        Row last = {2, row.v + n - 1};
        ASSERT_NO_COPY(&last, UM_ERROR_LENGTH, "= 2 ints, but its block holds 1");
        free(row.v);
    }
}

TidyTest(lengths, an_array_of_structs_is_not_read_past_its_block) {
    Table *table = table_make(ROWS);
    table->n = 100000;
    ASSERT_NO_COPY(table, UM_ERROR_LENGTH, "Table.rows has UM_LEN(n) = 100000 Rows", "holds 5 (");
    table->n = ROWS;
    ASSERT_REFUSED(um_clone(table->rows, .count = 6), UM_ERROR_LENGTH, "Row: the root has 6 Rows");
    table_free(table);
}

TidyTest(lengths, every_kind_of_range_is_held_to_its_block) {
    char *bytes = memset(malloc(12), 'x', 12);
    ASSERT_NO_COPY(&(Mixed){.name = bytes}, UM_ERROR_LENGTH, "Mixed.name does not end within");
    ASSERT_REFUSED(um_strdup(bytes), UM_ERROR_LENGTH, "room of 12 bytes");
    ASSERT_NO_COPY(&(Mixed){.one = (Row *)bytes}, UM_ERROR_LENGTH,
                   "Mixed.one has UM_ONE = 1 Row, but its block holds 12 bytes");
    ASSERT_FAILS(um_construct((Table *)bytes), UM_ERROR_LENGTH, "room for only 12");
    ASSERT_NO_COPY(&(Mixed){.packet = (TailInPadding *)bytes}, UM_ERROR_LENGTH,
                   "Mixed.packet.bytes has UM_LEN(n) = 120 chars, but its block holds 3 (");
    const Mixed roomy = {.stack = {1, 4, (int *)bytes}};
    ASSERT_NO_COPY(&roomy, UM_ERROR_LENGTH, "Mixed.stack.v has UM_CAP(room) = 4 ints");
    free(bytes);
}

TidyTest(lengths, a_shifted_pointer_is_named) {
    int *values = calloc(1000, sizeof *values);
    const Row row = {1001, values - 1};
    ASSERT_NO_COPY(&row, UM_ERROR_LENGTH, "Row.v starts 4 bytes before", "UM_FIRST");
    free(values);
}

TidyTest(lengths, a_range_with_a_first_index_is_held_to_its_block) {
    int *values = calloc(1000, sizeof *values);
    Vector vector = {1, 1000, values - 1};
    Vector *mirror = ASSERT_MADE(um_mirror(&vector));
    ASSERT_OK(um_pull(mirror));
    vector.first = 2;
    ASSERT_NO_MOVE(mirror, &vector, UM_ERROR_LENGTH, "Vector.values has UM_LEN(n) = 1000 ints",
                   "holds 999 from there");
    vector.first = 1;
    release(values);
    ASSERT_NO_MOVE(mirror, &vector, UM_ERROR_DANGLING, "Vector.values points to a freed block");
    um_delete(mirror);
}

TidyTest(lengths, an_image_is_not_read_past_its_block) {
    size_t size = 0;
    char *image = ASSERT_MADE(um_pack(&(Table){0}, &size));
    ASSERT_REFUSED(um_unpack(Table, image, size + 1), UM_ERROR_LENGTH, "which has only");
    release(image);
    ASSERT_REFUSED(um_unpack(Table, image, size), UM_ERROR_DANGLING, "lie in a freed block");
}

TidyTest(lengths, a_block_that_has_shrunk_is_named) {
    Table *table = table_make(ROWS);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    int *last = &table->rows[2].v[VALUES - 1];
    const char *origin = HERE("realloc", table->rows[2].v = resize(table->rows[2].v, 240));
    const char *words = "Table.rows[2].v has UM_LEN(n) = 100 ints, but its block holds 60";
    ASSERT_NO_MOVE(mirror, &table->rows[2], UM_ERROR_LENGTH, words, origin);
    ASSERT_NO_MOVE(mirror, last, UM_ERROR_LENGTH, words, origin);
    um_delete(mirror);
    table_free(table);
}

TidyTest(dangling, a_freed_block_is_named_in_every_call) {
    Table *table = table_make(ROWS);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    int *values = table->rows[3].v;
    const char *end = HERE("free", release(values));
    const char *words = "Table.rows[3].v points to a freed block (" ROW_ORIGIN ", then ";
    ASSERT_NO_COPY(table, UM_ERROR_DANGLING, words, end);
    ASSERT_NO_MOVE(mirror, &table->rows[3], UM_ERROR_DANGLING, words, end);
    ASSERT_NO_MOVE(mirror, values + 7, UM_ERROR_DANGLING, words, end);
    table->rows[3] = (Row){0};
    ASSERT_OK(um_push(mirror));
    um_delete(mirror);
    table_free(table);
}

TidyTest(dangling, a_freed_holder_or_root_is_not_read) {
    Table *table = table_make(1);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    int *values = table->rows->v;
    release(table->rows);
    ASSERT_NO_MOVE(mirror, values, UM_ERROR_DANGLING, "Table.rows points to a freed block");
    release(table);
    ASSERT_NO_COPY(table, UM_ERROR_DANGLING, "Table: the root points to a freed block");
    ASSERT_NO_MOVE(mirror, values, UM_ERROR_DANGLING, "Table: the root points to a freed block");
    um_delete(mirror);
    free(values);
}

TidyTest(dangling, a_pointer_into_a_block_that_has_moved_is_named) {
    for (size_t size = 64; size <= 64 << 20; size *= 32) {
        char *block = calloc(size, 1);
        const Row row = {2, (int *)(block + size) - 2};
        Row *mirror = ASSERT_MADE(um_mirror(&row));
        const char *move = HERE("realloc", block = resize(block, 2 * size));
        ASSERT_NO_COPY(&row, UM_ERROR_DANGLING, "Row.v points to a freed block", move);
        ASSERT_NO_MOVE(mirror, &row, UM_ERROR_DANGLING, "Row.v points to a freed block", move);
        um_delete(mirror);
        free(block);
    }
}

TidyTest(dangling, a_pull_spares_the_block_that_would_have_had_the_address) {
    Table *table = table_make(ROWS);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_OK(um_launch(set_first, ROWS, mirror, 7));
    release(table->rows[1].v);
    for (int i = 0; i < 10000; i++) release(malloc(VALUES * sizeof(int)));
    Table *bystanders = table_make(200);
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "Table.rows[1].v", ROW_ORIGIN);
    for (int i = 0; i < bystanders->n; i++) cr_assert(bystanders->rows[i].v[0] == 0);
    cr_assert(table->rows[0].v[0] == 0);
    table->rows[1].v = NULL;
    um_delete(mirror);
    table_free(bystanders);
    table_free(table);
}

TidyTest(dangling, a_kernel_cannot_bring_back_room_that_was_freed) {
    Table *table = table_make(ROWS);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_OK(um_launch(set_length, 1, mirror, 0));
    ASSERT_OK(um_pull(mirror));
    release(table->rows[0].v);
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_launch(set_length, 1, mirror, VALUES));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "Table.rows[0].v", ROW_ORIGIN);
    table->rows[0].v = NULL;
    um_delete(mirror);
    table_free(table);
}

TidyTest(dangling, the_threads_of_a_wide_graph_find_it_too) {
    Table *table = table_make(20000);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    release(table->rows[17000].v);
    ASSERT_NO_COPY(table, UM_ERROR_DANGLING, "Table.rows[17000].v");
    ASSERT_NO_MOVE(mirror, table, UM_ERROR_DANGLING, "Table.rows[17000].v");
    table->rows[17000].v = NULL;
    um_delete(mirror);
    table_free(table);
}

TidyTest(dangling, a_freed_context_or_string_is_not_read) {
    Grid *grid = calloc(1, sizeof *grid);
    um_set_context(grid);
    release(grid);
    ASSERT_NO_COPY(&(Mixed){.field = &(short){0}}, UM_ERROR_DANGLING, "its context, a Grid");
    ASSERT_REFUSED(um_strdup((char *)grid), UM_ERROR_DANGLING, "lies in a freed block");
}

TidyTest(launches, a_host_pointer_is_named_with_its_malloc) {
    Table *plain = table_make(1);
    Table *table = ASSERT_MADE(um_new(Table, .n = 1, .rows = um_new_array(Row, 1)));
    table->rows[0] = (Row){10, plain->rows[0].v + 50};
    ASSERT_FAILS(um_launch(set_first, 1, table, 1), UM_ERROR_HOST_POINTER,
                 "Table.rows[0].v points to host memory", ROW_ORIGIN);
    table_free(plain);
    ASSERT_FAILS(um_check(table), UM_ERROR_DANGLING, "points to a freed block (" ROW_ORIGIN);
    ASSERT_OK(um_delete(table));
}
