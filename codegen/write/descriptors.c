/* The um_type tables. Each is written after those that it points to, the structs of roots apart. */
#include "base/strings.h"
#include "write/write.h"

#include <inttypes.h>

typedef struct writer {
    FILE *out;
    const module *module;
    table *counts; /* how many symbols have each stem */
} writer;

static const char *write_node(const writer *to, node *value);

static char *fresh_symbol(const writer *to, const char *label, const char *role) {
    char *stem = as_identifier(format("um_%s_%s", label, role));
    table_add(to->counts, stem, NEW(size_t));
    size_t number = ++*(size_t *)table_get(to->counts, stem);
    return number == 1 ? stem : format("%s%zu", stem, number);
}

static void declare_function(const writer *to, expression *of, const char *type, const char *role) {
    if (!of || of->symbol) return;
    of->symbol = fresh_symbol(to, of->label, role);
    fprintf(to->out, "static %s %s;\n", type, of->symbol);
}

static void write_flags(FILE *out, unsigned flags) {
#define FLAG(name)                                                                                 \
    { UM_##name, "UM_" #name }
    static const struct {
        unsigned flag;
        const char *name;
    } names[] = {
        FLAG(IS_BORROWED),     FLAG(IS_ALLOC),     FLAG(IS_CONST),         FLAG(IS_INDIRECT),
        FLAG(IS_UP_TARGET),    FLAG(IS_EACH),      FLAG(HAS_LINKS),        FLAG(HAS_FOLLOWED),
        FLAG(HAS_ALLOC),       FLAG(HAS_INIT),     FLAG(HAS_FINI),         FLAG(HAS_HOLES),
        FLAG(REACHES_FINI),    FLAG(REACHES_VIEW), FLAG(REACHES_INDIRECT), FLAG(LOOKS_ABOVE),
        FLAG(IS_UNREAD),       FLAG(IS_SINGLE),    FLAG(IS_SHIFTED),       FLAG(IS_READ),
        FLAG(REACHES_SHIFTED), FLAG(IS_MAKER),     FLAG(IS_GUARDED)};
    const char *lead = "    .flags = ";
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
        if (!(flags & names[k].flag)) continue;
        fprintf(out, "%s%s", lead, names[k].name);
        lead = " | ";
    }
    if (flags) fputs(",\n", out);
}

static void open_type(FILE *out, const node *value, bool is_shared) {
    static const char *const kinds[] = {"DATA", "STRUCT", "ARRAY",  "TAIL",    "CHOICE",
                                        "ONE",  "LEN",    "STR",    "UNTIL",   "ROOT",
                                        "VIEW", "HOST",   "DEVICE", "FUNCTION"};
    _Static_assert(sizeof kinds / sizeof *kinds == UM_KIND_FUNCTION + 1, "a kind has no name");
    fprintf(out,
            "%sconst um_type %s = {\n    .name = %s, .kind = UM_KIND_%s, .size = %zu, "
            ".align = %zu, .head = %zu,\n",
            is_shared ? "" : "static ", value->symbol, as_literal(value->name), kinds[value->kind],
            value->size, value->align, value->head);
    if (value->words) fprintf(out, "    .words = %s,\n", as_literal(value->words));
    write_flags(out, value->flags);
    if (value->id)
        fprintf(out, "    .id = UINT64_C(0x%" PRIx64 "), .fingerprint = UINT64_C(0x%" PRIx64 "),\n",
                value->id, value->fingerprint);
}

static void write_member(FILE *out, const char *name, const char *prefix, const char *symbol) {
    if (symbol) fprintf(out, "    .%s = %s%s,\n", name, prefix, symbol);
}

static void write_function_member(FILE *out, const char *name, const expression *function) {
    write_member(out, name, "", function ? function->symbol : NULL);
}

