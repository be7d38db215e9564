#include "walk/scan.h"

#include "base/error.h"

enum { INDEX_COUNT = 3 };

bool scan_note_flaw(scanner *scan, flaw_kind kind, const char *word, int64_t value, int64_t limit) {
    scan->flaw.kind = kind;
    scan->flaw.word = word;
    scan->flaw.value = value;
    scan->flaw.limit = limit;
    return false;
}

static inline bool evaluate(scanner *scan, const char *word, um_length_fn *length, size_t item_size,
                            int64_t *count) {
    scan->scope.fault = UM_FAULT_NONE;
    *count = length(&scan->scope);
    if (scan->scope.fault) return scan_note_flaw(scan, FLAW_FAULT, word, 0, 0);
    if (*count < 0) return scan_note_flaw(scan, FLAW_NEGATIVE, word, *count, 0);
    size_t size = 0;
    if (__builtin_mul_overflow((size_t)*count, item_size, &size) || size > MAX_RANGE_SIZE)
        return scan_note_flaw(scan, FLAW_TOO_LARGE, word, *count, 0);
    return true;
}

bool scan_lengths(scanner *scan, const um_type *type, lengths *found) {
    const um_type *item = type->element;
    int64_t live = type->kind == UM_KIND_ONE;
    if (type->length && !evaluate(scan, "UM_LEN", type->length, item->size, &live)) return false;
    int64_t room = live;
    if (type->capacity && !evaluate(scan, "UM_CAP", type->capacity, item->size, &room))
        return false;
    if (live > room) return scan_note_flaw(scan, FLAW_OVER_CAPACITY, "UM_LEN", live, room);
    found->room = type_span(item, (size_t)room);
    found->live = live == room ? found->room : (size_t)live * item->size;
    return true;
}

bool scan_first(scanner *scan, const um_type *type, ptrdiff_t *bytes) {
    scan->scope.fault = UM_FAULT_NONE;
    const int64_t first = type->first_index(&scan->scope);
    if (scan->scope.fault) return scan_note_flaw(scan, FLAW_FAULT, "UM_FIRST", 0, 0);
    const int64_t most = (int64_t)(MAX_LEAD / element_size(type->element));
    if (first < -most || first > most)
        return scan_note_flaw(scan, FLAW_FAR_FIRST, "UM_FIRST", first, 0);
    *bytes = first * (ptrdiff_t)type->element->size;
    return true;
}

/* How many items come before the sentinel; `limit` if there is none. */
static size_t find_sentinel(scanner *scan, const um_type *type, const char *items, size_t limit) {
    const size_t size = type->element->size;
    if (type->kind == UM_KIND_STR) return strnlen(items, limit);
    size_t count = 0;
    for (; count < limit; count++) {
        scan->scope.item = items + count * size;
        if (type->test(&scan->scope) || scan->scope.fault) break;
    }
    return count;
}

bool scan_sentinel(scanner *scan, const um_type *type, const char *target, size_t readable,
                   lengths *found) {
    const size_t size = type->element->size;
    if (readable > MAX_RANGE_SIZE) readable = MAX_RANGE_SIZE;
    const size_t limit = (type->capacity ? found->room : readable) / size;
    scan->scope.fault = UM_FAULT_NONE;
    const size_t count = find_sentinel(scan, type, target, limit);
    const char *word = type->kind == UM_KIND_STR ? "UM_STR" : "UM_UNTIL";
    if (scan->scope.fault) return scan_note_flaw(scan, FLAW_FAULT, word, 0, 0);
    if (count == limit) return scan_note_flaw(scan, FLAW_ENDLESS, word, 0, (int64_t)limit);
    found->live = (count + 1) * size;
    if (!type->capacity) found->room = found->live;
    return true;
}

static um_status scan_all_fields(scanner *scan, const um_type *type, const char *object) {
    for (const um_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const char *at = object + field->offset;
        TRY(field->bit_count ? scan->client->data(scan, at, 0, field)
                             : scan_value(scan, field->type, at));
    }
    return UM_OK;
}

static inline um_status scan_fields(scanner *scan, const um_type *type, const char *object) {
    const scan_client *client = scan->client;
    if (client->data) return scan_all_fields(scan, type, object);
    const um_field *end = type->fields + type->active_count;
    for (const um_field *field = type->fields; field < end; field++) {
        const um_type *value = field->type;
        if (!(value->flags & client->wanted)) continue;
        TRY((type_is(value, KINDS_IN_SLOT) ? client->link : scan_value)(scan, value,
                                                                        object + field->offset));
    }
    return UM_OK;
}

