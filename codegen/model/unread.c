/* Finds what no expression reads, so that a push or pull of it alone cannot change a length. Fields
 * are told apart by name only, which errs on the safe side. */
#include "base/strings.h"
#include "model/model.h"

static void add_names(table *to, string_list names) {
    for (size_t k = 0; k < names.count; k++) table_add(to, names.at[k], to);
}

/* A member of an unnamed struct goes by a path, "data.scalar.value", of which any step counts. */
static bool is_among(const table *names, const char *path) {
    for (char *rest = format("%s", path); rest;)
        if (table_get(names, strsep(&rest, "."))) return true;
    return false;
}

static void mark_pointers(node *value) {
    if (!value || value->record || value->kind == UM_KIND_DATA) return;
    value->flags |= UM_IS_UNREAD;
    mark_pointers(value->element);
    mark_pointers(value->otherwise);
}

/* Whether a value, or what it holds or points to short of a struct, is one that is wanted. */
static bool node_holds(const node *value, bool (*is_wanted)(const node *)) {
    return value && !value->record &&
           (is_wanted(value) || node_holds(value->element, is_wanted) ||
            node_holds(value->otherwise, is_wanted));
}

static bool is_host(const node *value) {
    return value->kind == UM_KIND_HOST;
}

static void mark_host_fields(node *value) {
    if (!value || value->record) return;
    if (is_host(value)) value->flags |= UM_IS_READ;
    mark_host_fields(value->element);
    mark_host_fields(value->otherwise);
}

void model_mark_unread(model *of) {
    table *read = table_new(), *read_through = table_new();
    for (size_t k = 0; k < of->expressions.count; k++) {
        add_names(read, of->expressions.at[k]->reads);
        add_names(read_through, of->expressions.at[k]->reads_through);
    }
    const bool reads_all = table_get(read_through, "*");
    for (size_t v = 0; v < of->records.count; v++) {
        record *next = of->records.at[v];
        for (size_t k = 0; k < next->fields.count; k++) {
            field *each = &next->fields.at[k];
            /* A pull shows a function the host's own UM_HOST fields. */
            each->is_unread = !reads_all && !is_among(read, each->name) &&
                              !(table_get(read_through, "()") && node_holds(each->type, is_host));
            if (!each->is_unread) mark_host_fields(each->type);
            if (!reads_all && !is_among(read_through, each->name)) mark_pointers(each->type);
        }
    }
}

static bool is_shifted(const node *value) {
    return value->flags & UM_IS_SHIFTED;
}

static bool is_outward(const node *value) {
    return value->kind == UM_KIND_HOST || value->kind == UM_KIND_DEVICE;
}

odd_fields model_odd_fields(const model *of) {
    table *outward = table_new(), *shifted = table_new();
    for (size_t v = 0; v < of->records.count; v++) {
        for (size_t k = 0; k < of->records.at[v]->fields.count; k++) {
            const field *each = &of->records.at[v]->fields.at[k];
            const char *dot = strrchr(each->name, '.');
            const char *name = dot ? dot + 1 : each->name;
            if (node_holds(each->type, is_outward)) table_add(outward, name, name);
            if (node_holds(each->type, is_shifted)) table_add(shifted, name, name);
        }
    }
    return (odd_fields){outward, shifted};
}
