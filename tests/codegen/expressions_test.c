/* The functions that expressions become. The four calls that they make to the runtime are defined
 * here, so that each question they ask can be seen. */
#include "expressions.um.h"

#include <criterion/criterion.h>
#include <string.h>

Lanes global_lanes = {0, 100};
Inner global_inners[2] = {[1].bits = 3};
int global_count = 30;
_Atomic int global_tally = 5;
const int *global_list;
int global_sizes[] = {1, 2};
const int constant_sizes[] = {10, 20};
int (*global_reader)(const int *);

int first_of(const int *list) {
    return list ? *list : -1;
}

int64_t number_of(const void *address) {
    return (int64_t)(uintptr_t)address;
}

Inner inner_of(int tail) {
    return (Inner){.table[1] = tail, .tail = {tail}};
}

int count_of(Sums *sums) {
    return sums->n + 100;
}

static struct {
    const void *base, *address;
    size_t size, count;
    const void *refused; /* an address */
} reads;
static const void *found;

bool um_impl_may_read(um_scope *scope, const void *base, const void *address, size_t size) {
    reads.base = base;
    reads.address = address;
    reads.size = size;
    reads.count++;
    if (address == reads.refused) scope->fault = UM_FAULT_READ;
    return address != reads.refused;
}

static uintptr_t awaited; /* until it is read aside */

const void *um_impl_aside(um_scope *scope, const void *address, size_t size, um_aside what) {
    (void)scope, (void)size, (void)what;
    if ((uintptr_t)address == awaited) awaited = 0;
    return address;
}

bool um_impl_may_read_aside(um_scope *scope, const void *base, const void *address, size_t size) {
    (void)base, (void)size;
    if (address == reads.refused) scope->fault = UM_FAULT_READ;
    return address != reads.refused;
}

uintptr_t um_impl_on_host(um_scope *scope, uintptr_t address) {
    (void)scope;
    return address;
}

const void *um_impl_up(um_scope *scope, uint64_t id, const char *name) {
    cr_assert_eq(id, UM_CONTEXT_ID_((Inner *)0));
    cr_assert_str_eq(name, "Inner");
    if (!found) scope->fault = UM_FAULT_NO_UP;
    return found;
}

const void *um_impl_context(um_scope *scope, uint64_t id, const char *name) {
    cr_assert_eq(id, strcmp(name, "int") ? UM_CONTEXT_ID_((Limits *)0) : UM_CONTEXT_ID_((int *)0));
    if (!found) scope->fault = UM_FAULT_NO_CONTEXT;
    return found;
}

static const um_type *described(const char *name) {
    const um_field *field = UM_ROOT_TYPE_((Sums *)0)->fields;
    while (strcmp(field->name, name) != 0) field++;
    return field->type;
}

static void expect(const char *name, const Sums *sums, int64_t value, um_fault fault) {
    um_scope scope = {.self = sums};
    const um_type *type = described(name);
    reads.count = 0;
    int64_t given = type->length ? type->length(&scope) : type->test(&scope);
    cr_expect(given == value && scope.fault == fault,
              "%s gave %lld with fault %d, not %lld with %d", name, (long long)given,
              (int)scope.fault, (long long)value, (int)fault);
}
#define GIVES(name, value, ...) expect(#name, &(Sums){__VA_ARGS__}, value, UM_FAULT_NONE)
#define FAULTS(name, fault, ...) expect(#name, &(Sums){__VA_ARGS__}, 0, UM_FAULT_##fault)

static void expect_read(const void *base, const void *address, size_t size) {
    cr_expect(reads.base == base && reads.address == address && reads.size == size);
}

Test(expressions, lengths_are_reckoned_in_64_bits) {
    GIVES(product, INT64_C(1) << 40, .n = 1 << 20, .m = 1 << 20);
    GIVES(shifted_left, INT64_C(3) << 40, .n = 3, .m = 40);
    GIVES(below_size, -1, .size = 0);
    GIVES(below_size, INT64_MAX, .size = (size_t)INT64_MAX + 1);
    GIVES(negated, -5, .wide = 5);
    GIVES(limited, (int64_t)INT_MAX + 6, .n = 0);
}

