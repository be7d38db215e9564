/* What um_unpack refuses. Forged images have a right checksum, and one fault each. */
#include "trips.h"

#define WORDS(...) ((const uint64_t[]){__VA_ARGS__})

/* FORGED(T, (the table's numbers), (the stored bytes, as 64-bit words)) */
#define FORGED(T, table, stored)                                                                   \
    image_forge(FINGERPRINT(T), WORDS table, sizeof WORDS table / 8, WORDS stored,                 \
                sizeof WORDS stored)

/* The pieces of a table. Those of a Row of 2 ints are ROOT, ROW, NO_SPARE, NO_NAMES, ROW_PATCH. */
#define ROOT 1, 0
#define SEGMENTS(structured, all) structured, all
#define ROW SEGMENTS(1, 2), 16, 8, 8, 4
#define NO_SPARE 0
#define NO_NAMES 0
#define POINTER(gap, forward) 2 * (gap), 2 * (forward)
#define FUNCTION(gap, index) 2 * (gap) + 1, index
#define ROW_PATCH 1, POINTER(8, 17)
#define ROW_TABLE (ROOT, ROW, NO_SPARE, NO_NAMES, ROW_PATCH)
#define DOUBLED 'd', 'o', 'u', 'b', 'l', 'e', 'd', 0
#define INTS(low, high) ((uint64_t)(high) << 32 | (uint32_t)(low))
#define WILD UINT64_C(0x10000)

static image good_row(void) {
    return FORGED(Row, ROW_TABLE, (2, 0, INTS(1, 2)));
}

TidyTest(bad_images, start_from_one_that_is_good) {
    const image forged = good_row();
    Row *row = UNPACKED(Row, forged);
    cr_assert(row->n == 2 && row->v[0] == 1 && row->v[1] == 2);
    ASSERT_OK(um_delete(row));

    /* Segments may come in any order: here the second row's ints are first. */
    const image turned = FORGED(
        Row, (2, 0, SEGMENTS(1, 3), 32, 8, 8, 4, 8, 4, 0, 0, 2, POINTER(8, 42), 2 * 8, 2 * 9 - 1),
        (2, 0, 2, 0, INTS(1, 0), INTS(2, 0)));
    row = UNPACKED(Row, turned);
    cr_assert(row[0].v[0] == 2 && row[1].v[0] == 1);
    ASSERT_OK(um_delete(row));
}

static image with_word(size_t offset, uint64_t value) {
    const image changed = good_row();
    image_set_word(changed, offset, value);
    return image_seal(changed);
}

TidyTest(bad_images, heads) {
    const image good = good_row();
    ASSERT_BAD(Row, ((image){(unsigned char *)"hello", 5}), "um_unpack", "magic");
    ASSERT_BAD(Row, ((image){good.bytes, 0}), "cut short", "0 bytes");
    ASSERT_BAD(Row, ((image){good.bytes, good.size - 1}), "cut short");
    ASSERT_BAD(Row, ((image){good.bytes, good.size + 1}), "too long");
    ASSERT_BAD(Row, with_word(VERSION_AT, 2), "version 2", "later release");
    ASSERT_BAD(Row, with_word(TABLE_SIZE_AT, 0), "table");
    ASSERT_BAD(Row, with_word(TABLE_SIZE_AT, UINT64_MAX), "table");
    ASSERT_BAD(Table, good, "Table", "fingerprint");
    ASSERT_BAD(HostRow, good, "HostRow", "fingerprint");
}

