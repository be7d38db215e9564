/* um_dump and um_draw. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "faulty.um.h"
#include "harness/graphs.h"
#include "harness/shown.h"
#include "kernels.um.h"
#include "links.um.h"
#include "mirrors.um.h"

static void use_pinned(void) {
    set_variable("UM_SPACE", "pinned");
}

TestSuite(seeing, .init = use_pinned);

static const char *address_of(const void *pointer) {
    static char words[32];
    (void)snprintf(words, sizeof words, "(%p)", pointer);
    return words;
}

/* ---- Sound graphs ---- */

TidyTest(seeing, a_host_graph_is_listed_by_path_with_lengths_and_bytes) {
    Table *table = table_of(2);
    const char *dump = DUMP(table);
    ASSERT_HOLDS(dump, "Table: 4 ranges, 68 bytes, host\n", "\n Table 1 Table, 16 bytes, host",
                 "\n Table.rows 2 Row, 32 bytes, host", "\n Table.rows[0].v 2 int, 8 bytes, host",
                 "\n Table.rows[1].v 3 int, 12 bytes, host", address_of(table->rows[1].v));
    ASSERT_OCCURS(dump, "\n", 5);
    ASSERT_OCCURS(DRAWING(table), "red", 0);
}

TidyTest(seeing, objects_are_shown_with_their_spaces_and_sites) {
    Row *rows = ASSERT_MADE(um_new_array(Row, 2));
    rows[0] = (Row){3, ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, int, 3))};
    rows[1] = (Row){0, rows[0].v};
    ASSERT_HOLDS(DUMP(rows), "Row: 2 ranges, 44 bytes (pinned 32 bytes, device 12 bytes)\n",
                 "2 Row, 32 bytes, pinned, from seeing.c:", "Row[1].v 0 int (",
                 "Row[0].v 3 int, 12 bytes, device, from seeing.c:");
    ASSERT_HOLDS(SHOWN(um_dump, rows, .count = 1), "2 ranges, 28 bytes");
    ASSERT_HOLDS(DUMP((void *)rows), "2 ranges, 44 bytes");
    ASSERT_OK(um_delete(rows));
}

TidyTest(seeing, a_clone_is_shown_with_the_context_that_it_remembers) {
    Model model = {.joints = 6, .bodies = 0};
    State state = {.angles = ints(6)};
    ASSERT_HOLDS(DUMP(&state), "! State.angles", "needs a context of type Model");
    ASSERT_HOLDS(SHOWN(um_dump, &state, .context = &model), "State.angles 6 int");
    State *clone = ASSERT_MADE(um_clone(&state, .context = &model));
    ASSERT_HOLDS(DUMP(clone), "State.angles 6 int, 24 bytes, pinned, in a clone from seeing.c:");
    ASSERT_OK(um_delete(clone));
}

