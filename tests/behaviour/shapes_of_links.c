/* Each way of linking, sharing and typing objects, through every call. */
#include "harness/journey.h"
#include "links.um.h"

ShapeTest(links, opaque_handles, Reader) {
    Reader *reader = TAKE(Reader, 1);
    *reader = (Reader){stdin, garbage(), fclose, {garbage(), reader}, row_of(4)};
    return reader;
}

static Item *item_with_children(int count) {
    Item *parent = TAKE(Item, 1);
    Item *last = parent->child = TAKE(Item, 1);
    for (int k = 1; k < count; k++) {
        last->next = TAKE(Item, 1);
        last->next->previous = last;
        last = last->next;
        fill(&last->value, 1);
    }
    parent->child->previous = last;
    return parent;
}

ShapeTest(links, back_pointers_with_the_tail_before_the_head, Item) {
    return item_with_children(4);
}

ShapeTest(links, a_chain_of_thousands, Item) {
    return item_with_children(7910);
}

ShapeTest(links, a_tree_with_parents, Tree) {
    return tree_of(4);
}

static Ring *ring_of(int length) {
    Ring *first = TAKE(Ring, 1);
    first->next = first->previous = first;
    for (int k = 1; k < length; k++) {
        Ring *added = TAKE(Ring, 1);
        *added = (Ring){.next = first, .previous = first->previous, .value = k};
        first->previous = first->previous->next = added;
    }
    return first;
}

ShapeTest(links, a_ring_followed_both_ways, Ring) {
    return ring_of(5);
}

ShapeTest(links, a_ring_of_one, Ring) {
    return ring_of(1);
}

ShapeTest(links, rows_that_share_a_block, Table) {
    Table *table = TAKE(Table, 1);
    int *block = ints(2);
    *table = (Table){.n = 3, .rows = TAKE(Row, 3)};
    for (int k = 0; k < 3; k++) table->rows[k] = (Row){.n = 1 + k % 2, .v = block};
    return table;
}

ShapeTest(links, rows_that_overlap, Table) {
    Table *table = TAKE(Table, 1);
    Row *rows = TAKE(Row, 4);
    int *block = ints(30);
    *table = (Table){.n = 4, .rows = rows};
    rows[0] = (Row){10, block + 20};
    rows[1] = (Row){3, block + 9};
    rows[2] = (Row){12, block};
    rows[3] = (Row){15, block + 7};
    return table;
}

ShapeTest(links, ownership_by_a_flag_where_the_first_match_wins, Holder) {
    Holder *owner = TAKE(Holder, 1);
    Holder *borrower = TAKE(Holder, 1);
    *owner = (Holder){.n = 4, .is_owner = 1, .data = ints(4), .next = borrower};
    *borrower = (Holder){.n = 6, .data = fill(LEND(int, 6), 6)};
    return owner;
}

ShapeTest(links, a_block_that_is_borrowed_before_it_is_owned, Holder) {
    Holder *borrower = TAKE(Holder, 1);
    Holder *owner = TAKE(Holder, 1);
    *borrower = (Holder){.n = 4, .data = ints(4), .next = owner};
    *owner = (Holder){.n = 4, .is_owner = 1, .data = borrower->data};
    return borrower;
}

ShapeTest(links, garbage_in_dead_fields, Grids) {
    Grids *grids = TAKE(Grids, 1);
    *grids = (Grids){.n = 5, .hash = garbage(), .plain = ints(5), .extra = {-7, garbage()}};
    return grids;
}

ShapeTest(links, the_same_fields_alive, Grids) {
    Grids *grids = TAKE(Grids, 1);
    *grids = (Grids){1, 5, .hash = ints(5), .plain = garbage(), .extra = row_of(3)};
    return grids;
}

ShapeTest(links, void_pointers_typed_by_a_tag, Store) {
    Store *stores = TAKE(Store, 1);
    Store *list = TAKE(Store, 1);
    Store *numbers = TAKE(Store, 1);
    Store *nothing = TAKE(Store, 1);
    *stores = (Store){STORES_ROW, .state = rows_of(1), .next = list};
    *list = (Store){STORES_LIST, .state = list_of(2), .next = numbers};
    *numbers = (Store){STORES_INTS, .n = 9, .state = ints(9), .next = nothing};
    *nothing = (Store){STORES_NOTHING, .n = 9, .state = garbage()};
    return stores;
}

