#include "graphs/objects.h"

#include <stdlib.h>

#include "harness/harness.h"

size_t objects_live(void) {
    return bench_size(10000, 100);
}

static inline void fill_slot(allocator source, Object **slots, size_t slot) {
    Object *object = source == WITH_UM ? um_new(Object) : malloc(sizeof *object);
    REQUIRE(object);
    object->words[0] = slot;
    slots[slot] = object;
}

static inline void empty_slot(allocator source, Object **slots, size_t slot) {
    REQUIRE(slots[slot]->words[0] == slot);
    if (source == WITH_UM)
        REQUIRE_OK(um_delete(slots[slot]));
    else
        free(slots[slot]);
}

void objects_fill(allocator source, Object **slots, size_t n) {
    for (size_t slot = 0; slot < n; slot++) fill_slot(source, slots, slot);
}

void objects_empty(allocator source, Object **slots, size_t n) {
    for (size_t slot = 0; slot < n; slot++) empty_slot(source, slots, slot);
}

void objects_cycle(allocator source, Object **slots, size_t n, size_t times) {
    for (size_t i = 0; i < times; i++) {
        objects_fill(source, slots, n);
        objects_empty(source, slots, n);
    }
}

void objects_replace(allocator source, Object **slots, size_t n, size_t times) {
    for (size_t i = 0; i < times; i++) {
        const size_t slot = (uint64_t)scramble((uint32_t)i) * n >> 32;
        empty_slot(source, slots, slot);
        fill_slot(source, slots, slot);
    }
}