Test(expressions, what_leaves_64_bits_is_an_overflow) {
    FAULTS(sum, OVERFLOW, .wide = LONG_MAX, .n = 1);
    FAULTS(just_size, OVERFLOW, .size = SIZE_MAX);
    FAULTS(negated, OVERFLOW, .wide = LONG_MIN);
    FAULTS(quotient, OVERFLOW, .wide = LONG_MIN, .m = -1);
    FAULTS(shifted_left, OVERFLOW, .n = 1, .m = 63);
    FAULTS(shifted_left, OVERFLOW, .n = 1, .m = -1);
    FAULTS(shifted_right, OVERFLOW, .size = 1, .m = 64);
}

Test(expressions, division_by_zero_is_a_fault) {
    GIVES(quotient, -3, .wide = -7, .m = 2);
    GIVES(remainder, 1, .n = 7, .m = 2);
    FAULTS(quotient, DIVISION, .wide = 7);
    FAULTS(remainder, DIVISION, .n = 7);
    FAULTS(hashed, DIVISION, .size = 7);
}

Test(expressions, the_rest_of_c_keeps_its_meaning) {
    GIVES(shifted_right, 15, .size = SIZE_MAX, .m = 60);
    GIVES(masked, 16, .size = 9);
    GIVES(narrow, 36, .small = 31, .flag = true);
    GIVES(chosen, 4, .n = -1, .m = 3);
    GIVES(chosen, -1, .n = 0);
    GIVES(sized, 8, .n = 99);
    GIVES(rounded, 4, .n = 7);
    GIVES(comma, 2, .n = 1, .m = 2);
    GIVES(looked_up, 15, .n = 1, .m = 2, .fixed[2] = 5);
    GIVES(generic, INT64_C(1) << 40, .p = &(int){1 << 20}, .m = 1 << 20);
    FAULTS(generic, NO_TARGET, .p = NULL);
}

Test(expressions, unsigned_arithmetic_in_a_condition_wraps) {
    GIVES(hashed, true, .size = SIZE_MAX, .m = 2);
    GIVES(bit, true, .size = SIZE_MAX, .m = 3, .n = 3);
    FAULTS(bit, OVERFLOW, .n = 32);
    GIVES(signed_test, true, .n = INT_MAX, .m = 2, .size = SIZE_MAX);
}

Test(expressions, a_fixed_array_has_bounds_and_asks_nobody) {
    GIVES(indexed, 9, .n = 3, .fixed[3] = 9);
    GIVES(reversed, 9, .n = 3, .fixed[3] = 9);
    GIVES(embedded, 7, .n = 2, .inner.table[2] = 3, .inner.deep = 4);
    cr_expect_eq(reads.count, 0);
    cr_expect_not(described("embedded")->flags & UM_IS_INDIRECT);
    FAULTS(indexed, INDEX, .n = 4);
    FAULTS(reversed, INDEX, .n = -1);
    FAULTS(embedded, INDEX, .n = 3);
}

Test(expressions, a_vector_is_read_whole_and_has_bounds) {
    Lanes vectors[2] = {{0}, {0, 0, 20}};
    GIVES(lane, 124, .lanes = {1, 2, 3, 4}, .n = 3, .vectors = vectors, .m = 2);
    expect_read(vectors, vectors + 1, sizeof(Lanes));
    FAULTS(lane, INDEX, .n = 4, .vectors = vectors);
    FAULTS(lane, INDEX, .m = -1, .vectors = vectors);
    FAULTS(lane, NO_TARGET, .vectors = NULL);
}

