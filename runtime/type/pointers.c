/* Descriptors that um makes on first use: of roots that are themselves pointers, and of numbers. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "type/type.h"

typedef struct kept_type {
    um_type type;
    struct kept_type *next;
    char name[];
} kept_type;

/* Only ever added to, so it needs no lock. */
static _Atomic(kept_type *) kept_types;

/* Stored images carry these numbers, so the formula never changes. */
static uint64_t derive(uint64_t from) {
    return ((from ^ from >> 31) * UINT64_C(0x9E3779B97F4A7C15) + '*') | 1;
}

const char type_implied_words[] = "UM_ONE";

static um_type describe(const um_type *target, unsigned own_flags) {
    const unsigned reached = UM_REACHES_FINI | UM_REACHES_VIEW | UM_REACHES_INDIRECT |
                             UM_REACHES_SHIFTED | UM_LOOKS_ABOVE;
    return (um_type){.words = type_implied_words,
                     .kind = UM_KIND_ONE,
                     .flags = own_flags | UM_HAS_LINKS | UM_HAS_FOLLOWED | UM_HAS_HOLES |
                              (target->flags & reached),
                     .size = sizeof(void *),
                     .align = _Alignof(void *),
                     .id = derive(target->id),
                     .fingerprint = derive(target->fingerprint),
                     .element = target};
}

/* Its name is the two parts joined. */
static const um_type *intern(um_type wanted, const char *name, const char *suffix) {
    kept_type *first = atomic_load(&kept_types);
    for (const kept_type *known = first; known; known = known->next)
        if (known->type.element == wanted.element && known->type.flags == wanted.flags &&
            known->type.id == wanted.id && known->type.align == wanted.align &&
            known->type.fingerprint == wanted.fingerprint)
            return &known->type;

    kept_type *made = malloc(sizeof *made + strlen(name) + strlen(suffix) + 1);
    if (!made) return NULL;
    stpcpy(stpcpy(made->name, name), suffix);
    made->type = wanted;
    made->type.name = made->name;
    made->next = first;
    while (!atomic_compare_exchange_weak(&kept_types, &made->next, made)) continue;
    return &made->type;
}

const um_type *type_keep(const um_type *type) {
    const bool is_leaf = type && (type->kind == UM_KIND_DATA || type->kind == UM_KIND_FUNCTION);
    return is_leaf ? intern(*type, type->name, "") : type;
}

const um_type *um_impl_pointer_to(const um_type *target, bool is_const) {
    target = type_keep(target);
    if (!target) return NULL;
    return intern(describe(target, is_const ? UM_IS_CONST : 0), target->name,
                  target->name[strlen(target->name) - 1] == '*' ? "*" : " *");
}

const um_type *um_impl_type_of(const um_type *type, unsigned builtin_id, unsigned depth,
                               unsigned consts) {
    if (!type) type = type_builtins[builtin_id];
    for (; depth > 0; depth--) type = um_impl_pointer_to(type, consts >> depth & 1);
    return type;
}
