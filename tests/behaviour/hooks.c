/* UM_INIT and UM_FINI: their order, and what is undone when one fails. */
#include <stdlib.h>
#include <string.h>

#include "harness/graphs.h"
#include "objects.um.h"

/* A part's hooks write "+id" and "-id", and a machine's "+M" and "-M". */
static char journal[512];
static int last_id;
static int failing_id = -1;
static bool machine_fails;

static void note(char sign, int mark) {
    const size_t length = strlen(journal);
    journal[length] = sign;
    journal[length + 1] = (char)mark;
}

#define ASSERT_JOURNAL(expected)                                                                   \
    do {                                                                                           \
        cr_assert_str_eq(journal, expected);                                                       \
        memset(journal, 0, sizeof journal);                                                        \
    } while (0)

/* For hooks whose order among themselves is not promised. */
static void assert_journal_has_once_each(const char *entries) {
    cr_assert_eq(strlen(journal), strlen(entries), "%s instead of %s", journal, entries);
    for (const char *entry = entries; *entry; entry += 2)
        ASSERT_HOLDS(journal, (char[]){entry[0], entry[1], '\0'});
    memset(journal, 0, sizeof journal);
}

int part_init(Part *part) {
    part->id = ++last_id;
    if (part->id == failing_id) return 42;
    note('+', '0' + part->id);
    return 0;
}

void part_fini(Part *part) {
    note('-', '0' + part->id);
}

int machine_init(Machine *machine) {
    if (machine->room > 0) cr_assert_neq(machine->parts[machine->room - 1].id, 0);
    if (machine_fails) return -1;
    note('+', 'M');
    return 0;
}

void machine_fini(Machine *machine) {
    if (machine->room > 0) cr_assert_eq(um_count(machine->parts), (size_t)machine->room);
    note('-', 'M');
}

int tidy_init(Tidy *tidy) {
    tidy->row = um_new(Row, .n = 2, .v = um_new_array(int, 2));
    tidy->scratch = calloc(1, sizeof(Row));
    return 0;
}

void tidy_fini(Tidy *tidy) {
    ASSERT_OK(um_delete(tidy->row));
    tidy->row = NULL;
    *tidy->scratch = (Row){5, garbage()};
    free(tidy->scratch);
    tidy->scratch = NULL;
    note('-', 'T');
}

int grower_init(Grower *grower) {
    grower->row = um_new(Row, .n = 2, .v = um_resize(um_new_array(int, 1), 2000));
    return 0;
}

void eager_fini(Eager *eager) {
    ASSERT_OK(um_delete(eager->part));
    ASSERT_OK(um_delete(eager->next));
    note('-', 'E');
}

TidyTest(hooks, init_runs_innermost_first_and_fini_owner_first) {
    Machine *machine = ASSERT_MADE(um_new(Machine, .n = 2, .room = 2));
    ASSERT_JOURNAL("+1+2+M");
    ASSERT_OK(um_delete(machine));
    cr_assert_eq(strncmp(journal, "-M", 2), 0, "%s", journal);
    assert_journal_has_once_each("-M-1-2");
}

TidyTest(hooks, run_on_every_element_and_embedded_struct) {
    Kit *kits = ASSERT_MADE(um_new_array(Kit, 2));
    ASSERT_JOURNAL("+1+2+3+4+5+6");
    ASSERT_OK(um_delete(kits));
    assert_journal_has_once_each("-1-2-3-4-5-6");
}

TidyTest(hooks, run_on_spare_elements_too) {
    Machine *machine = ASSERT_MADE(um_new(Machine, .n = 1, .room = 3));
    ASSERT_JOURNAL("+1+2+3+M");
    ASSERT_OK(um_delete(machine));
    assert_journal_has_once_each("-M-1-2-3");
}

TidyTest(hooks, fini_runs_on_all_of_a_block_of_which_the_owner_uses_one_element) {
    Machine *machine = ASSERT_MADE(um_new(Machine, .spare = um_new_array(Part, 3)));
    ASSERT_JOURNAL("+1+2+3+M");
    ASSERT_OK(um_delete(machine));
    assert_journal_has_once_each("-M-1-2-3");
}