Test(expressions, a_read_through_a_pointer_asks_for_just_its_bytes) {
    int p[3] = {10, 11, 12};
    GIVES(by_rows, 12, .p = p, .n = 1, .m = 2);
    GIVES(through, 12, .p = p, .n = 2);
    expect_read(p, p + 2, sizeof(int));
    GIVES(offset, 11, .p = p, .n = 2);
    expect_read(p, p + 1, sizeof(int));
    GIVES(cast, ((char *)p)[4], .p = p, .n = 4);
    expect_read(p, p + 1, 1);
    GIVES(either, 11, .p = p, .q = p + 1);
    expect_read(p + 1, p + 1, sizeof(int));
    cr_expect(described("through")->flags & UM_IS_INDIRECT);
    cr_expect(described("through")->flags & UM_IS_GUARDED);

    reads.refused = p + 2;
    FAULTS(through, READ, .p = p, .n = 2);
    FAULTS(through, NO_TARGET, .p = NULL);
    FAULTS(through, INDEX, .p = p, .n = INT_MIN);
    GIVES(guarded, 0, .p = NULL);
}

Test(expressions, each_step_of_a_chain_is_asked_for) {
    Inner last = {.count = 8}, first = {.next = &last, .bits = 6, .table[1] = 5, .deep = 2};
    GIVES(chained, 8, .link = &first);
    cr_expect_eq(reads.count, 2);
    expect_read(&last, &last.count, sizeof(int));
    FAULTS(chained, NO_TARGET, .link = &last);
    GIVES(linked_table, 5, .link = &first, .n = 1);
    expect_read(&first, &first.table[1], sizeof(int));
    FAULTS(linked_table, INDEX, .link = &first, .n = 3);
    GIVES(linked_bits, 12, .link = &first);
    expect_read(&first, &first, sizeof first);
    GIVES(linked_deep, 2, .link = &first);
    expect_read(&first, &first.deep, sizeof(int));
}

Test(expressions, a_read_in_a_subscript_is_made_once) {
    int p[3] = {1, 2, 9}, q[2] = {0, 2};
    GIVES(nested, 9, .p = p, .q = q);
    cr_expect_eq(reads.count, 3);
    FAULTS(nested, NO_TARGET, .p = p);
    reads.refused = q + 1;
    FAULTS(nested, READ, .p = p, .q = q);
}

Test(expressions, a_read_may_be_of_a_literal_a_packed_member_or_an_atomic) {
    GIVES(fallback, 8, .n = 1);
    _Alignas(Lanes) Packed packed = {.lanes = {1, 2, 3, 4}, .numbers = (int[]){4, 5}};
    GIVES(unaligned, 3, .packed = &packed, .n = 2);
    GIVES(copied, 5, .flag = true, .packed = &packed, .n = 1);
    GIVES(atomic, 6, .tallies = (_Atomic int[]){5, 6}, .n = 1);
    GIVES(loaded, 11, .tallies = (_Atomic int[]){5, 6}, .n = 1);
    FAULTS(loaded, NO_TARGET, .tallies = NULL);
}

Test(expressions, a_read_beyond_what_the_struct_vouches_for_is_asked_for) {
    const Sums sums = {.n = 0, .fixed[0] = 4, .inner.tail[0] = 6};
    expect("past_fixed", &sums, 4, UM_FAULT_NONE);
    expect_read(&sums, sums.fixed, sizeof(int));
    expect("trailing", &sums, 6, UM_FAULT_NONE);
    expect_read(&sums, sums.inner.tail, sizeof(int));
}

Test(expressions, taking_an_address_reads_nothing) {
    int p[3];
    Inner inner;
    GIVES(distance, 3, .p = p, .q = p, .n = 3);
    cr_expect_eq(described("view")->base(&(um_scope){.self = &(Sums){.link = &inner}}),
                 &inner.count);
    cr_expect_eq(reads.count, 0);
}

