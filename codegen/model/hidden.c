/* Lays the globals that a kernel reads out behind its parameters. */
#include "base/strings.h"
#include "model/describe.h"

/* The GPU reads a table among the arguments slowly, unless all threads want the same entry. */
enum { LARGEST_ARRAY = 256, LARGEST_VALUE = 1024, ROOM_FOR_VALUES = 3072 };

static size_t take_room(node *whole, size_t size, size_t align) {
    const size_t offset = rounded_up(whole->size, align);
    whole->size = offset + size;
    if (align > whole->align) whole->align = align;
    return offset;
}

static bool has_links(CXType type) {
    return type_holds_pointers(type) || type_holds_functions(type);
}

static node *describe_bare(site at, CXType type);

static void add_bare_members(site at, record *to, CXType type, size_t offset) {
    const cursor_list members = type_fields(type);
    for (size_t k = 0; !type_is_union(type) && k < members.count; k++) {
        CXCursor member = members.at[k];
        const CXType inner = clang_getCursorType(member);
        if (!has_links(inner)) continue;
        const size_t start = offset + (size_t)clang_Cursor_getOffsetOfField(member) / 8;
        if (cursor_is_anonymous_member(member))
            add_bare_members(at, to, inner, start);
        else
            LIST_ADD(to->fields,
                     (field){cursor_name(member), start, .type = describe_bare(at, inner)});
    }
}

/* For a global that the headers do not declare, and that so has no words: only its pointers. */
static node *describe_bare(site at, CXType type) {
    const category what = type_category(type);
    if (what != CATEGORY_ARRAY && what != CATEGORY_RECORD)
        return node_new(at, what == CATEGORY_POINTER ? UM_KIND_ROOT : UM_KIND_FUNCTION, type);
    node *made = node_new(at, what == CATEGORY_ARRAY ? UM_KIND_ARRAY : UM_KIND_STRUCT, type);
    made->has_bare_link = true;
    if (what == CATEGORY_ARRAY) {
        made->extent = (size_t)type_extent(type);
        made->element = describe_bare(at, type_inner(type));
        return made;
    }
    made->record = record_new(at.model, made->name, made->name, NULL);
    made->record->node = made;
    made->record->is_built = true;
    add_bare_members(at, made->record, type, 0);
    return made;
}

/* Its elements lead to nothing that has words, so each can stand as a parameter of its own. */
static bool is_table_of_plain_pointers(CXType type) {
    return type_category(type) == CATEGORY_ARRAY &&
           type_category(type_inner(type)) == CATEGORY_POINTER &&
           type_category(type_inner(type_inner(type))) < CATEGORY_POINTER;
}

static void describe_global(model *into, record *to, const symbol *global, size_t offset) {
    const CXCursor *declared = table_get(into->source->variables, global->name);
    const site at = {into,
                     format("the global %s", global->name),
                     cursor_location(global->cursor),
                     global->name,
                     global->name,
                     .cases = NEW(size_t),
                     .is_parameter = true};
    const bool has_words = declared && global->is_certain && !global->is_static &&
                           type_is_complete(clang_getCursorType(*declared)) &&
                           !is_table_of_plain_pointers(clang_getCursorType(*declared));
    node *type = has_words ? describe_value(at, clang_getCursorType(*declared), (word_list){0})
                           : describe_bare(at, clang_getCursorType(global->cursor));
    LIST_ADD(to->fields, (field){global->name, offset, .type = type});
}

size_t global_size(const symbol *global) {
    return (size_t)clang_Type_getSizeOf(clang_getCursorType(global->cursor));
}

/* Compilers take an array of 16 bytes or more to be aligned to 16. */
static void place_value(model *into, record *to, hidden_argument *of) {
    const size_t size = global_size(of->global);
    const size_t align = (size_t)clang_Type_getAlignOf(clang_getCursorType(of->global->cursor));
    of->value = take_room(to->node, size, size >= 16 && align < 16 ? 16 : align);
    if (has_links(clang_getCursorType(of->global->cursor)))
        describe_global(into, to, of->global, of->value);
}

void describe_hidden(model *into, kernel *of, const entry *reach) {
    record *all = record_new(into, of->declaration.name, of->arguments->spelling, NULL);
    all->is_built = true;
    LIST_ADD_ALL(all->fields, of->arguments->fields);
    node *whole = all->node;
    whole->size = of->arguments->node->size;
    whole->align = of->arguments->node->align;

    for (size_t k = 0; k < reach->globals.count; k++) {
        hidden_argument next = {reach->globals.at[k], UM_NOWHERE_, UM_NOWHERE_, false};
        const size_t size = global_size(next.global);
        const bool is_array =
            type_category(clang_getCursorType(next.global->cursor)) == CATEGORY_ARRAY;
        next.is_apart = size > (is_array ? LARGEST_ARRAY : LARGEST_VALUE) ||
                        (size > sizeof(uintptr_t) && whole->size + size > ROOM_FOR_VALUES);
        if (next.is_apart || symbol_keeps_start(next.global))
            next.slot = take_room(whole, sizeof(uintptr_t), sizeof(uintptr_t));
        if (!next.is_apart) place_value(into, all, &next);
        LIST_ADD(of->hidden, next);
    }
    of->device_bytes = whole->size;
    of->device_align = whole->align;

    /* The device gets no more, but a launch checks these too. */
    for (size_t k = 0; k < of->hidden.count; k++)
        if (of->hidden.at[k].is_apart &&
            has_links(clang_getCursorType(of->hidden.at[k].global->cursor)))
            place_value(into, all, &of->hidden.at[k]);
    whole->size = whole->head = rounded_up(whole->size, whole->align);
    of->launched = all;
}
