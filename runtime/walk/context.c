#include "walk/context.h"

#include "walk/roles.h"

_Thread_local context thread_context;

void um_impl_set_context(const void *address, uint64_t id) {
    thread_context = (context){.address = address, .id = id};
}

/* A struct shares its address with its first member. Numbers may be the bytes of anything. */
static bool may_start_with(const um_type *type, uint64_t id) {
    if (type->id == id || type->kind != UM_KIND_STRUCT) return true;
    for (size_t i = 0; i < type->field_count; i++) {
        const um_type *member = type->fields[i].type;
        while (member->kind == UM_KIND_ARRAY || member->kind == UM_KIND_CHOICE)
            member = member->element;
        if (type->fields[i].offset != 0) continue;
        if (member->id == id || (member->kind == UM_KIND_STRUCT && may_start_with(member, id)))
            return true;
    }
    return false;
}

um_fault context_fault(const context *given, uint64_t id) {
    block found;
    const block_state state = block_find(given->address, &found);
    if (state != BLOCK_LIVE && state != BLOCK_FOREIGN) return UM_FAULT_DEAD_CONTEXT;
    if (given->id) return given->id == id ? UM_FAULT_NONE : UM_FAULT_WRONG_CONTEXT;
    const bool has_type = state == BLOCK_LIVE && found.start == given->address &&
                          block_role_of(&found) <= ROLE_EXTENDED;
    return has_type && !may_start_with(block_type(&found), id) ? UM_FAULT_WRONG_CONTEXT
                                                               : UM_FAULT_NONE;
}
