/* The code that gives a zeroed object its defaults. */
#include "base/strings.h"
#include "write/write.h"

typedef struct filling {
    FILE *out;
    const module *module;
    side reader;
    bool is_maker;
    int loops; /* that are open */
} filling;

static void write_record(filling in, const record *filled, const char *prefix);

static int indent(filling in) {
    return 4 * (in.loops + 1 + (in.reader == FOR_NVCC));
}

/* The elements of a trailing array get theirs from the runtime, which knows their number. */
static void write_embedded(filling in, const node *value, const char *place) {
    while (value->kind == UM_KIND_CHOICE)
        value = embedded_record(value->element) ? value->element : value->otherwise;
    if (value->kind == UM_KIND_TAIL || value->size == 0) return;
    if (value->kind == UM_KIND_ARRAY) {
        int k = in.loops;
        fprintf(in.out, "%*sfor (size_t um_k%d = 0; um_k%d < %zu; um_k%d++) {\n", indent(in), "", k,
                k, value->extent, k);
        in.loops++;
        write_embedded(in, value->element, format("%s[um_k%d]", place, k));
        fprintf(in.out, "%*s}\n", indent(in) - 4, "");
    } else if (in.is_maker) {
        fprintf(in.out, "%*sum_defaults_%zu(UM_POINT_(void, &%s));\n", indent(in), "",
                value->record->number, place);
    } else if (in.reader == FOR_HOST) {
        fprintf(in.out, "%*s%s(UM_POINT_(void, &%s));\n", indent(in), "",
                record_symbol(in.module, "defaults", value->record), place);
    } else if (value->record->is_root && in.reader == FOR_SOURCES) {
        fprintf(in.out, "%*s%s_in_kernel((void *)&%s);\n", indent(in), "",
                record_symbol(in.module, "type", value->record), place);
    } else if (value->record->is_root) {
        fprintf(in.out, "%*sUM_SET_DEFAULTS_IN_(%s);\n", indent(in), "", place);
    } else {
        write_record(in, value->record, format("%s.", place));
    }
}

/* C converts numbers, enums and void * by itself, where C++ wants a cast. */
static void write_value(filling in, const char *place, const expression *value) {
    const char *code = value->code;
    bool is_scalar = value->target != CATEGORY_ARRAY && value->target != CATEGORY_RECORD;
    if (in.reader == FOR_NVCC && is_scalar && *code != '{')
        code = format("(UM_TYPE_OF_FIELD_(%s))(%s)", place, code);
    if (in.reader == FOR_HOST || (in.reader == FOR_SOURCES && in.is_maker))
        write_line_of(in.out, value->word);
    bool has_constants = in.reader == FOR_NVCC && value->constants.count > 0;
    if (has_constants)
        fprintf(in.out, "%*s{ enum { %s };\n", indent(in), "", joined(value->constants, "", 2));
    if (value->is_bit_field)
        fprintf(in.out, "%*s%s = %s;\n", indent(in), "", place, code);
    else
        fprintf(in.out, "%*sUM_SET_DEFAULT_(%s, %s)\n", indent(in), "", place, code);
    if (has_constants) fprintf(in.out, "%*s}\n", indent(in), "");
}

static void write_record(filling in, const record *filled, const char *prefix) {
    for (size_t k = 0; k < filled->fields.count; k++) {
        const field *next = &filled->fields.at[k];
        const record *inner = embedded_record(next->type);
        if (inner && inner->has_defaults)
            write_embedded(in, next->type, format("%s%s", prefix, next->name));
    }
    for (size_t k = 0; k < filled->defaults.count; k++)
        write_value(in, format("%s%s", prefix, filled->defaults.at[k].path),
                    filled->defaults.at[k].value);
}

void write_defaults(FILE *out, const module *of, const record *filled, side reader, bool is_maker) {
    write_record((filling){out, of, reader, is_maker, 0}, filled, "um_object->");
}
