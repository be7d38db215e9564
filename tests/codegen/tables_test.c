/* What the tables say about each shape. */
#include "shapes.um.h"

#include <criterion/criterion.h>
#include <string.h>

/* Criterion's macros make strings of their arguments, with the look-ups expanded. */
#pragma GCC diagnostic ignored "-Woverlength-strings"

#define TYPE(T) UM_ROOT_TYPE_((__typeof__(T) *)0)

static const um_field *field_of(const um_type *type, const char *name) {
    for (size_t k = 0; k < type->field_count; k++)
        if (strcmp(type->fields[k].name, name) == 0) return &type->fields[k];
    cr_assert_fail("%s has no field %s", type->name, name);
    return NULL;
}
#define FIELD(T, name) field_of(TYPE(T), #name)->type

static int64_t length_in(const um_type *type, const void *self) {
    return type->length(&(um_scope){.self = self});
}

static bool holds(const um_type *choice, int kind) {
    return choice->test(&(um_scope){.self = &(Value){.kind = kind}});
}

Test(tables, a_struct_lists_its_active_fields_first) {
    const um_type *world = TYPE(World);
    cr_assert_str_eq(world->name, "World");
    cr_assert(world->size == sizeof(World) && world->head == sizeof(World));
    cr_assert(world->field_count == 4 && world->active_count == 2);
    const char *order[] = {"cells", "name", "n_cells", "decay"};
    for (int k = 0; k < 4; k++) cr_assert_str_eq(world->fields[k].name, order[k]);
    cr_assert_eq(world->fields[1].offset, offsetof(World, name));
    cr_assert_eq(world->flags & ~UM_IS_SINGLE,
                 UM_HAS_LINKS | UM_HAS_FOLLOWED | UM_HAS_ALLOC | UM_HAS_HOLES);
    cr_assert_eq(TYPE(Point)->flags & ~UM_IS_SINGLE, 0);
    cr_assert_eq(TYPE(Entry)->flags & ~UM_IS_SINGLE, UM_HAS_HOLES);
    cr_assert_eq(TYPE(Aligned)->align, 128);
}

Test(tables, a_pointer_carries_its_words) {
    const um_type *cells = FIELD(World, cells), *name = FIELD(World, name);
    cr_assert(cells->kind == UM_KIND_LEN && (cells->flags & UM_IS_ALLOC));
    cr_assert_eq(cells->element, TYPE(Cell));
    cr_assert_str_eq(cells->words, "UM_LEN(n_cells) UM_ALLOC");
    cr_assert_eq(length_in(cells, &(World){.n_cells = -4}), -4);
    cr_assert_eq(name->kind, UM_KIND_STR);
    cr_assert_eq(name->flags & 0xff & ~UM_IS_UNREAD, UM_IS_BORROWED | UM_IS_CONST);
    cr_assert_eq(FIELD(Rows, uploaded)->kind, UM_KIND_DEVICE);
    cr_assert_eq(FIELD(Rows, bytes)->element->size, 1);
    cr_assert(FIELD(Rows, precise)->kind == UM_KIND_HOST && FIELD(Rows, precise)->size == 16);
    cr_assert_eq(FIELD(Settings, apply)->kind, UM_KIND_FUNCTION);
    cr_assert_eq(FIELD(Settings, steps)->element->kind, UM_KIND_FUNCTION);
}

Test(tables, a_type_has_one_id_however_it_is_reached) {
    cr_assert_eq(FIELD(Cell, mass)->element->id, TYPE(const float)->id);
    cr_assert_eq(FIELD(Settings, mode)->id, TYPE(Mode)->id);
    cr_assert_eq(FIELD(Rows, parent)->element->id, TYPE(Rows)->id);
    cr_assert_eq(FIELD(Model, bodies)->id, TYPE(Span)->id);
    cr_assert_eq(TYPE(const struct Cell), TYPE(Cell));
    cr_assert_eq(TYPE(Cell *const *)->element->element, TYPE(Cell));
    cr_assert_eq(UM_ROOT_TYPE_(((Model *)0)->lists), FIELD(Model, lists)->element);
    cr_assert_neq(TYPE(long)->id, TYPE(long long)->id);
    cr_assert_eq(TYPE(operation *)->kind, UM_KIND_FUNCTION);
    cr_assert_null(TYPE(um_pages));
}

