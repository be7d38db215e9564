/* Each way of keeping a length, through every call. */
#include <string.h>

#include "harness/journey.h"
#include "lengths.um.h"

int halo_width = HALO;

long padded_area(const Padded *padded) {
    const long side = padded->side + 2 * HALO;
    return side * side;
}

ShapeTest(lengths, in_a_sibling, Table) {
    return table_of(4);
}

ShapeTest(lengths, by_arithmetic, Classifier) {
    Classifier *classifier = TAKE(Classifier, 1);
    *classifier = (Classifier){.n = 7, .k = 5, .starts = ints(8), .rho = ints(10)};
    return classifier;
}

ShapeTest(lengths, of_strings_and_of_chars_that_are_not_one, Names) {
    static const char pool[] = "world\0torso\0\0head";
    Names *names = TAKE(Names, 1);
    names->name = text_of("name");
    names->empty = text_of("");
    names->aliases[1] = text_of("caf\xc3\xa9");
    names->argv = TAKE(char *, 3);
    names->argv[0] = text_of("simulate");
    names->argv[1] = text_of("--steps=5");
    names->pool_size = sizeof pool - 1;
    names->pool = memcpy(TAKE(char, sizeof pool - 1), pool, sizeof pool - 1);
    return names;
}

ShapeTest(lengths, below_the_capacity, Stack) {
    return stack_of(3, 50);
}

ShapeTest(lengths, below_the_capacity_with_garbage_in_the_spare_room, Shelf) {
    Shelf *shelf = TAKE(Shelf, 1);
    *shelf = (Shelf){.n = 2, .room = 5, .rows = TAKE(Row, 5)};
    for (int k = 0; k < 5; k++) shelf->rows[k] = k < 2 ? row_of(3) : (Row){-1, garbage()};
    return shelf;
}

ShapeTest(lengths, outside_the_graph, State) {
    static const Model model = {MODEL_JOINTS, MODEL_BODIES};
    um_set_context(&model);
    State *state = TAKE(State, 1);
    *state = (State){.angles = ints(MODEL_JOINTS), .bodies = rows_of(MODEL_BODIES)};
    return state;
}

ShapeTest(lengths, read_through_a_pointer, Compressed) {
    Compressed *matrix = TAKE(Compressed, 1);
    *matrix = (Compressed){.i = ints(9), .x = ints(6), .p = ints(4), .last = rows_of(1), .n = 3};
    matrix->p[3] = 9;
    matrix->last->v[0] = 6;
    return matrix;
}

static Spline *spline_of(int size) {
    Spline *spline = TAKE(Spline, 1);
    spline->size = size;
    spline->embedded.c = ints(size);
    spline->pieces = TAKE(Coefficients, 2);
    for (int k = 0; k < 2; k++) spline->pieces[k].c = ints(size);
    return spline;
}

ShapeTest(lengths, in_the_nearest_enclosing_object, Spline) {
    Spline *spline = spline_of(9);
    spline->derivative = spline_of(2);
    spline->derivative->derivative = spline_of(30);
    return spline;
}

ShapeTest(lengths, in_two_enclosing_objects, Map) {
    Map *map = TAKE(Map, 1);
    Map *inset = TAKE(Map, 1);
    *map = (Map){.width = 2, .band = TAKE(Band, 1)};
    *map->band = (Band){.height = 3, .tile = TAKE(Tile, 1)};
    *map->band->tile = (Tile){ints(6), inset};
    *inset = (Map){.width = 7, .tile = TAKE(Tile, 1)};
    inset->tile->v = ints(21);
    return map;
}

static Sparse *sparse_of(int format, int length) {
    Sparse *matrix = TAKE(Sparse, 1);
    *matrix = (Sparse){format, .rows = 3, .columns = 20, .filled = 11, .p = ints(length)};
    return matrix;
}

ShapeTest(lengths, by_a_formula_that_a_tag_chooses, Sparse) {
    Sparse *matrix = sparse_of(TRIPLETS, 11);
    matrix->next = sparse_of(BY_COLUMN, 21);
    matrix->next->next = sparse_of(BY_ROW, 4);
    return matrix;
}

ShapeTest(lengths, in_a_layout_that_the_targets_flags_decide, Configured) {
    Configured *configured = TAKE(Configured, 1);
    *configured = (Configured){.reserved = {-1, -1, -1}, .n = 12, .v = ints(12)};
    return configured;
}

static Feature *end_row(Feature *row, int length) {
    for (int k = 0; k < length; k++) {
        row[k].index = k == length - 1 ? -1 : k;
        fill(&row[k].value, 1);
    }
    return row;
}

static Samples *samples_of(int count) {
    Samples *samples = TAKE(Samples, 1);
    *samples = (Samples){.count = count, .rows = TAKE(Feature *, count)};
    return samples;
}

ShapeTest(lengths, up_to_a_sentinel, Samples) {
    Samples *samples = samples_of(3);
    for (int k = 0; k < 3; k++) samples->rows[k] = end_row(TAKE(Feature, 1 + 4 * k), 1 + 4 * k);
    return samples;
}

ShapeTest(lengths, of_rows_in_one_block_that_no_field_names, Samples) {
    Samples *samples = samples_of(4);
    Feature *block = TAKE(Feature, 12);
    for (long k = 0; k < 4; k++) samples->rows[k] = end_row(block + 3 * k, 3);
    return samples;
}

