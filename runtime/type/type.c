#include "type/type.h"

bool type_uses_scope(const um_type *type) {
    if (!type || type->kind == UM_KIND_STRUCT) return false;
    return type->length || type->capacity || type->test || type->base ||
           type_uses_scope(type->element);
}

bool type_has_conditions(const um_type *type) {
    if (!(type->flags & UM_HAS_LINKS)) return false;
    if (type->kind == UM_KIND_ARRAY) return type->length || type_has_conditions(type->element);
    for (size_t i = 0; i < type->active_count; i++)
        if (type_has_conditions(type->fields[i].type)) return true;
    return type->kind == UM_KIND_CHOICE;
}

typedef struct visitor {
    size_t from, end;
    bool (*visit)(void *job, leaf found);
    void *job;
} visitor;

static bool visit_value(const visitor *by, const um_type *type, size_t at, bool is_conditional) {
    if (!type || at >= by->end || at + type->size <= by->from || type->kind == UM_KIND_TAIL)
        return false;
    if (type->kind == UM_KIND_CHOICE)
        return visit_value(by, type->element, at, true) ||
               visit_value(by, type->otherwise, at, true);
    if (type_is(type, KINDS_IN_SLOT) || !(type->flags & UM_HAS_LINKS))
        return by->visit(by->job, (leaf){type, at, is_conditional});
    for (size_t i = 0; i < type->field_count; i++)
        if (visit_value(by, type->fields[i].type, at + type->fields[i].offset, is_conditional))
            return true;
    if (type->kind != UM_KIND_ARRAY) return false;
    const size_t size = element_size(type->element);
    for (size_t i = by->from > at ? (by->from - at) / size : 0;
         i < type->extent && at + i * size < by->end; i++)
        if (visit_value(by, type->element, at + i * size, is_conditional)) return true;
    return false;
}

bool type_visit(const um_type *type, span bytes, bool (*visit)(void *job, leaf found), void *job) {
    const visitor by = {bytes.offset, bytes.offset + bytes.size, visit, job};
    return visit_value(&by, type, 0, false);
}

static bool differs_from(void *job, leaf other) {
    const leaf *link = job;
    if (link->type->kind == UM_KIND_HOST) return other.type->kind != UM_KIND_HOST;
    return other.offset != link->offset || !type_is(other.type, KINDS_RELOCATED) ||
           (type_is_shifted(other.type) && !type_is_shifted(link->type));
}

bool type_is_ambiguous(const um_type *type, leaf link) {
    return link.is_conditional &&
           type_visit(type, (span){link.offset, link.type->size}, differs_from, &link);
}

/* Whether the field overlaps some bytes of its struct; and which, from its own start. */
static bool clip_to_field(const um_field *field, size_t from, size_t end, size_t *first,
                          size_t *stop) {
    const size_t size = field->type->size;
    const bool is_tail = field->type->kind == UM_KIND_TAIL;
    if (field->offset >= end || (!is_tail && field->offset + size <= from)) return false;
    *first = from > field->offset ? from - field->offset : 0;
    *stop = is_tail || end < field->offset + size ? end - field->offset : size;
    return true;
}

/* Of one value, from its start. */
static bool is_read_within(const um_type *type, size_t from, size_t end, bool only_cut) {
    if (!type || (only_cut && from == 0 && end >= type_span(type, 1))) return false;
    if (type->kind == UM_KIND_CHOICE)
        return is_read_within(type->element, from, end, only_cut) ||
               is_read_within(type->otherwise, from, end, only_cut);
    if (type_is(type, KIND_BIT(ARRAY) | KIND_BIT(TAIL)))
        return type_is_read(type->element, (span){from, end - from}, only_cut);
    for (size_t i = 0; i < type->field_count; i++) {
        const um_field *field = &type->fields[i];
        size_t first = 0, stop = 0;
        if (!clip_to_field(field, from, end, &first, &stop)) continue;
        if (!field->is_unread || is_read_within(field->type, first, stop, only_cut)) return true;
    }
    return false;
}

bool type_is_read(const um_type *type, span bytes, bool only_cut) {
    const size_t size = element_size(type);
    const size_t from = bytes.offset % size;
    const size_t end = from + bytes.size;
    return is_read_within(type, from, end < size ? end : size, only_cut) ||
           (end > size &&
            is_read_within(type, 0, only_cut || end < 2 * size ? end % size : size, only_cut));
}

/* Of one value, from its start. */
static bool is_plain_within(const um_type *type, size_t from, size_t end) {
    if (!type || !(type->flags & (UM_HAS_FINI | UM_HAS_FOLLOWED)) || from >= end) return true;
    if (type->fini || type_is(type, KINDS_FOLLOWED)) return false;
    if (type_is(type, KIND_BIT(ARRAY) | KIND_BIT(TAIL)))
        return type_is_plain(type->element, (span){from, end - from});
    for (size_t i = 0; i < type->field_count; i++) {
        size_t first = 0, stop = 0;
        if (clip_to_field(&type->fields[i], from, end, &first, &stop) &&
            !is_plain_within(type->fields[i].type, first, stop))
            return false;
    }
    return is_plain_within(type->element, from, end) && is_plain_within(type->otherwise, from, end);
}

bool type_is_plain(const um_type *type, span bytes) {
    const size_t size = element_size(type), from = bytes.offset % size, end = from + bytes.size;
    return is_plain_within(type, from, end < size ? end : size) &&
           (end <= size || is_plain_within(type, 0, end < 2 * size ? end - size : size));
}

bool type_has_at(const um_type *type, size_t offset, uint64_t id) {
    if (offset == 0 && type->id == id) return true;
    if (type_is(type, KIND_BIT(ARRAY) | KIND_BIT(CHOICE)))
        return type_has_at(type->element, offset % element_size(type->element), id);
    for (size_t i = 0; i < type->field_count; i++) {
        const um_field *field = &type->fields[i];
        if (offset - field->offset < field->type->size &&
            type_has_at(field->type, offset - field->offset, id))
            return true;
    }
    return false;
}

static bool holds(const um_type *type, size_t offset, const um_type *inner) {
    if (!type) return false;
    if (offset == 0 && type == inner) return true;
    switch (type->kind) {
    case UM_KIND_STRUCT:
        return type_field_holding(type, offset, inner) != NULL;
    case UM_KIND_CHOICE:
        return holds(type->element, offset, inner) || holds(type->otherwise, offset, inner);
    case UM_KIND_ARRAY:
        return offset < type->size && holds(type->element, offset % type->element->size, inner);
    case UM_KIND_TAIL:
        return holds(type->element, offset % type->element->size, inner);
    default:
        return false;
    }
}

const um_field *type_field_holding(const um_type *type, size_t offset, const um_type *inner) {
    for (const um_field *field = type->fields; field < type->fields + type->active_count; field++)
        if (offset >= field->offset && holds(field->type, offset - field->offset, inner))
            return field;
    return NULL;
}

void type_add_path(const um_type *type, size_t offset, const um_type *inner, text *out) {
    while (!(type == inner && offset == 0) && holds(type, offset, inner)) {
        if (type->kind == UM_KIND_STRUCT) {
            const um_field *field = type_field_holding(type, offset, inner);
            text_add(out, ".%s", field->name);
            offset -= field->offset;
            type = field->type;
        } else if (type->kind == UM_KIND_CHOICE) {
            type = holds(type->element, offset, inner) ? type->element : type->otherwise;
        } else {
            type = type->element;
            text_add(out, "[%zu]", offset / type->size);
            offset %= type->size;
        }
    }
}