static void write_record(const writer *to, record *written) {
    FILE *out = to->out;
    for (size_t k = 0; k < written->fields.count; k++) write_node(to, written->fields.at[k].type);
    const char *fields =
        written->fields.count ? fresh_symbol(to, written->node->name, "fields") : NULL;
    if (fields) fprintf(out, "static const um_field %s[] = {\n", fields);
    for (size_t k = 0; k < written->walk_order.count; k++) {
        const field *next = &written->walk_order.at[k];
        fprintf(out, "    {%s, %zu, &%s, %u, %u, %d},\n", as_literal(next->name), next->offset,
                next->type->symbol, next->first_bit, next->bit_count, next->is_unread);
    }
    if (fields) fputs("};\n", out);

    const char *defaults =
        written->has_defaults ? record_symbol(to->module, "defaults", written) : NULL;
    if (defaults) fprintf(out, "static void %s(void *um_address);\n", defaults);
    declare_function(to, written->init, "um_impl_init_fn", "init");
    declare_function(to, written->fini, "um_impl_fini_fn", "fini");
    open_type(out, written->node, written->is_root);
    fprintf(out, "    .fields = %s, .field_count = %zu, .active_count = %zu,\n",
            fields ? fields : "(const um_field[1]){{0}}", written->fields.count,
            written->active_count);
    write_member(out, "defaults", "", defaults);
    write_function_member(out, "init", written->init);
    write_function_member(out, "fini", written->fini);
    fputs("};\n\n", out);
}

static const char *write_node(const writer *to, node *value) {
    if (!value || value->symbol) return value ? value->symbol : NULL;
    if (value->record) {
        value->symbol = record_symbol(to->module, "type", value->record);
        write_record(to, value->record);
        return value->symbol;
    }
    const char *element = write_node(to, value->element);
    const char *otherwise = write_node(to, value->otherwise);
    declare_function(to, value->length, "um_length_fn", "length");
    declare_function(to, value->capacity, "um_length_fn", "capacity");
    declare_function(to, value->test, "um_test_fn", "test");
    const bool is_shifted = value->flags & UM_IS_SHIFTED;
    const char *base = is_shifted ? "first_index" : "base";
    declare_function(to, value->base, is_shifted ? "um_length_fn" : "um_address_fn", base);
    value->symbol = fresh_symbol(to, value->label, "is");
    open_type(to->out, value, false);
    if (value->extent) fprintf(to->out, "    .extent = %zu,\n", value->extent);
    if (value->base_distance)
        fprintf(to->out, "    .extent = (size_t)%td,\n", value->base_distance);
    write_member(to->out, "element", "&", element);
    write_member(to->out, "otherwise", "&", otherwise);
    write_function_member(to->out, "length", value->length);
    write_function_member(to->out, "capacity", value->capacity);
    write_function_member(to->out, "test", value->test);
    write_function_member(to->out, base, value->base);
    fputs("};\n", to->out);
    return value->symbol;
}

void write_descriptors(FILE *out, const module *of) {
    const writer to = {out, of, table_new()};
    record_list records = of->model->records;
    for (size_t k = 0; k < records.count; k++) {
        if (!records.at[k]->is_root) continue;
        records.at[k]->node->symbol = record_symbol(of, "type", records.at[k]);
        fprintf(out, "UM_API const um_type %s;\n", records.at[k]->node->symbol);
    }
    fputc('\n', out);
    for (size_t k = 0; k < records.count; k++)
        if (records.at[k]->is_root) write_record(&to, records.at[k]);
    for (size_t k = 0; k < of->model->kernels.count; k++)
        write_node(&to, of->model->kernels.at[k].launched->node);
    fputs("static const um_type *const um_every_type[] = {\n", out);
    for (size_t k = 0; k < records.count; k++)
        if (records.at[k]->is_root) fprintf(out, "    &%s,\n", records.at[k]->node->symbol);
    fputs("    NULL,\n};\nstatic um_type_list um_these_types = {um_every_type, NULL};\n\n", out);
}