Test(expressions, globals_and_functions_are_the_programs_own) {
    FAULTS(global, NO_TARGET, .n = 1);
    global_list = (int[]){1, 2};
    awaited = (uintptr_t)&global_list[1];
    GIVES(global, 32, .n = 1);
    cr_expect_eq(awaited, 0);
    awaited = (uintptr_t)&global_tally;
    GIVES(tallied, 5, .n = 0);
    cr_expect_eq(awaited, 0);
    awaited = (uintptr_t)&global_inners[1];
    GIVES(global_bits, false, .n = 1, .m = 1);
    cr_expect_eq(awaited, 0);
    cr_expect_eq(reads.count, 0);
    GIVES(called, 103, .n = 3);
    cr_expect(described("called")->flags & UM_IS_INDIRECT);
    cr_expect_not(described("called")->flags & UM_IS_GUARDED);
    GIVES(called_through, 103, .n = 3, .counter = count_of);
    FAULTS(called_through, NO_TARGET, .n = 3);
}

Test(expressions, a_global_function_pointer_may_be_null) {
    FAULTS(called_by_global, NO_TARGET, .p = &global_count);
    global_reader = first_of;
    GIVES(called_by_global, 30, .p = &global_count);
}

Test(expressions, an_index_that_nothing_limits_is_asked_for_outside_the_graph_too) {
    awaited = (uintptr_t)&global_sizes[1];
    GIVES(open_ended, 22, .n = 1, .m = 1);
    cr_expect_eq(awaited, 0);
    reads.refused = &global_sizes[1];
    FAULTS(open_ended, READ, .n = 1);
    reads.refused = &constant_sizes[1];
    FAULTS(open_ended, READ, .m = 1);
    static const Limits limits[2] = {{.most = 3}};
    found = limits;
    reads.refused = &limits[1].most;
    GIVES(given_beyond, 3, .n = 0);
    FAULTS(given_beyond, READ, .n = 1);
}

Test(expressions, what_surely_reads_is_not_given_null) {
    GIVES(named, 2, .link = &(Inner){.name = "ab"});
    FAULTS(named, NO_TARGET, .link = NULL);
    FAULTS(either_name, NO_TARGET, .flag = true);
    FAULTS(either_name, NO_TARGET, .link = &(Inner){0});
    GIVES(short_name, 0, .link = &(Inner){.name = "abc"});
    FAULTS(short_name, NO_TARGET, .link = NULL);
    GIVES(no_name, 0, .link = NULL);
    GIVES(measured, 0, .p = &(int){0});
    FAULTS(measured, NO_TARGET, .p = NULL);
    GIVES(loaded_plainly, 30, .p = &global_count);
    FAULTS(loaded_plainly, NO_TARGET, .p = NULL);
}

Test(expressions, a_function_gets_any_address_that_is_formed_from_null) {
    GIVES(stepped, 3, .p = global_sizes, .n = 1);
    GIVES(stepped, -2, .p = NULL);
    GIVES(member, 4, .link = &(Inner){.deep = 4});
    GIVES(member, -1, .flag = true);
    GIVES(table, 5, .link = &(Inner){.table = {5}});
    GIVES(after, 4, .wide = 1);
    GIVES(element, 4, .wide = 1);
    GIVES(field, offsetof(Inner, deep), .link = NULL);
    GIVES(array, offsetof(Inner, name), .link = NULL);
}

Test(expressions, the_size_of_a_variable_array_is_evaluated_and_checked) {
    GIVES(by_planes, 8, .p = (int[12]){[8] = 8}, .m = 3, .n = 2);
    GIVES(row_size, 30 * sizeof(int), .p = &global_count);
    FAULTS(row_size, NO_TARGET, .p = NULL);
    GIVES(rows_between, 1, .p = global_sizes + 2, .q = global_sizes, .m = 2);
    FAULTS(rows_between, DIVISION, .p = global_sizes + 2, .q = global_sizes, .m = 0);
    GIVES(by_rows, 1, .p = global_sizes, .n = 1, .m = 0);
}

Test(expressions, initialisers_keep_their_meaning) {
    GIVES(designated, 4, .n = 4, .m = 5);
    GIVES(kept, 20, .n = 0);
}

Test(expressions, what_is_short_lived_lasts_for_the_call) {
    GIVES(literal, 8, .n = 1);
    GIVES(outlived, 6, .n = 1, .m = 6);
}

