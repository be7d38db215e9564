/* Graphs so wide that threads share the walk, with what makes that hard: sharing, flaws, and words
 * that need to know how the walk came there. */
#include <stdlib.h>

#include "harness/graphs.h"
#include "kernels.um.h"
#include "lengths.um.h"
#include "objects.um.h"

enum { WIDTH = 9000 };

/* Takes an array of WIDTH um objects through check, clone, mirror, push and pull. */
#define ASSERT_ALL_COPIED(T, array)                                                                \
    do {                                                                                           \
        ASSERT_OK(um_check(array));                                                                \
        __typeof__(array) clone = ASSERT_MADE(um_clone(array));                                    \
        __typeof__(array) mirror = ASSERT_MADE(um_mirror(array));                                  \
        ASSERT_OK(um_check(clone));                                                                \
        for (int k = 0; k < WIDTH; k++)                                                            \
            cr_assert_eq(ON_HOST(T, &clone[k], 1), ON_HOST(T, &(array)[k], 1));                    \
        ASSERT_OK(um_push(mirror));                                                                \
        heap_photograph();                                                                         \
        for (int k = 0; k < WIDTH; k++) ON_HOST(T, &(array)[k], 1);                                \
        ASSERT_OK(um_pull(mirror));                                                                \
        ASSERT_AS_PHOTOGRAPHED();                                                                  \
        ASSERT_SAME(T, &mirror[WIDTH - 1], &clone[WIDTH - 1]);                                     \
        ASSERT_OK(um_delete(clone));                                                               \
        ASSERT_OK(um_delete(mirror));                                                              \
    } while (0)

TestSuite(wide, .init = heap_use_um);

static Table *tables_over(Row *rows, int step, int n) {
    Table *tables = TAKE(Table, WIDTH);
    for (int k = 0; k < WIDTH; k++) tables[k] = (Table){.n = n, .rows = rows + k / 2 * step};
    return tables;
}

TidyTest(wide, arrays_that_are_shared_whole) {
    Table *tables = tables_over(rows_of(WIDTH), 2, 2);
    ASSERT_ALL_COPIED(Table, tables);
    ASSERT_OK(um_delete(tables));
}

TidyTest(wide, arrays_that_overlap) {
    Table *tables = tables_over(rows_of(WIDTH / 2 + 2), 1, 3);
    ASSERT_ALL_COPIED(Table, tables);
    ASSERT_OK(um_delete(tables));
}

TidyTest(wide, flaws_at_two_levels_are_all_listed) {
    Row *rows = rows_of(WIDTH);
    Table *tables = tables_over(rows, 2, 2);
    tables[7000].n = 1 << 20;
    ASSERT_FAILS(um_check(tables), UM_ERROR_LENGTH, "Table[7000].rows");
    ASSERT_REFUSED(um_clone(tables), UM_ERROR_LENGTH, "Table[7000].rows");
    rows[8001].n = -1;
    ASSERT_FAILS(um_check(tables), UM_ERROR_LENGTH, "Table[7000].rows", "Table[8000].rows[1].v");
    tables[7000].n = 2;
    ASSERT_REFUSED(um_mirror(tables), UM_ERROR_LENGTH, "Table[8000].rows[1].v");
    ASSERT_OK(um_delete(tables));
}

TidyTest(wide, trailing_arrays) {
    Mailbox *mailboxes = TAKE(Mailbox, WIDTH);
    for (int k = 0; k < WIDTH; k++) {
        Packet *packet = TAKE_WITH_TAIL(Packet, v, n, 1 + k % 4);
        mailboxes[k] = (Mailbox){{packet, packet, k ? mailboxes[k / 2].packets[0] : packet}};
    }
    ASSERT_ALL_COPIED(Mailbox, mailboxes);
    ASSERT_OK(um_delete(mailboxes));
}

TidyTest(wide, lengths_in_enclosing_objects) {
    Spline *splines = TAKE(Spline, WIDTH);
    for (int k = 0; k < WIDTH; k++) {
        const int size = 1 + k % 5;
        splines[k] = (Spline){size, {ints(size)}, TAKE(Coefficients, 2), NULL};
        splines[k].pieces[1].c = ints(size);
    }
    ASSERT_ALL_COPIED(Spline, splines);
    ASSERT_OK(um_delete(splines));
}

TidyTest(wide, lengths_behind_pointers) {
    Compressed *matrices = TAKE(Compressed, WIDTH);
    for (int k = 0; k < WIDTH; k++) {
        matrices[k] = (Compressed){.i = ints(1 + k % 3), .p = ints(1), .last = rows_of(1)};
        matrices[k].p[0] = 1 + k % 3;
    }
    ASSERT_ALL_COPIED(Compressed, matrices);
    ASSERT_OK(um_delete(matrices));
}

TidyTest(wide, unions_strings_and_fixed_arrays) {
    Variant *variants = TAKE(Variant, WIDTH);
    Page *pages = TAKE(Page, WIDTH);
    for (int k = 0; k < WIDTH; k++) {
        variants[k] = k % 2 ? (Variant){HOLDS_ROW, .row = row_of(2)}
                            : (Variant){HOLDS_TEXT, .text = text_of(&"text"[k % 5])};
        pages[k] = (Page){.used = 1, .values[0] = row_of(1), .children = {&pages[k / 2], pages}};
    }
    ASSERT_ALL_COPIED(Variant, variants);
    ASSERT_ALL_COPIED(Page, pages);
    ASSERT_OK(um_delete(variants));
    ASSERT_OK(um_delete(pages));
}

TidyTest(wide, clones_that_remember_their_contexts) {
    static const Sizes sizes[] = {{1}, {2}};
    Buffers source = {(int[2]){0}, (Row[2]){{0}}};
    Buffers **clones = TAKE(Buffers *, WIDTH / 3);
    for (int k = 0; k < WIDTH / 3; k++)
        clones[k] = ASSERT_MADE(um_clone(&source, .context = &sizes[k % 2]));
    um_set_context(&sizes[1]);
    ASSERT_OK(um_check(clones));
    ASSERT_FAILS(um_check(clones, .context = &sizes[1]), UM_ERROR_LENGTH, "[0].plain");
    ASSERT_OK(um_delete(clones));
}

TidyTest(wide, function_pointers) {
    Methods *methods = TAKE(Methods, WIDTH);
    ASSERT_OK(um_check(methods));
    RUN(call_methods, 1, methods, 2);
    methods[WIDTH - 1].table[0] = abs;
    ASSERT_FAILS(um_launch(call_methods, 1, methods, 2), UM_ERROR_HOST_POINTER, "[8999].table[0]");
    ASSERT_OK(um_delete(methods));
}

TidyTest(wide, rows_in_nearly_and_in_no_order_of_address) {
    Row *rows = TAKE(Row, WIDTH);
    int *pool = ints(3 * WIDTH);
    for (long stride = 1; stride < WIDTH; stride += 4998) {
        for (long k = 0; k < WIDTH; k++) {
            const long place = k % 500 == 499 ? WIDTH - 1 - k + 499 : k * stride % WIDTH;
            rows[k] = (Row){2, pool + 3 * place};
        }
        ASSERT_ALL_COPIED(Row, rows);
    }
    ASSERT_OK(um_delete(rows));
}