TidyTest(bad_images, tables) {
    ASSERT_BAD(Row, FORGED(Row, (ROOT, ROW), (2, 0, 0)), "ends too soon");
    ASSERT_BAD(Row, FORGED(Row, (ROOT, ROW, NO_SPARE, 'a'), (2, 0, 0)), "ends too soon");
    ASSERT_BAD(Row, FORGED(Row, (ROOT, ROW, NO_SPARE, NO_NAMES, 1, 200), (2, 0, 0)), "too soon");
    ASSERT_BAD(Row, FORGED(Row, (UINT64_MAX, 0, ROW, 0, 0, ROW_PATCH), (2, 0, 0)), "too long");
    ASSERT_BAD(Row, FORGED(Row, (ROOT, SEGMENTS(1, INT64_MAX), 16, 8), (0, 0)), "ends too soon");
    ASSERT_BAD(Row, FORGED(Row, (ROOT, ROW, 0, 0, ROW_PATCH, 0), (2, 0, 0)), "goes on after");
    ASSERT_BAD(Row, FORGED(Row, (ROOT, SEGMENTS(0, 0), 0, 0, 0), (0)), "too few segments");
    ASSERT_BAD(Row, FORGED(Row, (ROOT, SEGMENTS(2, 1), 16, 8, 0, 0, 0), (0, 0)), "too few");
    ASSERT_BAD(Row, FORGED(Row, (1, 26, ROW, 0, 0, ROW_PATCH), (2, 0, 0)), "root lies outside");
    ASSERT_BAD(Row, FORGED(Row, ROW_TABLE, (2, 0, 0, 0)), "do not add up");
}

TidyTest(bad_images, segments) {
    ASSERT_BAD(Row, FORGED(Row, (ROOT, SEGMENTS(1, 1), INT64_MAX, 8, 0, 0, 0), (0, 0)), "512 GiB");
    const uint64_t grids[] = {0, 32, (UINT64_C(1) << 32) + 8};
    for (int i = 0; i < 3; i++)
        ASSERT_BAD(Row, FORGED(Row, (ROOT, SEGMENTS(1, 1), 16, grids[i], 0, 0, 0), (0, 0)),
                   "alignment");
    ASSERT_BAD(Row, FORGED(Row, (ROOT, SEGMENTS(1, 2), 16, 8, 8, 5, 0, 0, ROW_PATCH), (2, 0, 0)),
               "Row.v is not aligned");
    ASSERT_BAD(Row, FORGED(Row, (ROOT, SEGMENTS(0, 1), 16, 8, 0, 0, 0), (2, WILD)),
               "plain numbers");
    ASSERT_BAD(Row, FORGED(Row, (ROOT, SEGMENTS(2, 2), 16, 8, 8, 4, 0, 0, ROW_PATCH), (2, 0, 0)),
               "Row.v", "wrong kind");
    ASSERT_BAD(Row, FORGED(Row, (ROOT, ROW, 0, 0, 0), (2, 0, 0)), "no pointer", "segment 1");
    ASSERT_BAD(Row, FORGED(Row, (ROOT, ROW, 0, 0, 1, POINTER(8, 21)), (1, 0, 0)), "segment 1");
}

TidyTest(bad_images, lengths) {
    ASSERT_BAD(Row, FORGED(Row, ROW_TABLE, (3, 0, 0)), "Row.v needs 12 bytes by UM_LEN(n)");
    ASSERT_BAD(Row, FORGED(Row, ROW_TABLE, (1, 0, 0)), "Row.v does not fill");
    ASSERT_BAD(Row, FORGED(Row, ROW_TABLE, (UINT32_MAX, 0, 0)), "Row.v", "negative");
    ASSERT_BAD(Grids, FORGED(Grids, ROW_TABLE, (INT64_MAX, 0, 0)), "Grids.grids", "overflows");
    ASSERT_BAD(Row, FORGED(Row, (2, 0, ROW, 0, 0, ROW_PATCH), (2, 0, 0)), "root needs 32 bytes");
    ASSERT_BAD(Row, FORGED(Row, (INT64_MAX, 0, ROW, 0, 0, ROW_PATCH), (2, 0, 0)), "overflows");
    ASSERT_BAD(Note, FORGED(Note, (ROOT, SEGMENTS(1, 1), 8, 2, 0, 0, 0), (0x50005)), "Note.text");
}

TidyTest(bad_images, an_index_into_a_table_of_the_programs) {
    ASSERT_OK(um_delete(UNPACKED(Kinded, FORGED(Kinded, ROW_TABLE, (1, 0, 0)))));
    ASSERT_BAD(Kinded, FORGED(Kinded, ROW_TABLE, (INT32_MAX, 0, 0)), "Kinded.v", "out of bounds");
}

