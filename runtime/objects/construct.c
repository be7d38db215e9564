#include "objects/construct.h"

#include "base/error.h"
#include "objects/destroy.h"
#include "objects/undo.h"
#include "walk/link.h"

enum { MOST_DEPTH = 64 }; /* of UM_ALLOC within UM_ALLOC */

/* The objects being built at one depth of UM_ALLOC. */
typedef struct level {
    const um_type *type;
    char *objects;
    size_t count;
    const struct level *outer;
    const um_type *pointer; /* that of the outer level which leads here */
    const char *slot;
    unsigned depth;
    ptrdiff_t first; /* the index of the first of them */
} level;

typedef struct builder {
    scanner scan;
    destination to;
    const level *level;
    undo_list undo;
    struct {
        const um_type *type;
        const char *items, *end;
    } tail; /* that of the object last measured */
} builder;

um_status objects_allocate_extended(destination to, const um_type *type, size_t size, block *made) {
    block_request request = objects_request(to, type, size);
    request.role = ROLE_EXTENDED;
    return block_allocate(&request, made);
}

um_status objects_allocate(destination to, const um_type *type, size_t count, block *made) {
    block_request request = objects_request(to, type, 0);
    TRY(objects_size(type, count, &request.size));
    return block_allocate(&request, made);
}

um_status objects_size(const um_type *type, size_t count, size_t *size) {
    if (!__builtin_mul_overflow(count, element_size(type), size) && *size <= PTRDIFF_MAX)
        return UM_OK;
    return fail(UM_ERROR_LENGTH, "a count of %td %s is negative, or its size overflows",
                (ptrdiff_t)count, type->name);
}

void construct_set_defaults(const um_type *type, char *objects, size_t count) {
    for (; type->kind == UM_KIND_ARRAY; type = type->element) count *= type->extent;
    for (size_t i = 0; i < count; i++) type->defaults(objects + i * type->size);
}

static void add_path(const level *in, const um_type *leaf, const char *at, text *out) {
    if (in->outer)
        add_path(in->outer, in->pointer, in->slot, out);
    else
        text_add(out, "%s", in->type->name);
    const size_t offset = (size_t)(at - in->objects);
    const size_t index = in->count > 1 ? offset / element_size(in->type) : 0;
    if (in->count > 1 || in->first != 0 || (in->outer && in->pointer->kind != UM_KIND_ONE))
        text_add(out, "[%td]", in->first + (ptrdiff_t)index);
    type_add_path(in->type, offset - index * in->type->size, leaf, out);
}

static text begin_cause(const builder *build, const um_type *leaf, const char *at) {
    text cause = {0};
    add_path(build->level, leaf, at, &cause);
    text_add(&cause, " ");
    return cause;
}

static um_status refuse_flaw(scanner *scan, const um_type *type, const char *at) {
    TRY(scan->flaw.failure);
    text cause = begin_cause((builder *)scan, type, at);
    const um_status status = scan_explain(scan, type, &cause);
    return fail_with(status, &cause);
}

/* ---- Trailing arrays ---- */

static um_status note_tail(scanner *scan, const um_type *type, const char *at) {
    if (type->kind != UM_KIND_TAIL) return UM_OK;
    lengths size;
    if (!scan_lengths(scan, type, &size)) return refuse_flaw(scan, type, at);
    ((builder *)scan)->tail.type = type;
    ((builder *)scan)->tail.items = at;
    ((builder *)scan)->tail.end = at + type_count(type->element, size.room) * type->element->size;
    return UM_OK;
}

/* The bytes that an object needs, with its tail. */
static um_status measure_object(builder *build, const char *object, size_t *size) {
    static const scan_client seeker = {
        .wanted = UM_HAS_LINKS, .link = note_tail, .flaw = refuse_flaw};
    const scan_client *client = build->scan.client;
    build->scan.client = &seeker;
    build->tail.end = object;
    TRY(scan_value(&build->scan, build->level->type, object));
    build->scan.client = client;
    const size_t end = (size_t)(build->tail.end - object);
    *size = end > build->level->type->size ? end : build->level->type->size;
    return UM_OK;
}

