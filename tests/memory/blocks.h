/* Short ways to call the allocator from a test. Long loops use assert, which is quicker than
 * Criterion's assertions. */
#ifndef UM_MEMORY_BLOCKS_H
#define UM_MEMORY_BLOCKS_H

#include <assert.h>

#include "base/error.h"
#include "memory/scripted_backend.h"
#include "support/require.h"

enum { KIB = 1 << 10, MIB = 1 << 20 };

static const um_type byte_type = {.name = "char", .size = 1, .align = 1, .id = 1};
static const um_type node_type = {
    .name = "Node", .kind = UM_KIND_STRUCT, .flags = UM_HAS_LINKS, .size = 16, .align = 8, .id = 2};

static inline block_request request_for(size_t size) {
    return (block_request){.site = {"src/maker.c", 10},
                           .type = &byte_type,
                           .space = UM_SPACE_DEVICE,
                           .size = size,
                           .align = 1};
}

/* A failure is left in um_last_error. */
static inline um_status try_allocate(block_request request, block *made) {
    api_call call;
    call_begin(&call, "allocate", request.site);
    const um_status status = block_allocate(&request, made);
    if (status != UM_OK) um_on_error(ignore_error, NULL);
    const um_status recorded = call_end(&call);
    assert(recorded == status);
    return status;
}

static inline block allocate_as(block_request request) {
    block made;
    const um_status status = try_allocate(request, &made);
    assert(status == UM_OK);
    return made;
}

static inline block allocate(size_t size) {
    return allocate_as(request_for(size));
}

static inline void discard(block doomed) {
    block_delete(&doomed, (um_site){"src/deleter.c", 20});
}

static inline block_state state_at(const void *address) {
    block found;
    return block_find(address, &found);
}

/* Allocates and deletes so many blocks, and tells whether any lay at `watched`. */
static inline bool churn(size_t size, size_t count, const char *watched) {
    bool is_reused = false;
    for (size_t i = 0; i < count; i++) {
        const block made = allocate(size);
        is_reused |= made.start == watched;
        discard(made);
    }
    return is_reused;
}

#endif