Test(expressions, a_read_stays_inside_a_struct_that_is_only_a_value) {
    GIVES(returned, 4, .m = 4);
    FAULTS(returned, INDEX, .n = 1 << 28);
    GIVES(either_tail, 5, .flag = true, .inner.tail = {5});
    FAULTS(either_tail, INDEX, .flag = true, .n = -100);
    FAULTS(either_tail, INDEX, .flag = true, .n = 2);
}

static void *forged(int64_t number) {
    return (void *)(uintptr_t)number; /* NOLINT(performance-no-int-to-ptr) */
}

/* UBSan stops at C's own arithmetic on any of these. */
Test(expressions, an_address_may_pass_either_end_of_memory) {
    GIVES(after, 0, .p = forged(4), .wide = -1);
    GIVES(after, 4, .p = forged(-4), .wide = 2);
    GIVES(before, -4, .p = forged(4), .size = 2);
    GIVES(before, 8, .p = forged(4), .size = SIZE_MAX);
    GIVES(element, -4, .p = forged(4), .wide = -2);
    GIVES(field, 0, .link = forged(sizeof(Inner) - offsetof(Inner, deep)), .wide = -1);
    GIVES(array, offsetof(Inner, name) - 8, .link = forged(-8));
    GIVES(row, -8, .p = forged(4), .wide = -1, .m = 3);
    GIVES(of_literal, 0, .p = forged(4), .wide = -1);
    GIVES(of_global, 0, .wide = -number_of(global_sizes) / 4);
    GIVES(of_shared, number_of(global_sizes) + 5, .shared = global_sizes, .wide = 1);
    GIVES(between, INT64_MIN / 4, .p = forged(INT64_MIN));
    GIVES(between, -1, .p = forged(4), .q = forged(5));
}

Test(expressions, a_read_is_asked_for_wherever_a_forged_pointer_leads) {
    FAULTS(through, READ, .p = forged(4), .n = -1);
    expect_read(forged(4), NULL, sizeof(int));
    FAULTS(through, READ, .p = forged(-4), .n = 1);
    FAULTS(far, READ, .p = forged(-8), .wide = 2);
    FAULTS(by_rows, READ, .p = forged(24), .n = -2, .m = 3);
    FAULTS(linked_deep, READ, .link = forged(-(int64_t)offsetof(Inner, deep)));
    FAULTS(far_member, READ, .link = forged(sizeof(Inner) - offsetof(Inner, table[2])), .wide = -1,
           .n = 2);
    GIVES(of_pair, 3, .n = 1, .pair[1].count = 3);
    cr_expect_eq(reads.count, 1);
}

Test(expressions, a_step_that_would_come_round_again_is_a_fault) {
    const int64_t round = INT64_C(1) << 62;
    FAULTS(far, INDEX, .p = &global_count, .wide = round);
    FAULTS(after, INDEX, .p = &global_count, .wide = -round);
    FAULTS(element, INDEX, .p = &global_count, .wide = round);
    FAULTS(row, INDEX, .p = &global_count, .wide = round >> 24, .m = 1 << 20);
}

Test(expressions, an_enclosing_struct_is_of_the_graph_and_a_context_is_not) {
    FAULTS(above, NO_UP, .n = 0);
    FAULTS(given, NO_CONTEXT, .n = 0);
    found = &(Inner){.next = &(Inner){.count = 8}};
    GIVES(above, 8, .n = 0);
    cr_expect_eq(reads.count, 1);
    found = &(Limits){.list = (int[]){1, 2}};
    GIVES(given, 2, .n = 1);
    cr_expect_eq(reads.count, 0);
    found = &(Limits){.list = NULL};
    FAULTS(given, NO_TARGET, .n = 1);
    found = &global_count;
    GIVES(given_number, 30, .n = 0);
    cr_expect(_Generic((UM_CONTEXT_TYPE_((Sums *)0))0, const void * : true, default : false));
}
