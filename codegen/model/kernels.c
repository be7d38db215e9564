/* Describes a kernel's parameters, as the fields of a struct. */
#include "base/strings.h"
#include "model/describe.h"

static const char *flaw_of_signature(kernel_declaration declared) {
    CXType type = clang_getCanonicalType(clang_getCursorType(declared.cursor));
    if (clang_getResultType(type).kind != CXType_Void)
        return "must return void; pass a pointer for its result";
    if (type.kind != CXType_FunctionProto || clang_isFunctionTypeVariadic(type))
        return "needs a fixed list of parameters";
    if (!declared.is_global && clang_getArgType(type, 0).kind != CXType_ULong)
        return "must take its index first, as in: UM_KERNEL void k(size_t i, ...)";
    return NULL;
}

/* Arrays and functions are passed as pointers. */
static CXType passed_type(CXCursor function, unsigned number) {
    CXType type = clang_getCursorType(clang_Cursor_getArgument(function, number));
    category what = type_category(type);
    if (what != CATEGORY_ARRAY && what != CATEGORY_FUNCTION) return type;
    return clang_getArgType(clang_getCanonicalType(clang_getCursorType(function)), number);
}

static char *declarator(CXType type, const char *name) {
    const char *spelling = type_spelling(type);
    if (strpbrk(spelling, "([")) return format("__typeof__(%s) %s", spelling, name);
    return format("%s%s%s", spelling, ends_with(spelling, "*") ? "" : " ", name);
}

static void add_parameter(model *into, kernel *to, const scope *names, unsigned number) {
    CXCursor parameter = clang_Cursor_getArgument(to->declaration.cursor, number);
    CXType type = passed_type(to->declaration.cursor, number);
    const char *name = to->names.at[to->arguments->fields.count];
    site at = {into,
               format("%s(%s)", to->declaration.name, name),
               cursor_location(parameter),
               format("((%s *)0)->%s", names->self, name),
               to->declaration.name,
               .cases = NEW(size_t),
               .is_parameter = true};
    field made = {.name = name};
    if (!type_is_complete(type) || strstr(declarator(type, name), "{...}")) {
        report_error(at.where, "%s: the type %s must be defined, and have a name", at.label,
                     type_name(type));
        made.type = node_new(at, UM_KIND_DATA, type);
    } else {
        made.type = describe_value(at, type, words_bind(words_on(parameter), names, 0));
        made.target = pointee_of(type, words_on(parameter));
    }
    if (made.type->has_tail)
        report_error(at.where, "%s ends in a trailing array, which a copy loses; pass a pointer",
                     at.label);
    node *whole = to->arguments->node, *layout = node_new(at, UM_KIND_DATA, type);
    made.offset = rounded_up(whole->size, layout->align);
    whole->size = made.offset + layout->size;
    if (layout->align > whole->align) whole->align = layout->align;
    LIST_ADD(to->arguments->fields, made);
}

static bool has_variable_size(CXType type) {
    type = clang_getCanonicalType(type);
    category what = type_category(type);
    return type.kind == CXType_VariableArray ||
           ((what == CATEGORY_POINTER || what == CATEGORY_ARRAY) &&
            has_variable_size(type_inner(type)));
}

/* Declares the parameters, and tells whether each can be a field. */
static bool name_parameters(kernel *of, scope *names, unsigned first, unsigned count) {
    draft *text = draft_begin();
    bool can_be_fields = true;
    fprintf(text->stream, "%s {\n", names->self);
    for (unsigned k = first; k < count; k++) {
        CXCursor parameter = clang_Cursor_getArgument(of->declaration.cursor, k);
        CXType type = passed_type(of->declaration.cursor, k);
        const char *name = cursor_name(parameter);
        if (!*name) name = format("parameter_%u", k + 1);
        if (has_variable_size(type)) {
            report_error(cursor_location(parameter),
                         "%s(%s): CUDA has no arrays of variable size; "
                         "pass a plain pointer, with UM_LEN",
                         of->declaration.name, name);
            can_be_fields = false;
        }
        scope_add(names, name, (member){.path = name, .type = type});
        LIST_ADD(of->names, name);
        LIST_ADD(of->parameters, declarator(type, name));
        fprintf(text->stream, "    %s;\n", declarator(type, name));
    }
    fputs(first == count ? "    char um_nothing;\n};\n" : "};\n", text->stream);
    of->definition = draft_finish(text);
    return can_be_fields;
}

static void add_kernel(model *into, kernel_declaration declared) {
    const char *flaw = flaw_of_signature(declared);
    if (flaw) {
        report_error(cursor_location(declared.cursor), "the kernel %s %s", declared.name, flaw);
        return;
    }
    unsigned first = !declared.is_global;
    unsigned count = (unsigned)clang_Cursor_getNumArguments(declared.cursor);
    scope *names = scope_new(format("struct um_impl_arguments_%s", declared.name), NULL);
    names->is_kernel = true;
    kernel made = {.declaration = declared};
    const source *from = into->source;
    const bool has_sources = from->parser->options->sources.count > 0;
    const bool is_for_nvcc = from->kernel_files.count > 0 || !has_sources;
    made.is_on_device =
        declared.is_global || (is_for_nvcc && table_get(from->on_device, declared.name));
    made.is_plain = has_sources && !made.is_on_device;
    if (!name_parameters(&made, names, first, count)) return;

    made.arguments = record_new(into, declared.name, names->self, declared.name);
    made.arguments->is_built = true;
    node *whole = made.arguments->node;
    whole->align = 1;
    for (unsigned k = first; k < count; k++) add_parameter(into, &made, names, k);
    whole->size = whole->head = rounded_up(whole->size + (first == count), whole->align);
    made.launched = made.arguments;
    for (size_t k = 0; from->program && k < from->program->entries.count; k++) {
        if (!equal(from->program->entries.at[k].name, declared.name)) continue;
        made.entry = k + 1;
        describe_hidden(into, &made, &from->program->entries.at[k]);
    }
    if (declared.is_global && table_get(from->makers, declared.name))
        report_error(cursor_location(declared.cursor),
                     "the kernel %s makes or deletes objects, which a UM_GLOBAL cannot; make it a "
                     "UM_KERNEL",
                     declared.name);
    if (table_get(from->makers, declared.name)) made.launched->node->flags |= UM_IS_MAKER;
    LIST_ADD(into->kernels, made);
}

void describe_kernels(model *into) {
    for (size_t k = 0; k < into->source->kernels.count; k++)
        if (source_owns_kernel(into->source, into->source->kernels.at[k]))
            add_kernel(into, into->source->kernels.at[k]);
}
