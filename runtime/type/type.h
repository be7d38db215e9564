/* What a descriptor says about a value, whatever the value is. */
#ifndef UM_TYPE_TYPE_H
#define UM_TYPE_TYPE_H

#include <stdbool.h>

#include "base/text.h"
#include "memory/memory.h"

#define KIND_BIT(name) (1U << UM_KIND_##name)

enum {
    KINDS_SENTINEL = KIND_BIT(STR) | KIND_BIT(UNTIL),
    KINDS_FOLLOWED = KIND_BIT(ONE) | KIND_BIT(LEN) | KINDS_SENTINEL | KIND_BIT(ROOT),
    KINDS_WITH_RANGE = KINDS_FOLLOWED | KIND_BIT(TAIL),
    KINDS_RELOCATED = KINDS_FOLLOWED | KIND_BIT(VIEW), /* pointers into the graph */
    KINDS_OUTWARD = KIND_BIT(DEVICE) | KIND_BIT(FUNCTION),
    KINDS_IN_SLOT = KINDS_RELOCATED | KINDS_OUTWARD | KIND_BIT(HOST) /* all links but tails */
};

static inline bool type_is(const um_type *type, unsigned kinds) {
    return 1U << type->kind & kinds;
}

static inline bool link_owns(const um_type *link) {
    return type_is(link, KINDS_FOLLOWED) && !(link->flags & UM_IS_BORROWED);
}

static inline bool type_is_shifted(const um_type *type) {
    return type->flags & UM_IS_SHIFTED;
}

/* A pointer with UM_FIRST may lie anywhere, where C's own arithmetic may not lead. */
static inline const char *shift_pointer(const char *pointer, ptrdiff_t bytes) {
    return (const char *)((uintptr_t)pointer + (uintptr_t)bytes); /* NOLINT(*-no-int-to-ptr) */
}

/* How many bytes `count` objects certainly have: one that ends in a tail may lack its padding. */
static inline size_t type_span(const um_type *type, size_t count) {
    return count == 1 && type->kind == UM_KIND_STRUCT ? type->head : count * type->size;
}

/* How many objects a range of that many bytes holds. */
static inline size_t type_count(const um_type *type, size_t size) {
    return size <= type->size ? size > 0 : size / type->size;
}

/* Of a link with a range: whether that is one struct, one that is UM_IS_SINGLE, and whether a walk
 * reads it. */
static inline bool type_is_node(const um_type *link) {
    return link->kind == UM_KIND_ONE && link->element->kind == UM_KIND_STRUCT;
}

static inline bool type_is_single(const um_type *link) {
    return link->kind == UM_KIND_ONE && link->element->flags & UM_IS_SINGLE;
}

/* Whether um_impl_pointer_to made it, as for the elements of a T ** root. */
extern const char type_implied_words[];
static inline bool type_has_no_word(const um_type *link) {
    return link->words == type_implied_words;
}

static inline bool type_leads_to_shape(const um_type *link) {
    return link->element->flags & UM_HAS_LINKS || type_is(link, KINDS_SENTINEL);
}

/* By id; NULL where there is none. */
extern const um_type *const type_builtins[UM_LAST_BUILTIN_ID_ + 1];

static inline const um_type *type_of_caller(const um_caller *by) {
    if (by->depth > 0) return um_impl_type_of(by->type, by->builtin_id, by->depth, by->consts);
    return by->type ? by->type : type_builtins[by->builtin_id];
}

/* The description of a number may lie in the file that uses it, whose library may be unloaded
 * without notice. This gives a copy that lasts, or NULL for lack of memory; and any other type as
 * it is. */
const um_type *type_keep(const um_type *type);

/* Whether elements have expressions that see the struct whose pointer led to them. */
bool type_uses_scope(const um_type *type);

/* Whether a link of it can be dead, under a UM_IF or past the length of a fixed array. */
bool type_has_conditions(const um_type *type);

/* A word with its argument, for "%.*s". */
typedef struct written_word {
    int length;
    const char *chars;
} written_word;

/* The description's own word of that name, such as "UM_LEN". Empty if it has none. */
written_word type_word(const um_type *type, const char *name);

/* The name of the word that gives a range its room. */
const char *type_room_name(const um_type *link);

static inline written_word type_room_word(const um_type *link) {
    return type_word(link, type_room_name(link));
}

/* A value with no parts: a link in a slot, or bytes that hold no link. */
typedef struct leaf {
    const um_type *type;
    size_t offset;
    bool is_conditional; /* it lies under a UM_IF */
} leaf;

/* Visits the leaves that overlap some bytes of a value, under all its UM_IFs, short of any tail.
 * Stops at the first visit that returns true, and tells whether one did. */
bool type_visit(const um_type *type, span bytes, bool (*visit)(void *job, leaf found), void *job);

/* Whether another arm of a union gives the bytes of that link another meaning. A pointer with
 * UM_FIRST may hold any bits, so it differs from no other pointer, though others do from it. */
bool type_is_ambiguous(const um_type *type, leaf link);

/* Whether an expression may read some of these bytes of objects in a row. With only_cut, a struct
 * that lies among them whole does not count. */
bool type_is_read(const um_type *type, span bytes, bool only_cut);

/* Whether no followed pointer and no struct with a UM_FINI overlaps these bytes of objects in a
 * row. */
bool type_is_plain(const um_type *type, span bytes);

/* Whether a value of the type with that id starts at the offset. */
bool type_has_at(const um_type *type, size_t offset, uint64_t id);

/* The field in which the value `inner` lies at that offset; or NULL. */
const um_field *type_field_holding(const um_type *type, size_t offset, const um_type *inner);

/* Adds the path to it: ".inner.rows[2]". */
void type_add_path(const um_type *type, size_t offset, const um_type *inner, text *out);

#endif