ShapeTest(lengths, of_rows_of_which_the_first_does_not_start_the_block, Samples) {
    Samples *samples = samples_of(3);
    Feature *block = TAKE(Feature, 9);
    for (long k = 0; k < 3; k++) samples->rows[k] = end_row(block + 3 * (2 - k), 3);
    return samples;
}

ShapeTest(lengths, of_rows_of_which_none_starts_the_block, Samples) {
    Samples *samples = samples_of(3);
    Feature *block = LEND(Feature, 13);
    for (long k = 0; k < 3; k++) samples->rows[k] = end_row(block + 1 + 4 * k, 3);
    return samples;
}

static Vector *vector_of(int length, int room) {
    Vector *vector = TAKE(Vector, 1);
    int *begin = ints(room);
    *vector = (Vector){.begin = begin, .limit = begin + room, .end = begin + length};
    return vector;
}

ShapeTest(lengths, from_end_pointers_in_a_macro_made_type, Vector) {
    return vector_of(5, 16);
}

ShapeTest(lengths, from_end_pointers_of_a_full_vector, Vector) {
    return vector_of(16, 16);
}

static Packet *packet_of(int n) {
    Packet *packet = TAKE_WITH_TAIL(Packet, v, n, n);
    packet->n = n;
    fill(packet->v, n);
    return packet;
}

ShapeTest(lengths, of_a_flexible_array_in_the_root, Packet) {
    return packet_of(40);
}

ShapeTest(lengths, of_flexible_arrays_behind_pointers, Mailbox) {
    Mailbox *mailbox = TAKE(Mailbox, 1);
    for (int k = 0; k < 3; k++) mailbox->packets[k] = packet_of(25 * k);
    return mailbox;
}

ShapeTest(lengths, of_a_trailing_array_of_one, Set) {
    Set *set = TAKE_WITH_TAIL(Set, members, room, 6);
    set->n = 4;
    set->room = 6;
    Row **members = set->members;
    for (int k = 0; k < 6; k++) members[k] = k < 4 ? rows_of(1) : garbage();
    return set;
}

static Page *page_of(int used) {
    Page *page = TAKE(Page, 1);
    page->used = used;
    fill(page->keys, 5);
    for (int k = 0; k < 5; k++) page->values[k] = k < used ? row_of(2) : (Row){9, garbage()};
    for (int k = used + 1; k < 6; k++) page->children[k] = garbage();
    return page;
}

ShapeTest(lengths, of_partly_used_fixed_arrays, Page) {
    Page *page = page_of(2);
    page->children[0] = page_of(0);
    page->children[1] = page_of(5);
    page->children[2] = page_of(1);
    return page;
}

ShapeTest(lengths, in_fields_of_any_width, Widths) {
    Widths *widths = TAKE(Widths, 1);
    *widths = (Widths){200, 1, 31, 17, .a = ints(200), .b = ints(31), .c = ints(17)};
    return widths;
}

ShapeTest(lengths, from_a_global_and_a_function_of_the_struct, Padded) {
    Padded *padded = TAKE(Padded, 1);
    *padded = (Padded){.side = 3, .line = ints(7), .area = ints(49)};
    return padded;
}

ShapeTest(lengths, from_the_indices_of_three_levels, Hypercube) {
    Hypercube *cube = TAKE(Hypercube, 1);
    *cube = (Hypercube){.n = 3, .cells = TAKE(int ***, 3)};
    for (int x = 0; x < 3; x++) {
        cube->cells[x] = TAKE(int **, x + 1);
        for (int y = 0; y <= x; y++) {
            cube->cells[x][y] = TAKE(int *, y + 1);
            for (int z = 0; z <= y; z++) cube->cells[x][y][z] = ints(x + y + z + 1);
        }
    }
    return cube;
}

ShapeTest(lengths, of_separately_allocated_rows, Jagged) {
    static const int sizes[] = {123, 15, 10};
    Jagged *jagged = TAKE(Jagged, 1);
    *jagged = (Jagged){.rows = TAKE(Point3 *, 3), .sizes = TAKE(int, 3), .n = 3};
    for (int row = 0; row < 3; row++) {
        jagged->sizes[row] = sizes[row];
        jagged->rows[row] = TAKE(Point3, sizes[row]);
        for (int k = 0; k < sizes[row]; k++) fill(jagged->rows[row][k].xyz, 3);
    }
    return jagged;
}

ShapeTest(lengths, of_a_window_that_ends_with_its_matrix_and_names_no_block, Window) {
    Window *window = TAKE(Window, 1);
    *window = (Window){3, 2, 10, .data = fill(LEND(int, 40), 40) + 18};
    return window;
}

ShapeTest(lengths, of_a_window_inside_its_block, Window) {
    Window *window = TAKE(Window, 1);
    Row *block = TAKE(Row, 1);
    *block = row_of(40);
    *window = (Window){3, 2, 10, .data = block->v + 3, .block = block};
    return window;
}

ShapeTest(lengths, of_zero_with_garbage_and_of_any_size_with_null, Table) {
    Table *table = TAKE(Table, 1);
    *table = (Table){.n = 3, .rows = TAKE(Row, 3)};
    table->rows[0] = (Row){.n = 0, .v = garbage()};
    table->rows[1] = (Row){.n = 1000, .v = NULL};
    table->rows[2] = row_of(2);
    return table;
}
