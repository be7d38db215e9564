/* Descriptors for roots that are themselves pointers, made on first use. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <um/um.h>

typedef struct pointer_type {
    um_type type;
    struct pointer_type *next;
    char name[];
} pointer_type;

/* Only ever added to, so it needs no lock. */
static _Atomic(pointer_type *) pointer_types;

/* Stored images carry these numbers, so the formula never changes. */
static uint64_t derive(uint64_t from) {
    return ((from ^ from >> 31) * UINT64_C(0x9E3779B97F4A7C15) + '*') | 1;
}

static um_type describe(const um_type *target, unsigned own_flags) {
    const unsigned reached =
        UM_REACHES_FINI | UM_REACHES_VIEW | UM_REACHES_INDIRECT | UM_LOOKS_ABOVE;
    return (um_type){.words = "UM_ONE",
                     .kind = UM_KIND_ONE,
                     .flags = own_flags | UM_HAS_LINKS | UM_HAS_FOLLOWED | UM_HAS_HOLES |
                              (target->flags & reached),
                     .size = sizeof(void *),
                     .align = _Alignof(void *),
                     .id = derive(target->id),
                     .fingerprint = derive(target->fingerprint),
                     .element = target};
}

const um_type *um_impl_pointer_to(const um_type *target, bool is_const) {
    if (!target) return NULL;
    const um_type wanted = describe(target, is_const ? UM_IS_CONST : 0);
    pointer_type *first = atomic_load(&pointer_types);
    for (const pointer_type *known = first; known; known = known->next)
        if (known->type.element == target && known->type.flags == wanted.flags &&
            known->type.id == wanted.id)
            return &known->type;

    const size_t length = strlen(target->name);
    const size_t name_size = length + sizeof " *";
    pointer_type *made = malloc(sizeof *made + name_size);
    if (!made) return NULL;
    (void)snprintf(made->name, name_size, "%s%s", target->name,
                   target->name[length - 1] == '*' ? "*" : " *");
    made->type = wanted;
    made->type.name = made->name;
    made->next = first;
    while (!atomic_compare_exchange_weak(&pointer_types, &made->next, made)) continue;
    return &made->type;
}