static um_status scan_struct(scanner *scan, const um_type *type, const char *object) {
    const void *const outer_self = scan->scope.self;
    const unsigned outer_depth = scan->depth;
    const frame *const outer_visible = scan->visible;
    const frame *const outer_inherited = scan->inherited;
    scan->scope.self = object;
    scan->depth = 0;
    scan->visible = outer_inherited;

    const scan_client *client = scan->client;
    if (type->flags & UM_IS_UP_TARGET)
        TRY(scan_push_frame(scan, &scan->inherited, type->id, object));
    if (client->enter) TRY(client->enter(scan, type, object));
    TRY(scan_fields(scan, type, object));
    if (client->leave) TRY(client->leave(scan, type, object));

    scan->scope.self = outer_self;
    scan->depth = outer_depth;
    scan->visible = outer_visible;
    scan->inherited = outer_inherited;
    return UM_OK;
}

void scan_narrow(const scanner *scan, const um_type *item, const char *items, size_t *first,
                 size_t *end) {
    const size_t size = element_size(item);
    const size_t from = scan->focus > items ? (size_t)(scan->focus - items) / size : 0;
    const size_t to =
        scan->focus_end > items ? (size_t)(scan->focus_end - items - 1) / size + 1 : 0;
    /* The tail of a struct lies past its size. */
    if (*end > 1 && from > *first) *first = from;
    if (to < *end) *end = to;
}

um_status scan_items(scanner *scan, const um_type *array, const char *items, size_t first,
                     size_t end) {
    const um_type *item = array->element;
    if (scan->client->data && !(item->flags & UM_HAS_HOLES))
        return scan->client->data(scan, items + first * item->size, (end - first) * item->size,
                                  NULL);
    if (!scan->client->data && !(item->flags & scan->client->wanted)) return UM_OK;
    if (scan->focus) scan_narrow(scan, item, items, &first, &end);
    const unsigned level = scan->depth;
    const bool takes_index = array->flags & UM_IS_EACH && level < INDEX_COUNT;
    const size_t origin =
        takes_index && type_is_shifted(array) ? (size_t)array->first_index(&scan->scope) : 0;
    scan->depth += takes_index;
    for (size_t i = first; i < end; i++) {
        if (takes_index) scan->scope.index[level] = origin + i;
        TRY(scan_value(scan, item, items + i * item->size));
    }
    scan->depth = level;
    return UM_OK;
}

static um_status scan_array(scanner *scan, const um_type *type, const char *items) {
    if (scan_skips(scan, type)) return UM_OK;
    const int64_t extent = (int64_t)type->extent;
    int64_t live = extent;
    if (type->length &&
        !(evaluate(scan, "UM_LEN", type->length, type->element->size, &live) &&
          (live <= extent || scan_note_flaw(scan, FLAW_OVER_CAPACITY, "UM_LEN", live, extent)))) {
        TRY(scan->client->flaw(scan, type, items));
        if (!scan->client->covers_spare) return UM_OK;
        live = 0;
    }
    TRY(scan_items(scan, type, items, 0, (size_t)live));
    if (live == extent || !scan->client->covers_spare || type->flags & UM_IS_EACH) return UM_OK;
    const bool was_in_spare = scan->is_in_spare;
    scan->is_in_spare = true;
    TRY(scan_items(scan, type, items, (size_t)live, type->extent));
    scan->is_in_spare = was_in_spare;
    return UM_OK;
}

static um_status scan_choice(scanner *scan, const um_type *type, const char *at) {
    if (scan_skips(scan, type)) return UM_OK;
    scan->scope.fault = UM_FAULT_NONE;
    const um_type *chosen = type->test(&scan->scope) ? type->element : type->otherwise;
    if (scan->scope.fault) {
        scan_note_flaw(scan, FLAW_FAULT, "UM_IF", 0, 0);
        return scan->client->flaw(scan, type, at);
    }
    return chosen ? scan_value(scan, chosen, at) : UM_OK;
}

um_status scan_value(scanner *scan, const um_type *type, const char *at) {
    const scan_client *client = scan->client;
    if (!client->data) {
        if (!(type->flags & client->wanted)) return UM_OK;
    } else if (type->kind == UM_KIND_DATA || !(type->flags & UM_HAS_HOLES)) {
        return client->data(scan, at, type->size, NULL);
    }
    if (type->kind == UM_KIND_STRUCT) return scan_struct(scan, type, at);
    if (type->kind == UM_KIND_ARRAY) return scan_array(scan, type, at);
    if (type->kind == UM_KIND_CHOICE) return scan_choice(scan, type, at);
    return client->link(scan, type, at);
}