TidyTest(bad_images, strings) {
#define TEXT_TABLE (ROOT, SEGMENTS(2, 2), 8, 8, 8, 1, NO_SPARE, NO_NAMES, 1, POINTER(0, 9))
    ASSERT_BAD(Text, FORGED(Text, TEXT_TABLE, (0, 0x4141414141414141)), "Text.chars",
               "does not end");
    ASSERT_BAD(Text, FORGED(Text, TEXT_TABLE, (0, 0x0041414141410041)), "Text.chars", "fill");
}

TidyTest(bad_images, spare_room) {
#define STACK_TABLE(size, ...)                                                                     \
    (ROOT, SEGMENTS(1, 2), 24, 8, size, 4, __VA_ARGS__, 0, 1, POINTER(16, 25))
    ASSERT_BAD(Stack, FORGED(Stack, STACK_TABLE(16, 1, 33, 9), (2, 4, 0, 0)), "outside its");
    ASSERT_BAD(Stack, FORGED(Stack, STACK_TABLE(8, 1, 28, 0), (2, 2, 0, 0)), "is empty");
    ASSERT_BAD(Stack, FORGED(Stack, STACK_TABLE(8, 1, 24, 1), (2, 2, 0, 0)), "outside its");
    ASSERT_BAD(Stack, FORGED(Stack, STACK_TABLE(16, 1, 33, 8), (3, 4, 0, 0)), "do not match");
    ASSERT_BAD(Stack, FORGED(Stack, STACK_TABLE(8, NO_SPARE), (1, 2, 0, 7)), "do not match");
    ASSERT_BAD(Stack, FORGED(Stack, STACK_TABLE(16, 1, 33, 8), (4, 4, 0, 0)), "do not match");
    ASSERT_BAD(Stack, FORGED(Stack, STACK_TABLE(8, NO_SPARE), (3, 2, 0, 0)), "capacity of 2");
    ASSERT_BAD(Stack, FORGED(Stack, STACK_TABLE(4000, 1, 33, 3992), (1000, 1000, 0, 0)),
               "Stack.v needs 4000 bytes by UM_CAP(room),");
    ASSERT_BAD(Stack, FORGED(Stack, STACK_TABLE(1 << 29, 1, 25, 1 << 29), (0, 1 << 27, 0)),
               "536870912 bytes of spare", "limit is 26843");
}

TidyTest(bad_images, patches) {
#define PATCHED(...) (ROOT, ROW, NO_SPARE, NO_NAMES, __VA_ARGS__)
    ASSERT_BAD(Row, FORGED(Row, PATCHED(0), (2, WILD, 0)), "Row.v", "no patch made");
    ASSERT_BAD(Row, FORGED(Row, PATCHED(0), (0, WILD, 0)), "Row.v", "no patch made");
    /* Clones lie in a row, so this is where the ints of the next would be. */
    Row *first = UNPACKED(Row, good_row()), *second = UNPACKED(Row, good_row());
    const uint64_t next = 2 * (uintptr_t)second->v - (uintptr_t)first->v;
    ASSERT_BAD(Row, FORGED(Row, PATCHED(0), (2, next, 0)), "Row.v", "no patch made");
    ASSERT_OK(um_delete(first));
    ASSERT_OK(um_delete(second));
    ASSERT_BAD(Row, FORGED(Row, PATCHED(ROW_PATCH), (2, WILD, 0)), "under a patch");
    ASSERT_BAD(Row, FORGED(Row, PATCHED(1, POINTER(9, 17)), (2, 0, 0)), "patch lies outside");
    ASSERT_BAD(Row, FORGED(Row, PATCHED(1, POINTER(17, 17)), (2, 0, 0)), "patch lies outside");
    ASSERT_BAD(Row, FORGED(Row, PATCHED(1, POINTER(8, 26)), (2, 0, 0)), "points outside");
    ASSERT_BAD(Row, FORGED(Row, PATCHED(1, 16, 1), (2, 0, 0)), "points outside");
    ASSERT_BAD(Row, FORGED(Row, PATCHED(1, POINTER(4, 17)), (2, 0, 0)), "Row.v");
#define ALONE(size, ...) (ROOT, SEGMENTS(1, 1), size, 8, NO_SPARE, __VA_ARGS__)
    ASSERT_BAD(Node, FORGED(Node, ALONE(16, NO_NAMES, 1, POINTER(0, 0)), (0, 0)),
               "no live pointer");
    ASSERT_BAD(Choice, FORGED(Choice, ALONE(16, 0, 1, POINTER(8, 0)), (0, 0)), "no live pointer");
    ASSERT_BAD(Entry, FORGED(Entry, ALONE(16, 0, 0), (INTS(1, 1), 0)), "padding");
    ASSERT_BAD(HostRow, FORGED(HostRow, ALONE(16, 0, 0), (0, WILD)), "HostRow.values", "not zero");
    ASSERT_BAD(HostRow, FORGED(HostRow, ALONE(16, 0, 1, POINTER(8, 0)), (0, 0)), "not zero");
}

