#include "objects/links.h"

bool type_has_tail(const um_type *type) {
    if (type->kind == UM_KIND_CHOICE)
        return type_has_tail(type->element) || (type->otherwise && type_has_tail(type->otherwise));
    if (type->kind != UM_KIND_STRUCT) return type->kind == UM_KIND_TAIL;
    for (const um_field *field = type->fields; field < type->fields + type->active_count; field++)
        if (!type_is(field->type, KINDS_IN_SLOT) && type_has_tail(field->type)) return true;
    return false;
}

const um_type *type_fixed_tail(const um_type *type, size_t *offset) {
    if (type->kind != UM_KIND_STRUCT) return type->kind == UM_KIND_TAIL ? type : NULL;
    for (const um_field *field = type->fields; field < type->fields + type->active_count; field++) {
        const um_type *tail = type_fixed_tail(field->type, offset);
        if (!tail) continue;
        *offset += field->offset;
        return tail;
    }
    return NULL;
}