TidyTest(seeing, a_mirror_is_shown_as_last_pushed_with_device_addresses) {
    Table *table = table_of(3);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    table->n = 2;
    table->rows[1] = row_of(50);
    ASSERT_HOLDS(DUMP(mirror), "A mirror of Table, as of its last push or pull: 5 ranges");
    ASSERT_OK(um_push(mirror));
    const int *on_device = um_device_address(mirror, table->rows[1].v);
    table->rows = garbage();
    ASSERT_HOLDS(DUMP(mirror), "4 ranges, 256 bytes, device\n",
                 "device, from seeing.c:", "Table.rows[1].v 50 int, 200 bytes, device",
                 address_of(on_device));
    ASSERT_HOLDS(DRAWING(mirror), "50 int, 200 bytes\\ndevice");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(seeing, a_pull_shows_in_the_mirror) {
    Table *mirror = ASSERT_MADE(um_mirror(table_of(2)));
    RUN(skip_in_row, 1, mirror, 1, 2);
    ASSERT_OK(um_pull(mirror));
    ASSERT_HOLDS(DUMP(mirror), "Table.rows[1].v 1 int, 4 bytes, device");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(seeing, device_memory_in_a_host_graph_is_not_read) {
    Table *mirror = ASSERT_MADE(um_mirror(table_of(2)));
    Table by_value = um_by_value(mirror);
    const char *dump = DUMP(&by_value);
    ASSERT_HOLDS(dump, "Table.rows 2 Row, 32 bytes, not read, device, in a mirror from seeing.c:");
    ASSERT_OCCURS(dump, "!", 0);
    Label *far = ASSERT_MADE(um_new(Label, .text = um_new_array_in(UM_SPACE_DEVICE, char, 4)));
    ASSERT_HOLDS(DUMP(far), "Label.text char, not read, device");
    ASSERT_OK(um_delete(far));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(seeing, a_cycle_leads_back_and_counts_once) {
    Node *list = list_of(3);
    list->next->next->next = list;
    ASSERT_HOLDS(DUMP(list), "3 ranges, 48 bytes",
                 "Node.next.next.next 1 Node, 16 bytes, the same as Node (");
    ASSERT_HOLDS(DRAWING(list), "n2 -> n0 [label=\".next\", style=dashed]");
}

TidyTest(seeing, a_pointer_into_another_range_says_where) {
    int *values = ints(9);
    Tape tape = {.n = 8, .left = 2, .buffer = values, .next = values + 5, .end = values + 8};
    ASSERT_HOLDS(DUMP(&tape), "2 ranges, 72 bytes", "Tape.next 2 int, 8 bytes, at Tape.buffer[5] (",
                 "Tape.end UM_VIEW, at the end of Tape.buffer (");
    Inside inside = {.own_count = &inside.count};
    ASSERT_HOLDS(DUMP(&inside), "1 range,", "at Inside + 40 bytes");
}

TidyTest(seeing, room_tails_functions_and_host_fields_are_named) {
    ASSERT_HOLDS(DUMP(stack_of(2, 5)), "Stack.v 2 int with room for 5, 20 bytes");
    Packet *packet = ASSERT_MADE(um_new(Packet, .n = 7));
    ASSERT_HOLDS(DUMP(packet), "1 range, 32 bytes", "Packet.v 7 int, 28 bytes, in place\n");
    ASSERT_OK(um_delete(packet));
    Methods methods = {.apply = twice, .table = {abs}, .on_host = abs};
    ASSERT_HOLDS(DUMP(&methods), "Methods.apply the function twice", "Methods.on_host UM_HOST\n",
                 "! Methods.table[0]", "host-only function");
}

TidyTest(seeing, it_waits_for_the_kernels_that_change_the_graph) {
    heap_use_um();
    Table *table = table_of(2);
    ASSERT_OK(um_launch(set_row_length, 1, table, 1, 1));
    ASSERT_HOLDS(DUMP(table), "Table.rows[1].v 1 int");
    ASSERT_OK(um_delete(table));
}

/* ---- Sums ---- */

TidyTest(seeing, a_long_array_is_summed_up) {
    const char *dump = DUMP(table_of(703));
    ASSERT_HOLDS(dump, "705 ranges", "Table.rows[2].v 4 int",
                 "Table.rows[3]..[702].v 700 times 2 to 8 int; in all, 700 ranges, 13.7 KiB, host");
    ASSERT_OCCURS(dump, "\n", 7);
}

TidyTest(seeing, a_long_list_is_summed_up) {
    const char *dump = DUMP(list_of(1000));
    ASSERT_HOLDS(dump, "1000 ranges", "\n Node.next.next.next 1 Node",
                 "; with all beyond, 997 ranges, 15.6 KiB, host\n");
    ASSERT_OCCURS(dump, "\n", 5);
    ASSERT_OCCURS(DUMP(list_of(40)), "\n", 41);
}

TidyTest(seeing, fields_are_summed_up_apart_from_each_other) {
    Ribbon *ribbons = TAKE(Ribbon, 40);
    Neighbours *pairs = TAKE(Neighbours, 40);
    for (int i = 0; i < 40; i++) {
        ribbons[i] = (Ribbon){.rows = {row_of(1), row_of(1), row_of(1)}};
        pairs[i] = (Neighbours){.first = row_of(1), .second = row_of(2)};
    }
    ASSERT_HOLDS(SHOWN(um_dump, ribbons, .count = 40),
                 "Ribbon[1].rows[0]..[39].rows[2].v 117 times");
    ASSERT_HOLDS(SHOWN(um_dump, pairs, .count = 40), "Neighbours[3]..[39].first.v 37 times 1 int",
                 "Neighbours[3]..[39].second.v 37 times 2 int");
}

TidyTest(seeing, a_flaw_is_picked_out_of_a_sum) {
    Table *table = table_of(500);
    table->rows[400].n = -3;
    Node *list = list_of(500), *last = list;
    while (last->next) last = last->next;
    last->next = garbage();
    ASSERT_HOLDS(DUMP(table), "; 1 flaw\n",
                 "! Table.rows[400].v UM_LEN(n)\n! has the negative length -3");
    ASSERT_HOLDS(DUMP(list), "! Node.next{500 times} UM_ONE", address_of(garbage()));
    ASSERT_HOLDS(DRAWING(list), "[label=\"Node.next{500 times}\", style=dotted, color=red");
}

TidyTest(seeing, many_flaws_of_one_field_do_not_hide_that_of_another) {
    Lookup *all = TAKE(Lookup, 300);
    for (int i = 0; i < 300; i++) all[i] = (Lookup){.n = 1, .keys = garbage()};
    all[299].hits = garbage();
    const char *dump = SHOWN(um_dump, all, .count = 300);
    ASSERT_HOLDS(dump, "; 301 flaws\n", "! Lookup[299].hits");
    ASSERT_OCCURS(dump, "nothing can be read", 11);
}

/* ---- Broken graphs ---- */

TidyTest(seeing, a_stray_host_pointer_is_a_flaw_and_is_read_through) {
    Table *table = ASSERT_MADE(um_new(Table, .n = 2, .rows = rows_of(2)));
    const char *dump = DUMP(table);
    ASSERT_HOLDS(dump, "; 1 flaw\n", "! Table.rows 2 Row, 32 bytes, host",
                 "! points to host memory", "\n Table.rows[1].v 3 int");
    ASSERT_OCCURS(DRAWING(table), ", color=red", 2);
    ASSERT_OK(um_delete(table));
}

TidyTest(seeing, it_goes_on_past_each_kind_of_flaw) {
    Row *rows = ASSERT_MADE(um_new_array(Row, 6));
    rows[0] = (Row){1, garbage()};
    rows[1] = (Row){5, ASSERT_MADE(um_new_array(int, 4))};
    rows[2] = (Row){-1, rows[1].v};
    rows[3] = (Row){1, (int *)(void *)((char *)rows[1].v + 1)};
    rows[4] = (Row){2, ASSERT_MADE(um_new_array(int, 2))};
    rows[5] = (Row){2, ASSERT_MADE(um_new_array(int, 2))};
    ASSERT_OK(um_delete(rows[4].v));
    ASSERT_HOLDS(DUMP(rows), "; 5 flaws\n", "nothing can be read", "but room for only 4",
                 "negative length -1", "is not aligned",
                 "and deleted at seeing.c:", "\n Row[5].v 2 int");
    cr_assert_eq(um_last_status(), UM_OK);
    rows[0] = rows[2] = rows[3] = rows[4] = (Row){0};
    ASSERT_OK(um_delete(rows));
    ASSERT_HOLDS(DUMP(rows), "! Row Row *", "and deleted at seeing.c:");
}

TidyTest(seeing, annotations_that_give_no_answer_are_flaws) {
    ASSERT_HOLDS(DUMP((&(Quotient){1, 0, ints(1)})), "! Quotient.v", "divides by zero");
    ASSERT_HOLDS(DUMP((&(Hand){.n = 4})), "! Hand.cards", "a capacity of 3");
    ASSERT_HOLDS(DUMP((&(Condition){.v = ints(1)})), "! Condition.v", "through a NULL pointer");
    ASSERT_HOLDS(DUMP((&(Condition){garbage(), ints(1)})), "! Condition.tag");
    ASSERT_HOLDS(DUMP((&(Scroll){-2})), "! Scroll.letters", "negative length -2");
    ASSERT_HOLDS(DUMP((&(Sides){.device = ints(1)})), "! Sides.device", "host memory");
}

/* The end of a page of that byte, which one that cannot be read follows. */
static char *edge_of_memory(int byte) {
    const size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert(pages != MAP_FAILED && mprotect(pages, page, PROT_READ | PROT_WRITE) == 0);
    return (char *)memset(pages, byte, page) + page;
}

TidyTest(seeing, nothing_is_read_past_the_end_of_mapped_memory) {
    Row *end = (Row *)(void *)edge_of_memory(0);
    ASSERT_HOLDS(DUMP((&(Table){.n = 3, .rows = end - 2})), "but room for only 2");
    ASSERT_HOLDS(DUMP((&(Table){.n = 1, .rows = end})), "nothing can be read");
    ASSERT_HOLDS(DUMP(end), "! Row Row *");
    ASSERT_HOLDS(DUMP((&(Peeker){1, (int *)end - 1, ints(1)})), "reads out of bounds");
    ASSERT_OCCURS(DUMP((&(Cursor){{2, (int *)end - 2}, (int *)end})), "!", 0);
    ASSERT_HOLDS(DUMP((&(Label){.text = edge_of_memory('x') - 5})), "; 1 flaw\n",
                 "does not end within its room of 5");
}

/* Small numbers, pointers into itself, and noise. */
TidyTest(seeing, random_bytes_are_shown_as_any_type) {
    enum { WORDS = 512 };
    uint64_t *words = (uint64_t *)(void *)edge_of_memory(0) - WORDS;
    uint64_t state = 1;
    size_t flawed = 0;
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < WORDS; i++) {
            state = state * UINT64_C(6364136223846793005) + 1;
            const uint64_t choices[] = {(state >> 40) % 6, (uintptr_t)&words[(state >> 40) % WORDS],
                                        (uintptr_t)&words[(state >> 20) % WORDS], state << 3};
            words[i] = choices[state >> 62];
        }
#define TRY_AS(T)                                                                                  \
    flawed += occurrences(SHOWN(um_dump, (T *)(void *)words, .count = 8), "\n!") > 0;              \
    ASSERT_HOLDS(SHOWN(um_draw, (T *)(void *)words, .count = 8), "}\n")
        TRY_AS(Names);
        TRY_AS(Jagged);
        TRY_AS(Page);
        TRY_AS(Twig);
        TRY_AS(Base);
        TRY_AS(Map);
        TRY_AS(Task);
        TRY_AS(Search);
    }
    cr_assert_gt(flawed, 60);
}

/* ---- Text ---- */

TidyTest(seeing, strings_are_shown_printable_and_cut_short) {
    ASSERT_HOLDS(DUMP((&(Label){.text = "é€😀\n\t\033\xff\xc3(\xed\xa0\x80\xc2\x9b\xe2"})),
                 "\"é€😀\\n\\t\\x1b\\xff\\xc3(\\xed\\xa0\\x80\\xc2\\x9b\\xe2\", 22 char");
    char *essay = memset(TAKE(char, 1000), 'a', 999);
    ASSERT_HOLDS(DUMP(&(Label){.text = essay}), "aaa\"..., 1000 char");
    ASSERT_HOLDS(DRAWING(&(Label){.text = "\"];\\N&lt;"}),
                 "\"\\\"\\\"];\\\\N&amp;lt;\\\", 10 char");
}

/* ---- The functions for a debugger, and refusals ---- */

static void dump_by_name(void) {
    ASSERT_OK(um_dump_as(rows_of(3), "struct Row[3]", NULL));
}

TidyTest(seeing, a_type_can_be_given_by_name) {
    ASSERT_HOLDS(stderr_of(dump_by_name), "Row: 4 ranges", "Row[2].v");
    ASSERT_OK(um_draw_as(table_of(1), "Table", shown_begin()));
    ASSERT_HOLDS(shown_end(), "digraph", "1 Row");
    Row row = {0};
    ASSERT_FAILS(um_dump_as(&row, "Ro", NULL), UM_ERROR_ARGUMENT, "\"Ro\" names no described");
    ASSERT_FAILS(um_dump_as(&row, NULL, NULL), UM_ERROR_ARGUMENT, "the type is NULL");
    ASSERT_FAILS(um_dump_as(&row, "Row[]", NULL), UM_ERROR_ARGUMENT, "no valid count");
    ASSERT_FAILS(um_dump_as(&row, "Row[-1]", NULL), UM_ERROR_ARGUMENT, "no valid count");
    ASSERT_FAILS((um_draw)(&row, NULL), UM_ERROR_ARGUMENT, "does not know its type", "um_draw_as");
}

TidyTest(seeing, bad_arguments_are_refused_by_name) {
    Row *rows = ASSERT_MADE(um_new_array(Row, 2));
    um_pages *pages = ASSERT_MADE(um_pages_of(rows));
    FILE *full = ASSERT_MADE(fopen("/dev/full", "w"));
    ASSERT_FAILS(um_dump(rows, NULL), UM_ERROR_ARGUMENT, "seeing.c:", "the stream is NULL");
    ASSERT_FAILS(um_dump((Row *)NULL, stderr), UM_ERROR_ARGUMENT, "the root is NULL");
    ASSERT_FAILS(um_draw(rows, full), UM_ERROR_ARGUMENT, "um_draw", "could not write");
    ASSERT_FAILS(um_dump(rows, stderr, .dense = 1), UM_ERROR_ARGUMENT, ".dense");
    ASSERT_FAILS(um_dump(rows, stderr, .count = SIZE_MAX), UM_ERROR_LENGTH, "negative");
    ASSERT_FAILS(um_dump(pages, stderr), UM_ERROR_ARGUMENT, "um_pages is no graph");
    ASSERT_FAILS((um_dump)(rows + 1, stderr), UM_ERROR_ARGUMENT, "interior");
    (void)fclose(full);
    ASSERT_OK(um_delete(pages));
    ASSERT_OK(um_delete(rows));
}