ShapeTest(links, inheritance_by_a_common_prefix, Base) {
    Base *first = TAKE(Base, 1);
    Base *last = first;
    for (int k = 0; k < 2; k++) {
        Element *element = TAKE(Element, 1);
        *element = (Element){{.is_element = 1, .next = TAKE(Base, 1)}, row_of(3)};
        last->next = &element->base;
        last = element->base.next;
    }
    return first;
}

ShapeTest(links, tagged_unions, Document) {
    Document *document = TAKE(Document, 1);
    Variant *values = document->values = TAKE(Variant, 4);
    values[0] = (Variant){HOLDS_NOTHING, .row = {5, garbage()}};
    values[1] = (Variant){HOLDS_NUMBER, .number = (long)(uintptr_t)values};
    values[2] = (Variant){HOLDS_ROW, .row = row_of(6)};
    values[3] = (Variant){HOLDS_TEXT, .row = {0, garbage()}};
    values[3].text = text_of("scalar");
    return document;
}

static Leaf *leaf_of(int used) {
    Leaf *leaf = TAKE(Leaf, 1);
    *leaf = (Leaf){.used = used, .slots = TAKE(void *, 4)};
    for (int k = 0; k < 3; k++) leaf->slots[k] = k < used ? rows_of(1) : garbage();
    return leaf;
}

ShapeTest(links, element_types_that_depend_on_the_index, Leaf) {
    Leaf *leaf = leaf_of(3);
    leaf->slots[3] = leaf_of(1);
    return leaf;
}

ShapeTest(links, an_end_pointer_that_is_the_start_of_another_range, Neighbours) {
    Neighbours *neighbours = TAKE(Neighbours, 1);
    int *block = ints(16);
    *neighbours = (Neighbours){{8, block}, {8, block + 8}, block + 8, block + 8};
    return neighbours;
}

/* Blocks of one size class, made in a row, tend to touch. */
ShapeTest(links, an_end_pointer_that_may_be_the_start_of_another_block, Neighbours) {
    Neighbours *neighbours = TAKE(Neighbours, 1);
    neighbours->first = row_of(16);
    neighbours->second = row_of(16);
    neighbours->end = neighbours->first.v + 16;
    neighbours->start = neighbours->second.v;
    return neighbours;
}

ShapeTest(links, a_view_one_past_the_end, Cursor) {
    Cursor *cursor = TAKE(Cursor, 1);
    cursor->row = row_of(5);
    cursor->at = cursor->row.v + 5;
    return cursor;
}

ShapeTest(links, pointers_into_the_middle_of_objects, Inside) {
    Inside *inside = TAKE(Inside, 1);
    Table *table = table_of(3);
    *inside =
        (Inside){&inside->count, &table->rows[1], &table->rows[1].n, table, TAKE(Row *, 1), 4};
    *inside->indirect = &table->rows[2];
    return inside;
}

ShapeTest(links, unaligned_pointers_in_packed_structs, Packed) {
    Packed *first = TAKE(Packed, 1);
    Packed *second = TAKE(Packed, 1);
    *first = (Packed){3, ints(3), 'a', second};
    *second = (Packed){5, ints(5), 'b', NULL};
    return first;
}

ShapeTest(links, lengths_from_unaligned_pointers, PackedSlice) {
    PackedSlice *slice = TAKE(PackedSlice, 1);
    int *begin = ints(5);
    *slice = (PackedSlice){begin, 'm', begin + 5, TAKE(int, 1), ints(3)};
    slice->counts[0] = 3;
    return slice;
}

ShapeTest(links, over_aligned_targets, Cache) {
    Cache *cache = TAKE(Cache, 1);
    *cache = (Cache){text_of("odd"), TAKE(Line, 2)};
    for (int k = 0; k < 2; k++) fill(cache->lines[k].values, 3);
    return cache;
}

ShapeTest(links, fixed_arrays_of_two_dimensions_and_an_unnamed_struct, Board) {
    Board *board = TAKE(Board, 1);
    board->n = 2;
    for (int y = 0; y < 2; y++) {
        for (int x = 0; x < 3; x++) board->squares[y][x] = ints(2 + y + x);
        for (int x = 0; x < 2; x++) board->rows[y][x] = row_of(1 + x);
    }
    board->unnamed.n = 9;
    board->unnamed.v = ints(9);
    return board;
}