/* Stored images carry these. A change here makes every one of them unreadable. */
Test(tables, fingerprints_never_change) {
    cr_expect_eq(TYPE(World)->fingerprint, UINT64_C(0x740d02c09cfb4bbb));
    cr_expect_eq(TYPE(Rows)->fingerprint, UINT64_C(0xb7441590ade6a603));
    cr_expect_eq(TYPE(Value)->fingerprint, UINT64_C(0xe40e133e1e6ef19b));
    cr_expect_eq(TYPE(Tree)->fingerprint, UINT64_C(0x44530526c3228f33));
    cr_expect_eq(TYPE(Model)->fingerprint, UINT64_C(0x676f9880cb86137e));
    cr_expect_eq(TYPE(Settings)->fingerprint, UINT64_C(0x9ea128138b732069));
}

Test(tables, each_level_of_elements_takes_an_index) {
    const um_type *grid = FIELD(Rows, grid), *row = grid->element;
    cr_assert(grid->kind == UM_KIND_ARRAY && grid->extent == 2 && row->extent == 3);
    cr_assert(grid->flags & row->flags & UM_IS_EACH);
    cr_assert_eq(row->element->length(&(um_scope){.index = {1, 2}}), 12);
    cr_assert_not(FIELD(Rows, xyz)->flags & UM_IS_EACH);
    cr_assert_eq(FIELD(Rows, xyz)->element->size, sizeof(float[3]));
    cr_assert_eq(length_in(FIELD(Rows, slots), &(Rows){.used = 5}), 5);

    const um_type *sparse = FIELD(Rows, sparse)->element;
    cr_assert_eq(sparse->kind, UM_KIND_UNTIL);
    cr_assert(sparse->test(&(um_scope){.item = &(Entry){.index = -1}}));
    cr_assert_not(sparse->test(&(um_scope){.item = &(Entry){.index = 1}}));
}

Test(tables, a_field_that_reads_through_another_comes_after_it) {
    const um_type *rows = TYPE(Rows);
    cr_assert_str_eq(rows->fields[rows->active_count - 1].name, "rows");
    cr_assert(FIELD(Rows, rows)->element->flags & UM_IS_INDIRECT);
    cr_assert_not(FIELD(Rows, rows)->flags & UM_IS_INDIRECT);
    cr_assert(FIELD(Rows, rows)->flags & rows->flags & UM_REACHES_INDIRECT);
    cr_assert(rows->flags & UM_REACHES_VIEW);
}

Test(tables, cases_keep_their_order_and_share_the_outer_words) {
    const um_type *first = FIELD(Value, state), *second = first->otherwise;
    cr_assert(first->kind == UM_KIND_CHOICE && holds(first, 1) && !holds(first, 2));
    cr_assert(first->element->kind == UM_KIND_ONE && first->element->element == TYPE(Cell));
    cr_assert(holds(second, 2) && second->element->element == TYPE(Entry));
    cr_assert(second->element->flags & ~first->element->flags & UM_IS_BORROWED);
    cr_assert_null(second->otherwise);
}

Test(tables, members_of_an_unnamed_arm_take_over_its_conditions) {
    const um_type *text = FIELD(Value, as.string.text);
    cr_assert(holds(text, 3) && holds(text->otherwise, 4) && !holds(text, 5));
    cr_assert_eq(length_in(text->element, &(Value){.as.string.length = 9}), 10);
    cr_assert_eq(field_of(TYPE(Value), "as.string.text")->offset, offsetof(Value, as.string.text));
    cr_assert(holds(FIELD(Value, as.string.length), 3));
    cr_assert(holds(FIELD(Value, first), 6));
    cr_assert_eq(FIELD(Value, as.number)->kind, UM_KIND_DATA);
}

Test(tables, a_trailing_array_ends_the_head) {
    const um_type *data = FIELD(Packet, data);
    cr_assert(data->kind == UM_KIND_TAIL && data->size == 0);
    cr_assert_eq(data->capacity(&(um_scope){.self = &(Packet){.room = 6}}), 6);
    cr_assert_eq(TYPE(Packet)->head, offsetof(Packet, data));
    cr_assert_eq(FIELD(OldPacket, cells)->kind, UM_KIND_TAIL);
    cr_assert_eq(TYPE(OldPacket)->head, offsetof(OldPacket, cells));
    cr_assert_eq(TYPE(OldPacket)->size, sizeof(OldPacket));
}