TidyTest(hooks, fini_runs_once_on_what_is_shared) {
    Machine *machine = ASSERT_MADE(um_new(Machine, .n = 2, .room = 2));
    ASSERT_JOURNAL("+1+2+M");
    machine->spare = &machine->parts[1];
    machine->rented = &machine->parts[0];
    ASSERT_OK(um_delete(machine));
    assert_journal_has_once_each("-M-1-2");
}

TidyTest(hooks, fini_leaves_out_borrowed_objects_and_those_that_um_never_made) {
    Part *rented = ASSERT_MADE(um_new(Part));
    Machine *machine = ASSERT_MADE(um_new(Machine, .rented = rented, .spare = TAKE(Part, 1)));
    ASSERT_OK(um_delete(machine));
    ASSERT_JOURNAL("+1+M-M");
    ASSERT_OK(um_delete(rented));
    ASSERT_JOURNAL("-1");
}

TidyTest(hooks, fini_runs_before_its_pointers_are_read) {
    Tidy *tidy = ASSERT_MADE(um_new_array(Tidy, 2));
    ASSERT_LIVE(5);
    ASSERT_OK(um_delete(tidy));
    ASSERT_JOURNAL("-T-T");
    cr_assert_eq(um_last_status(), UM_OK, "%s", um_last_error());
}

TidyTest(hooks, a_failed_init_undoes_those_before_it_and_gets_no_fini) {
    failing_id = 3;
    ASSERT_REFUSED(um_new(Machine, .room = 4), UM_ERROR_INIT, "Machine.parts[2]", "42");
    assert_journal_has_once_each("+1+2-1-2");
    last_id = 0;
    ASSERT_REFUSED(um_new(Kit), UM_ERROR_INIT, "Kit.others[1]");
    assert_journal_has_once_each("+1+2-1-2");
    last_id = 0;
    ASSERT_REFUSED(um_new_array(Part, 5), UM_ERROR_INIT, "[2]");
    assert_journal_has_once_each("+1+2-1-2");
}

TidyTest(hooks, a_failed_init_spares_what_the_caller_gave) {
    Part *given = ASSERT_MADE(um_new(Part, .note = um_strdup("mine")));
    machine_fails = true;
    ASSERT_REFUSED(um_new(Machine, .room = 1, .spare = given), UM_ERROR_INIT, "Machine");
    ASSERT_JOURNAL("+1+2-2");
    ASSERT_LIVE(2);
    cr_assert_str_eq(given->note, "mine");
    ASSERT_OK(um_delete(given));
}

TidyTest(hooks, run_in_place) {
    Machine machine;
    ASSERT_OK(um_construct(&machine, .room = 1));
    ASSERT_OK(um_destruct(&machine));
    ASSERT_JOURNAL("+1+M-M-1");
}

TidyTest(hooks, a_failed_construct_is_undone) {
    Machine machine;
    machine_fails = true;
    ASSERT_FAILS(um_construct(&machine, .room = 1), UM_ERROR_INIT, "Machine");
    ASSERT_JOURNAL("+1-1");
}

TidyTest(hooks, none_runs_on_a_clone_or_a_mirror) {
    Machine *machine = ASSERT_MADE(um_new(Machine, .n = 2, .room = 2));
    ASSERT_JOURNAL("+1+2+M");
    ASSERT_OK(um_delete(ASSERT_MADE(um_clone(machine))));
    ASSERT_OK(um_delete(ASSERT_MADE(um_mirror(machine))));
    ASSERT_JOURNAL("");
    ASSERT_OK(um_delete(machine));
}

TidyTest(hooks, fini_runs_on_an_object_attached_to_a_clone) {
    Machine *clone = ASSERT_MADE(um_clone(TAKE(Machine, 1)));
    clone->spare = ASSERT_MADE(um_new(Part));
    ASSERT_OK(um_delete(clone));
    ASSERT_JOURNAL("+1-1");
}

