#include "nursery/twin.h"

#include <string.h>

#include "nursery/sites.h"

static um_guest *um_this_guest(void) {
    return backend_guest();
}

/* A longer block of the same class may have lain here. */
static void um_clear_block(char *start, size_t size) {
    memory_tool_hide(start,
                     um_impl_class_grains(um_impl_class_of(um_impl_grains_for(size))) * UM_GRAIN_);
    memory_tool_show(start, size);
    memset(start, 0, size);
}

/* To a tool, it lies past the block's end. */
__attribute__((no_sanitize("address"), noinline)) static uint32_t um_swap_chain(char *at,
                                                                                uint32_t value) {
    volatile uint32_t *link = (uint32_t *)at;
    memory_tool_hush(true);
    const uint32_t old = *link;
    *link = value;
    memory_tool_hush(false);
    return old;
}

static uint64_t um_load_word(const uint64_t *at) {
    return __atomic_load_n(at, __ATOMIC_ACQUIRE);
}

static void um_store_word(uint64_t *at, uint64_t value) {
    __atomic_store_n(at, value, __ATOMIC_RELEASE);
}

static uint64_t um_add_to_word(uint64_t *at, uint64_t amount) {
    return __atomic_fetch_add(at, amount, __ATOMIC_ACQ_REL);
}

static uint64_t um_change_word(uint64_t *at, uint64_t from, uint64_t to) {
    __atomic_compare_exchange_n(at, &from, to, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return from;
}

static uint32_t um_change_cell(uint32_t *at, uint32_t from, uint32_t to) {
    __atomic_compare_exchange_n(at, &from, to, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return from;
}

static void um_touch_patch(unsigned char *flag) {
    if (!__atomic_load_n(flag, __ATOMIC_RELAXED)) __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
}

/* The orders of the atomics above stand for it. */
static void um_fence(void) {}

#include <um/detail/nursery_code.h>

static uint16_t flags_of(const um_type *type) {
    return type->flags & (UM_HAS_FOLLOWED | UM_HAS_FINI) ? UM_MADE_OWNER_ : 0;
}

void *twin_make(um_site site, const um_type *type, const char *designators, int step, void *objects,
                size_t count) {
    um_maker by = {.file = site.file, .line = site.line, .designators = designators};
    if (!type) {
        um_impl_nursery_complain(&by, (um_made_as){0}, UM_TROUBLE_ROOM_, 0, "");
        return NULL;
    }
    const uint16_t flags = flags_of(type);
    uint16_t depth = 0;
    for (; type_has_no_word(type); type = type->element) depth++;
    const um_made_as made = {type->id, type->size, (uint32_t)type->align, depth, flags};
    if (type->kind != UM_KIND_STRUCT || depth > 0)
        return um_impl_nursery_make(&by, made, step, objects, count);
    const um_recipe *recipe = recipe_for(backend_guest()->kernel, type->id);
    if (recipe) return recipe->make(&by, made, step, objects, count);
    um_impl_nursery_complain(&by, (um_made_as){0}, UM_TROUBLE_TYPE_, 0, type->name);
    return NULL;
}

um_status twin_delete(um_site site, const um_type *pointee, unsigned depth, const void *object,
                      bool has_options) {
    const um_maker by = {.file = site.file, .line = site.line};
    const um_made_as seen = {.id = pointee ? pointee->id : 0,
                             .depth = (uint16_t)depth,
                             .flags = depth     ? UM_MADE_OWNER_
                                      : pointee ? flags_of(pointee)
                                                : 0};
    if (!has_options) return um_impl_nursery_delete(&by, seen, object);
    um_impl_nursery_complain(&by, seen, UM_TROUBLE_OPTIONS_, 0, "");
    return UM_ERROR_UNSUPPORTED;
}