um_status construct_measure(const um_type *type, char *object, tail_extent *found) {
    builder build = {.level = &(level){.type = type, .objects = object, .count = 1}};
    scan_begin(&build.scan, NULL, thread_context);
    *found = (tail_extent){0};
    const um_status status = measure_object(&build, object, &found->size);
    scan_end(&build.scan);
    if (!build.tail.type) return status;
    found->item = build.tail.type->element;
    found->offset = (size_t)(build.tail.items - object);
    found->count = (size_t)(build.tail.end - build.tail.items) / element_size(found->item);
    return status;
}

/* Gives defaults to a tail's elements, from the first that is not wholly within `done` bytes. */
static void set_tail_defaults(const um_type *item, char *items, size_t done, size_t size) {
    const size_t first = done / element_size(item), end = size / element_size(item);
    if (first < end && type_has_defaults(item))
        construct_set_defaults(item, items + first * item->size, end - first);
}

void construct_advance_defaults(const um_type *type, char *object, size_t size) {
    size_t offset = 0;
    const um_type *tail = type_fixed_tail(type, &offset);
    if (tail) set_tail_defaults(tail->element, object + offset, 0, size - offset);
}

/* Moves the one object of a block to one of the size that it needs. */
static um_status extend(builder *build, level *at, block *home, size_t size) {
    block moved;
    TRY(objects_allocate_extended(build->to, at->type, size, &moved));
    const size_t kept = home->size < size ? home->size : size;
    memcpy(moved.start, home->start, kept);
    memset(moved.start + kept, 0, size - kept);
    if (build->tail.end > home->start) {
        /* The designators may have set elements that had their defaults in advance. */
        size_t offset = 0;
        const bool had_advance =
            block_role_of(home) == ROLE_EXTENDED && type_fixed_tail(at->type, &offset);
        const size_t head = (size_t)(build->tail.items - home->start);
        set_tail_defaults(build->tail.type->element, moved.start + head,
                          had_advance ? home->size - head : 0,
                          (size_t)(build->tail.end - build->tail.items));
    }
    block_delete(home, current_call->site);
    *home = moved;
    at->objects = moved.start;
    return UM_OK;
}

/* home is NULL where the objects cannot move. */
static um_status fit_tails(builder *build, level *at, block *home) {
    for (size_t i = 0; i < at->count; i++) {
        size_t size = 0;
        TRY(measure_object(build, at->objects + i * at->type->size, &size));
        if (home && at->count == 1 && size != home->size) return extend(build, at, home, size);
        if (size == at->type->size || (home && at->count == 1)) continue;
        text cause = begin_cause(build, build->tail.type, build->tail.items);
        text_add(&cause,
                 "needs room past the end of its struct; make each such object with um_new");
        return fail_with(UM_ERROR_LENGTH, &cause);
    }
    return UM_OK;
}

/* ---- UM_ALLOC and UM_INIT ---- */

static um_status build_level(builder *build, level *at, block *home, size_t each_count) {
    const level *outer = build->level;
    build->level = at;
    um_status status = type_has_tail(at->type) ? fit_tails(build, at, home) : UM_OK;
    if (at->outer) {
        const um_scope scope = build->scan.scope;
        /* The entry was reserved, so that no block is ever left out of the list. */
        build->undo.at[build->undo.count++] =
            (undo_step){.at = at->objects, .slot = (char *)at->slot, .kind = UNDO_ALLOC};
        block_hold(home);
        const char *pointer = shift_pointer(at->objects, -at->first * (ptrdiff_t)at->type->size);
        memcpy((char *)at->slot, &pointer, sizeof pointer);
        if (status == UM_OK)
            status = scan_items(&build->scan, at->pointer, at->objects, 0, each_count);
        build->scan.scope = scope;
    } else {
        for (size_t i = 0; i < at->count && status == UM_OK; i++)
            status = scan_value(&build->scan, at->type, at->objects + i * at->type->size);
    }
    build->level = outer;
    return status;
}

/* Every spare object is constructed, but words for each element hold only for the live ones. */
static size_t count_to_build(const um_type *type, lengths size) {
    return type_count(type->element, type->flags & UM_IS_EACH ? size.live : size.room);
}