TidyTest(hooks, none_runs_in_a_delete_that_fails) {
    Machine *machine = ASSERT_MADE(um_new(Machine, .n = 1, .room = 1));
    machine->n = -1;
    ASSERT_FAILS(um_delete(machine), UM_ERROR_LENGTH, "Machine.parts");
    ASSERT_JOURNAL("+1+M");
    machine->n = 1;
    ASSERT_OK(um_delete(machine));
}

TidyTest(hooks, resize_runs_them_only_on_the_elements_that_come_and_go) {
    Part *parts = ASSERT_MADE(um_new_array(Part, 2));
    parts = ASSERT_MADE(um_resize(parts, 5));
    ASSERT_JOURNAL("+1+2+3+4+5");
    parts = ASSERT_MADE(um_resize(parts, 3));
    assert_journal_has_once_each("-4-5");
    ASSERT_OK(um_delete(parts));
    assert_journal_has_once_each("-1-2-3");
}

TidyTest(hooks, a_failed_init_in_resize_leaves_the_array_as_it_was) {
    Part *parts = ASSERT_MADE(um_new_array(Part, 2));
    failing_id = 4;
    ASSERT_REFUSED(um_resize(parts, 100), UM_ERROR_INIT, "[3]");
    ASSERT_JOURNAL("+1+2+3-3");
    cr_assert_eq(um_count(parts), 2);
    cr_assert_eq(parts[1].id, 2);
    ASSERT_OK(um_delete(parts));
}

TidyTest(hooks, fini_may_delete_what_its_object_owns_even_round_a_cycle) {
    Eager *first = ASSERT_MADE(um_new(Eager, .next = um_new(Eager)));
    first->next->next = first;
    ASSERT_JOURNAL("+1+2");
    ASSERT_OK(um_delete(first));
    ASSERT_JOURNAL("-2-1-E-E");
}

TidyTest(hooks, what_init_allocates_is_owned) {
    ASSERT_OK(um_delete(ASSERT_MADE(um_new_array(Workshop, 2))));
}

TidyTest(hooks, what_init_allocated_goes_when_a_later_one_fails) {
    Row *given = ASSERT_MADE(um_new(Row));
    failing_id = 2;
    ASSERT_REFUSED(um_new(Workshop, .given = given), UM_ERROR_INIT, "Workshop.last");
    assert_journal_has_once_each("+1-1-E-T");
    ASSERT_OK(um_delete(given));
}

TidyTest(hooks, run_on_all_the_room_of_a_trailing_array_whatever_its_length_becomes) {
    static const char *const expected[] = {"", "+1-1", "+1+2-1-2", "+1+2+3-1-2-3"};
    for (int room = 0; room < 4; room++) {
        last_id = 0;
        Crew *crew = ASSERT_MADE(um_new(Crew, .n = room, .room = room));
        crew->n = 0;
        ASSERT_OK(um_delete(crew));
        assert_journal_has_once_each(expected[room]);
    }
}

TidyTest(hooks, run_on_all_of_a_partly_used_fixed_array) {
    Rack *rack = ASSERT_MADE(um_new(Rack, .used = 1));
    cr_assert_eq(um_count(rack->strips[1].limits), 3);
    ASSERT_OK(um_delete(rack));
    assert_journal_has_once_each("+1+2-1-2");
    ASSERT_REFUSED(um_new(Rack, .used = 3), UM_ERROR_LENGTH, "Rack.parts");
}

TidyTest(hooks, resize_runs_no_fini_on_what_a_kept_element_shares) {
    Machine *machines = ASSERT_MADE(um_new_array(Machine, 2));
    machines[0].spare = machines[1].spare = ASSERT_MADE(um_new(Part));
    machines = ASSERT_MADE(um_resize(machines, 1));
    ASSERT_JOURNAL("+M+M+1-M");
    ASSERT_OK(um_delete(machines));
    ASSERT_JOURNAL("-M-1");
}