TidyTest(bad_images, functions) {
    const image good = FORGED(Callback, ALONE(8, DOUBLED, 0, 1, FUNCTION(0, 0)), (0));
    ASSERT_SAME_IMAGE(PACKED(&(Callback){doubled}, ), good);
    ASSERT_BAD(Callback, FORGED(Callback, ALONE(8, 'f', 0, 0, 1, FUNCTION(0, 0)), (0)),
               "function f,", "no UM_FUNCTION");
    ASSERT_BAD(Callback, FORGED(Callback, ALONE(8, 0x1B, 0, 0, 0), (0)), "no identifier");
    ASSERT_BAD(Callback, FORGED(Callback, ALONE(8, 0x7F, 0, 0, 0), (0)), "no identifier");
    ASSERT_BAD(Callback, FORGED(Callback, ALONE(8, DOUBLED, 0, 1, FUNCTION(0, 1)), (0)),
               "names no function");
    ASSERT_BAD(Callback, FORGED(Callback, ALONE(8, 0, 0), (WILD)), "Callback.apply", "no patch");
    ASSERT_BAD(Callback, FORGED(Callback, ALONE(8, 0, 1, POINTER(0, 0)), (0)), "leads to data");
    ASSERT_BAD(Text, FORGED(Text, ALONE(8, DOUBLED, 0, 1, FUNCTION(0, 0)), (0)), "to a function");

    um_module other = {.functions = &(um_function){"doubled", (um_any_fn *)negated},
                       .function_count = 1};
    um_impl_add_module(&other);
    ASSERT_BAD(Callback, good, "doubled", "more than one");
    um_impl_remove_module(&other);
}

TidyTest(bad_images, overlapping_types) {
    ASSERT_BAD(Row, FORGED(Row, ALONE(16, NO_NAMES, 1, POINTER(8, 8)), (2, 0)), "Row.v overlaps");
    ASSERT_BAD(Node, FORGED(Node, ALONE(24, NO_NAMES, 1, POINTER(8, 8)), (0, 0, 0)),
               "Node.next overlaps");
    ASSERT_BAD(Stack, FORGED(Stack, ALONE(24, NO_NAMES, 1, POINTER(16, 0)), (0, 6, 0)),
               "Stack.v overlaps");
}

TidyTest(bad_images, views) {
    ASSERT_BAD(Cursor,
               FORGED(Cursor, (ROOT, SEGMENTS(1, 2), 24, 8, 8, 4, 0, 0, 2, POINTER(8, 25), 0, 49),
                      (2, 0, 0, 0)),
               "Cursor.at points out of");
}