static um_status allocate_target(builder *build, const um_type *type, const char *slot,
                                 lengths size) {
    const um_type *item = type->element;
    const size_t count = type_count(item, size.room);
    ptrdiff_t lead = 0;
    if (count == 0) return UM_OK;
    if (type_is_shifted(type) && !scan_first(&build->scan, type, &lead))
        return refuse_flaw(&build->scan, type, slot);
    if (build->level->depth == MOST_DEPTH)
        return fail(UM_ERROR_LENGTH, "UM_ALLOC nests more than %d deep at %s; let some length be 0",
                    MOST_DEPTH, item->name);
    TRY(VECTOR_RESERVE(build->undo, build->undo.count + 1));
    block made;
    TRY(objects_allocate(build->to, item, count, &made));
    construct_begin(item, made.start, count);
    level inner = {item,
                   made.start,
                   count,
                   build->level,
                   type,
                   slot,
                   build->level->depth + 1,
                   lead / (ptrdiff_t)element_size(item)};
    return build_level(build, &inner, &made, count_to_build(type, size));
}

static um_status build_link(scanner *scan, const um_type *type, const char *slot) {
    const bool is_tail = type->kind == UM_KIND_TAIL;
    if (!is_tail && (!(type->flags & UM_IS_ALLOC) || scan_pointer(slot))) return UM_OK;
    lengths size;
    if (!scan_lengths(scan, type, &size)) return refuse_flaw(scan, type, slot);
    if (is_tail) return scan_items(scan, type, slot, 0, count_to_build(type, size));
    return allocate_target((builder *)scan, type, slot, size);
}

static um_status finish_struct(scanner *scan, const um_type *type, const char *object) {
    builder *build = (builder *)scan;
    const int result = type->init ? type->init((char *)object) : 0;
    if (result != 0) {
        text cause = begin_cause(build, type, object);
        text_add(&cause, "was not constructed: the UM_INIT of %s returned %d", type->name, result);
        return fail_with(UM_ERROR_INIT, &cause);
    }
    if (!type->fini) return UM_OK;
    const um_status status = VECTOR_RESERVE(build->undo, build->undo.count + 1);
    if (status != UM_OK) {
        type->fini((char *)object);
        return status;
    }
    build->undo.at[build->undo.count++] =
        (undo_step){.at = (char *)object, .type = type, .kind = UNDO_FINI};
    return UM_OK;
}

/* A construction inside a hook tells the one around it of its blocks. */
static um_status hand_on(const undo_list *undo, const block *home) {
    if (!current_undo) return UM_OK;
    TRY(VECTOR_RESERVE(*current_undo, current_undo->count + undo->count + 1));
    for (size_t i = 0; i < undo->count; i++)
        if (undo->at[i].kind != UNDO_FINI) undo_note_block(undo->at[i].at);
    return home ? undo_note_block(home->start) : UM_OK;
}

static um_status construct(destination to, level *top, block *home) {
    static const scan_client client = {.wanted = UM_HAS_ALLOC | UM_HAS_INIT | UM_HAS_FINI,
                                       .link = build_link,
                                       .flaw = refuse_flaw,
                                       .leave = finish_struct,
                                       .covers_spare = true};
    builder build;
    undo_step few[16];
    scan_begin(&build.scan, &client, thread_context);
    VECTOR_ON(build.undo, few);
    build.to = to;
    build.level = NULL;

    undo_list *outer = current_undo;
    current_undo = &build.undo;
    um_status status = build_level(&build, top, home, 0);
    current_undo = outer;
    if (status == UM_OK) status = hand_on(&build.undo, home);
    if (status != UM_OK) destroy_unfinished(top->type, top->objects, top->count, &build.undo);
    for (size_t i = 0; i < build.undo.count; i++)
        if (build.undo.at[i].kind == UNDO_ALLOC) block_let_go(build.undo.at[i].at);
    VECTOR_RELEASE(build.undo);
    scan_end(&build.scan);
    return status;
}

um_status construct_in_place(destination to, const um_type *type, char *objects, size_t first,
                             size_t end) {
    if (!construct_has_more(type)) return UM_OK;
    level top = {.type = type,
                 .objects = objects + first * type->size,
                 .count = end - first,
                 .first = (ptrdiff_t)first};
    return construct(to, &top, NULL);
}

um_status construct_block(destination to, const um_type *type, block *made, size_t count) {
    const um_status status =
        construct_has_more(type)
            ? construct(to, &(level){.type = type, .objects = made->start, .count = count}, made)
            : undo_note_block(made->start);
    if (status != UM_OK) block_delete(made, current_call->site);
    return status;
}