Test(tables, a_star_serves_the_pointers_that_no_rule_names) {
    char buffer[1];
    const Model model = {.buffer = buffer};
    cr_assert_eq(FIELD(Model, buffer)->kind, UM_KIND_LEN);
    cr_assert_eq(FIELD(Model, a)->kind, UM_KIND_VIEW);
    cr_assert_eq(FIELD(Model, b)->base(&(um_scope){.self = &model}), buffer);
}

Test(tables, a_path_rule_sees_the_outer_struct_and_leaves_the_inner_type_alone) {
    double values[4];
    const Model model = {.n = 21, .bodies = {values, values + 3}};
    const um_type *variant = FIELD(Model, bodies);
    cr_assert_eq(length_in(field_of(variant, "begin")->type, &model.bodies), 42);
    cr_assert_eq(field_of(variant, "end")->type->base(&(um_scope){.self = &model.bodies}), values);
    cr_assert_eq(length_in(FIELD(Span, begin), &model.bodies), 3);
}

Test(tables, contexts_and_enclosing_structs_are_known_to_the_root) {
    cr_assert(TYPE(Tree)->flags & UM_IS_UP_TARGET);
    cr_assert_not(TYPE(Leaf)->flags & UM_IS_UP_TARGET);
    cr_assert(_Generic((UM_CONTEXT_TYPE_((Tree *)0))0, const Sizes * : true, default : false));
    cr_assert(_Generic((UM_CONTEXT_TYPE_((World *)0))0, const void * : true, default : false));
    const uint64_t sizes = UM_CONTEXT_ID_((const Sizes *)0);
    cr_assert(sizes != 0 && sizes != UM_UNKNOWN_ID_);
    cr_assert_eq(UM_CONTEXT_ID_((World *)0), TYPE(World)->id);
    cr_assert_eq(UM_CONTEXT_ID_((FILE *)0), UM_UNKNOWN_ID_);
    cr_assert_eq(UM_CONTEXT_ID_(NULL), 0);
}

Test(tables, hooks_show_in_what_holds_and_reaches_them) {
    Guard guard = {.state = 4};
    cr_assert(TYPE(Guard)->init(&guard) == 4 && guard.state == 5);
    TYPE(Guard)->fini(&guard);
    cr_assert_eq(guard.state, -1);
    cr_assert_eq(TYPE(Guarded)->flags & ~UM_IS_SINGLE, UM_HAS_INIT | UM_HAS_FINI | UM_REACHES_FINI);
    cr_assert_eq(TYPE(Guarded)->active_count, 1);
    cr_assert_eq(TYPE(Keeper)->flags & (UM_HAS_FINI | UM_REACHES_FINI), UM_REACHES_FINI);
}

Test(tables, bit_fields_say_where_their_bits_are) {
    const um_field *high = field_of(TYPE(Settings), "high"), *top = field_of(TYPE(Settings), "top");
    cr_assert(high->offset == 8 && high->first_bit == 3 && high->bit_count == 7);
    cr_assert(top->offset == 9 && top->first_bit == 4 && top->bit_count == 1);
}

Test(tables, defaults_reach_every_field) {
    Settings made = {0};
    TYPE(Settings)->defaults(&made);
    cr_assert_eq(*(const volatile int *)&made.version, 7);
    cr_assert(made.mode == MODE_ON && made.high == 100 && made.low == 0 && made.weights[2] == 3);
    cr_assert_str_eq(made.label, "a\"b*/");
    cr_assert(made.corners[1][1].x == 3 && made.origin.x == 8 && made.origin.y == 9);
    cr_assert(made.moved.x == 3 && made.moved.y == -1);
    cr_assert(made.apply == halve && made.steps[0] == negate);
    cr_assert(made.nested.depth == 4 && made.several[1].depth == 4);
    cr_assert_null(TYPE(Cell)->defaults);

    Packed packed = {0};
    TYPE(Packed)->defaults(&packed);
    cr_assert_eq(packed.seven, 7);
}