TidyTest(bad_images, reads_of_expressions) {
#define SPARSE_TABLE(...) (ROOT, SEGMENTS(1, 3), 24, 8, 8, 4, 8, 4, NO_SPARE, NO_NAMES, __VA_ARGS__)
#define BOTH SPARSE_TABLE(2, POINTER(8, 25), POINTER(0, 9))
    const image good = FORGED(Sparse, BOTH, (INTS(1, 1), 0, 0, INTS(0, 2), 0));
    ASSERT_OK(um_delete(UNPACKED(Sparse, good)));
    ASSERT_BAD(Sparse, FORGED(Sparse, BOTH, (INTS(2, 1), 0, 0, INTS(0, 2), 0)), "Sparse.values",
               "out of bounds");
    ASSERT_BAD(
        Sparse,
        FORGED(Sparse, SPARSE_TABLE(2, POINTER(8, 30), POINTER(0, 4)), (INTS(-1, 1), 0, 0, 0, 0)),
        "Sparse.values", "out of bounds");
    /* The two arrays touch, and `starts[2]` would be the first of the values. */
#define TOUCHING (ROOT, SEGMENTS(1, 2), 24, 8, 16, 4, 0, 0, 2, POINTER(8, 25), POINTER(0, 8))
    ASSERT_OK(um_delete(
        UNPACKED(Sparse, FORGED(Sparse, TOUCHING, (INTS(1, 1), 0, 0, INTS(0, 2), INTS(2, 0))))));
    ASSERT_BAD(Sparse, FORGED(Sparse, TOUCHING, (INTS(2, 1), 0, 0, INTS(0, 2), INTS(2, 0))),
               "Sparse.values", "out of bounds");
    const int real[] = {2, 2};
    ASSERT_BAD(Sparse,
               FORGED(Sparse, SPARSE_TABLE(1, POINTER(16, 34)), (1, (uintptr_t)real, 0, 0, 0)),
               "Sparse.values", "out of bounds");
    /* A dead pointer, from which the index leads to either end of memory or past it. */
    static const int forged[][2] = {{4, -1}, {4, -2}, {-4, 1}, {-4, 2}};
    for (size_t k = 0; k < sizeof forged / sizeof *forged; k++)
        ASSERT_BAD(Sparse,
                   FORGED(Sparse, SPARSE_TABLE(1, POINTER(16, 34)),
                          ((uint32_t)forged[k][1], (uint64_t)forged[k][0], 0, 0, 0)),
                   "Sparse.values", "out of bounds");
    ASSERT_BAD(
        Method,
        FORGED(Method, (ROOT, SEGMENTS(2, 2), 16, 8, 8, 8, 0, 0, 1, POINTER(0, 17)), (0, 0, WILD)),
        "Method.name.chars", "no patch made");
}

TidyTest(bad_images, arrays_of_pointers_that_are_shared_too_often) {
    enum { N = 300 };
    float **rows = LASTING(float *, N);
    Grid *grids = LASTING(Grid, N);
    for (int i = 0; i < N; i++) {
        rows[i] = LASTING(float, 0);
        grids[i] = (Grid){N, rows};
    }
    const image sent = PACKED((&(Grids){N, grids}), );
    ASSERT_REFUSED(um_unpack(Grids, sent.bytes, sent.size, .max_spare = 0), UM_ERROR_FORMAT,
                   "shares", ".max_spare");
    ASSERT_OK(um_delete(UNPACKED(Grids, sent)));
}

/* The root, and then two floats whose pointer lies 4 bytes before them. */
#define FROM_ONE(...) FORGED(RowFromOne, (ROOT, ROW, 0, 0, ROW_PATCH, __VA_ARGS__), (2, 0, 0))

TidyTest(bad_images, shifts) {
    RowFromOne *row = UNPACKED(RowFromOne, FROM_ONE(0, 7));
    cr_assert_eq(row->values[2], 0);
    ASSERT_OK(um_delete(row));
    ASSERT_BAD(RowFromOne, FORGED(RowFromOne, ROW_TABLE, (2, 0, 0)), "RowFromOne.values");
    ASSERT_BAD(RowFromOne, FROM_ONE(0, 1 << 20), "RowFromOne.values", "out of the segments");
    ASSERT_BAD(RowFromOne, FROM_ONE(0), "ends too soon");
    ASSERT_BAD(RowFromOne, FROM_ONE(1, 7), "no patch");
    ASSERT_BAD(RowFromOne, FROM_ONE(0, 7, 0, 7), "no patch");
    ASSERT_BAD(RowFromOne, FROM_ONE(0, INT64_MAX), "too far");
    ASSERT_BAD(LinkFromOne,
               FORGED(LinkFromOne,
                      (ROOT, SEGMENTS(1, 1), 16, 8, 0, 0, 1, POINTER(0, 0), 0, 1 << 20), (0, 0)),
               "LinkFromOne.apply", "no UM_FIRST");
}
