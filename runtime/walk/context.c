#include "walk/context.h"

#include "type/type.h"
#include "walk/heap.h"
#include "walk/roles.h"

_Thread_local context thread_context;

void um_impl_set_context(const void *address, uint64_t id) {
    thread_context = (context){.address = address, .id = id};
}

um_fault context_fault(const context *given, uint64_t id) {
    block found;
    const block_state state = block_find(given->address, &found);
    if (state != BLOCK_LIVE && state != BLOCK_FOREIGN) return UM_FAULT_DEAD_CONTEXT;
    if (heap_is_known && state == BLOCK_FOREIGN && heap_find(given->address).state == HEAP_FREED)
        return UM_FAULT_DEAD_CONTEXT;
    if (given->id) return given->id == id ? UM_FAULT_NONE : UM_FAULT_WRONG_CONTEXT;
    const bool has_type = state == BLOCK_LIVE && found.start == given->address &&
                          block_role_of(&found) <= ROLE_EXTENDED;
    /* Numbers may be the bytes of anything. */
    const bool is_struct = has_type && block_type(&found)->kind == UM_KIND_STRUCT;
    return is_struct && !type_has_at(block_type(&found), 0, id) ? UM_FAULT_WRONG_CONTEXT
                                                                : UM_FAULT_NONE;
}
