/* x.um.h: what ties the calls of <um/um.h> to the types and kernels that x.h has. */
#include "base/limits.h"
#include "base/strings.h"
#include "write/write.h"

#include <inttypes.h>

typedef struct page {
    FILE *out;
    const module *module;
    const header *header;
    record_list roots;
    LIST(named_type) contexts; /* the structs that UM_CONTEXT names, and that are not among those */
} page;

static bool has_record(const header *in, const record *wanted) {
    return wanted->anchor && header_defines(in, wanted->anchor);
}

static const char *id_literal(uint64_t id) {
    return format("UINT64_C(0x%" PRIx64 ")", id);
}

static const char *context_of(const page *in, const record *root) {
    const named_type *context = root->context;
    bool is_known =
        context && (context->is_builtin || header_declares(in->header, context->spelling));
    return is_known ? context->spelling : "void";
}

static void gather(page *in) {
    const model *all = in->module->model;
    table *seen = table_new();
    for (size_t k = 0; k < all->records.count; k++) {
        record *next = all->records.at[k];
        if (!next->is_root || !has_record(in->header, next)) continue;
        LIST_ADD(in->roots, next);
        table_add(seen, id_literal(next->node->id), next);
    }
    for (size_t k = 0; k < all->expressions.count; k++) {
        for (size_t c = 0; c < all->expressions.at[k]->contexts.count; c++) {
            const named_type *next = &all->expressions.at[k]->contexts.at[c];
            if (!next->is_builtin && header_declares(in->header, next->spelling) &&
                table_add(seen, id_literal(next->id), next))
                LIST_ADD(in->contexts, *next);
        }
    }
}

/* The C compiler builds the functions that host code calls, whatever linkage C++ gives them. */
static void write_linkage(const page *in) {
    shared_function_list functions = in->module->model->source->shared_functions;
    const char *lead = "#ifdef __cplusplus\n";
    for (size_t k = 0; k < functions.count; k++) {
        const char *name = functions.at[k].name;
        if (!header_declares(in->header, name)) continue;
        fprintf(in->out, "%sUM_LINK_TO_C_(%s, %s, %s);\n", lead, word_name(functions.at[k].word),
                name, functions.at[k].type);
        lead = "";
    }
    if (!*lead) fputs("#endif\n\n", in->out);
}

static void write_launches(const page *in, const kernel *of) {
    const char *name = of->declaration.name, *symbol = shared_symbol(in->module, "kernel", name);
    const char *parameters = joined(of->parameters, "", 0);
    fprintf(
        in->out,
        "UM_API const um_%skernel %s;\n#ifndef UM_LAUNCHES_%s_\n#define UM_LAUNCHES_%s_\n%s\n"
        "UM_INLINE_ um_status um_impl_launch_shape_%s(um_site um_here, UM_BOOL_ um_is_release,\n"
        "        um_shape um_extent%s) {\n"
        "    const %s um_given = {%s};\n",
        of->is_plain ? "source_" : "", symbol, name, name, of->definition, name, parameters,
        of->arguments->spelling, of->names.count ? joined(of->names, "", 2) : "0");
    if (!of->is_on_device && !of->entry) fprintf(in->out, "    UM_NEED_(%s);\n", name);
    fprintf(
        in->out,
        "    return um_impl_launch%s(um_here, um_is_release, &%s, &um_extent, &um_given);\n}\n\n"
        "UM_LAUNCHER_ um_status um_impl_launch_n_%s(um_site um_here, UM_BOOL_ um_is_release,\n"
        "        size_t um_n%s) {\n"
        "    const um_shape um_extent = {um_n, {0, 0, 0}, {0, 0, 0}, 0, NULL};\n"
        "    return um_impl_launch_shape_%s(um_here, um_is_release, um_extent%s);\n}\n",
        of->is_plain ? "_source" : "", symbol, name, parameters, name, joined(of->names, "", 0));
    fprintf(in->out,
            "#define UM_GIVE_ONLY_THE_KERNELS_NAME_%s(...) ~, ~\n#define UM_LAST_ARGUMENT_OF_%s(",
            name, name);
    for (size_t k = 0; k < of->names.count; k++) fprintf(in->out, "um_%zu, ", k);
    fputs("um_last, ...) ~, #um_last\n#endif\n\n", in->out);
}

/* The compiler must fold a whole object away, so that may not be large. */
static void write_bit_field(FILE *out, const record *of, const field *bits, const char *label) {
    enum { LARGEST_FOLDED = 4096 };
    const size_t first = 8 * bits->offset + bits->first_bit;
    if (!bits->is_volatile && !of->node->has_tail && of->node->size <= LARGEST_FOLDED)
        fprintf(out, "UM_ASSERT_BITS_(%s, %s, %zu, %zu, %s);\n", of->spelling, bits->name, first,
                first + bits->bit_count, label);
}

static void write_layout(const page *in, const record *of) {
    FILE *out = in->out;
    const char *type = of->spelling, *name = of->node->name;
    for (size_t k = 0; k < of->fields.count; k++) {
        const field *next = &of->fields.at[k];
        const char *label = as_literal(format("%s.%s", name, next->name));
        const pointee target = next->target;
        if (target.path && (!target.key || header_defines(in->header, target.key)))
            fprintf(out, "UM_ASSERT_TARGET_(%s, %s%s, %zu, %s);\n", type, next->name, target.path,
                    target.size, label);
        if (next->bit_count)
            write_bit_field(out, of, next, label);
        else if (next->type->has_tail)
            fprintf(out, "UM_ASSERT_OFFSET_(%s, %s, %zu, %s);\n", type, next->name, next->offset,
                    label);
        else
            fprintf(out, "UM_ASSERT_FIELD_(%s, %s, %zu, %zu, %s);\n", type, next->name,
                    next->offset, next->type->size, label);
    }
    fprintf(out, "UM_ASSERT_SIZE_(%s, %zu, %s);\n", type, of->node->size, as_literal(name));
}

static void write_identity(FILE *out, const char *type, uint64_t id) {
    fprintf(out,
            "#if defined(__cplusplus) && !defined(UM_IDENTIFIED_%" PRIX64 "_)\n"
            "#define UM_IDENTIFIED_%" PRIX64 "_\nUM_IDENTIFY_(%s, %s)\n#endif\n",
            id, id, type, id_literal(id));
}

/* Ends the #ifndef in which the first header to describe the type has defined the guard. */
static void write_comparison(FILE *out, const record *of, const char *guard, uint64_t value) {
    fprintf(out, "#elif %s != 0x%" PRIx64 "u\n#error %s\n#endif\n", guard, value,
            as_literal(format("um: two different descriptions of %s, or of a type that it reaches: "
                              "give every um_generate the same words for it",
                              of->node->name)));
}

/* The details have a guard of their own, since a header from um 0.1 has only the signature. */
static void write_root(const page *in, const record *of) {
    FILE *out = in->out;
    const char *symbol = record_symbol(in->module, "type", of);
    const char *guard = format("UM_DESCRIBED_%" PRIX64 "_", of->node->id);
    fprintf(out, "UM_API const um_type %s;\n", symbol);
    write_identity(out, of->spelling, of->node->id);
    fprintf(out,
            "#ifndef %s\n#define %s 0x%" PRIx64 "u\n#ifdef __cplusplus\n"
            "UM_DESCRIBE_(%s, %s, %s, %s)\n",
            guard, guard, of->signature, of->spelling, symbol, context_of(in, of),
            of->suits_kernels ? "true" : "false");
    if (of->has_defaults && of->suits_kernels) {
        fputs("#ifdef __CUDACC__\n"
              "    template <class um_T> static __device__ void set_defaults(um_T *um_object) {\n",
              out);
        write_defaults(out, in->module, of, FOR_NVCC, false);
        fputs("    }\n#endif\n", out);
    }
    fputs("UM_END_DESCRIPTION_\n#endif\n", out);
    write_comparison(out, of, guard, of->signature);
    const char *finer = format("%sIN_DETAIL_", guard);
    fprintf(out, "#if %s != 0x%" PRIx64 "u\n#elif !defined(%s)\n#define %s 0x%" PRIx64 "u\n", guard,
            of->signature, finer, finer, of->details);
    write_comparison(out, of, finer, of->details);
    fputc('\n', out);
}

/* What um_new and um_construct call in the SOURCES, as they are compiled for the GPU. Each maker
 * has a type of its own, by which umgen tells which one a _Generic picks. */
static void write_constructors(const page *in) {
    fputs("#ifdef UM_SOURCES_\n", in->out);
    for (size_t k = 0; k < in->roots.count; k++)
        fprintf(in->out, "static inline void %s_in_kernel(void *um_address);\n",
                record_symbol(in->module, "type", in->roots.at[k]));
    for (size_t k = 0; k < in->roots.count; k++) {
        const record *next = in->roots.at[k];
        const char *symbol = record_symbol(in->module, "type", next);
        fprintf(in->out, "#ifndef %s_IN_KERNEL_\n#define %s_IN_KERNEL_\n", symbol, symbol);
        fprintf(
            in->out,
            "#define %s_flags %u\num_make_fn %s;\n"
            "static inline void *%s_make(um_maker *um_by, um_made_as um_as, int um_step,\n"
            "        %s *um_at, size_t um_n) { return %s(um_by, um_as, um_step, um_at, um_n); }\n",
            symbol, maker_flags(next->node), maker_symbol(next), symbol, next->spelling,
            maker_symbol(next));
        fprintf(in->out, "static inline void %s_in_kernel(void *um_address) {\n", symbol);
        if (next->node->flags & (UM_HAS_ALLOC | UM_HAS_INIT | UM_HAS_FINI)) {
            fputs("    um_impl_needs_host();\n", in->out);
        } else if (next->has_defaults) {
            fprintf(in->out, "    %s *const um_object = um_address;\n    if (!um_object) return;\n",
                    next->spelling);
            write_defaults(in->out, in->module, next, FOR_SOURCES, false);
        }
        fputs("}\n#endif\n", in->out);
    }
    fputs("#endif\n\n", in->out);
}

/* A compiler compares all associations of a _Generic with each other, and limits their nesting. */
static void write_look_up(const page *in, const char *name) {
    size_t count = in->roots.count, group = count / 64 + 64, groups = 0;
    fprintf(in->out, "#define %s(um_p, um_pick, um_rest) \\\n", name);
    for (size_t k = 0; k < count; k++) {
        const record *next = in->roots.at[k];
        if (k % group == 0)
            fprintf(in->out, "    %s_Generic(um_p, \\\n", groups++ ? "default: " : "");
        fprintf(in->out, "    UM_KEY_(%s): um_pick(%s, %s, %s), \\\n", next->spelling,
                record_symbol(in->module, "type", next), id_literal(next->node->id),
                context_of(in, next));
    }
    if (groups == 0) fputs("    _Generic(um_p, \\\n", in->out);
    for (size_t k = 0; k < in->contexts.count; k++)
        fprintf(in->out, "    um_pick##ONLY_ID_(%s, %s) \\\n", in->contexts.at[k].spelling,
                id_literal(in->contexts.at[k].id));
    fputs("    default: um_rest)", in->out);
    for (; groups > 1; groups--) fputc(')', in->out);
    fputs("\n\n", in->out);
}

static void write_slot(const page *in, const char *name) {
    fputs("#ifndef __cplusplus\n", in->out);
    for (size_t k = 0; k < in->roots.count; k++) {
        const char *symbol = record_symbol(in->module, "type", in->roots.at[k]);
        fprintf(in->out,
                "#ifndef %s_ADDRESS_\n#define %s_ADDRESS_ ~, %s_address()\n"
                "UM_INLINE_ const um_type *%s_address(void) { return &%s; }\n#endif\n",
                symbol, symbol, symbol, symbol, symbol);
    }
    write_look_up(in, name);
    for (unsigned k = 0; k < HEADER_SLOTS; k++)
        fprintf(in->out, "#%s !defined(UM_SLOT_%02o_)\n#define UM_SLOT_%02o_ ~, %s\n",
                k ? "elif" : "if", k, k, name);
    fprintf(in->out,
            "#elif !defined(UM_TABLES_FILE_)\n#error \"um: a C file can include at most %d "
            "generated headers\"\n"
            "#endif\n#endif\n\n",
            HEADER_SLOTS);
}

static void write_descriptions(page *in, const char *slot) {
    const model *all = in->module->model;
    write_linkage(in);
    for (size_t k = 0; k < all->kernels.count; k++)
        if (header_declares(in->header, all->kernels.at[k].declaration.name))
            write_launches(in, &all->kernels.at[k]);

    gather(in);
    for (size_t k = 0; k < in->roots.count; k++) write_root(in, in->roots.at[k]);
    write_constructors(in);
    for (size_t k = 0; k < in->contexts.count; k++)
        write_identity(in->out, in->contexts.at[k].spelling, in->contexts.at[k].id);
    for (size_t k = 0; k < all->records.count; k++)
        if (has_record(in->header, all->records.at[k])) write_layout(in, all->records.at[k]);
    fputc('\n', in->out);
    if (in->roots.count + in->contexts.count > 0) write_slot(in, slot);
}

/* Each C file that includes the header defines them. Clang heeds the pragma only before that, and
 * only its warning of a shadow can tell that it comes too late. It is no error, since one such
 * file in a program links. */
static void write_weak_constants(FILE *out, const module *of, const header *from) {
    const string_list constants = of->model->source->shared_constants;
    for (size_t k = 0; k < constants.count; k++) {
        const char *name = constants.at[k];
        if (!header_declares(from, name)) continue;
        fprintf(
            out,
            "#if !defined(__cplusplus) && !defined(UM_GENERATING_) && !defined(UM_WEAK_%s_)\n"
            "#define UM_WEAK_%s_\n#pragma weak %s\n"
            "#if defined(__clang__) && !defined(UM_SOURCES_)\n#pragma clang diagnostic push\n"
            "#pragma clang diagnostic warning \"-Wshadow\"\n"
            "static inline __attribute__((unused)) void "
            "um_impl_precede_%s(__attribute__((unused))\n"
            "int %s /* um: include this file before the UM_CONSTANT's header, or make it static; "
            "else Clang defines it twice */\n"
            ") {}\n#pragma clang diagnostic pop\n#endif\n#endif\n",
            name, name, name, name, name);
    }
}

void write_header(FILE *out, const module *of, const header *from) {
    const char *stem = header_stem(of->options, from->path);
    const char *name = format("%s_%08" PRIx32, as_identifier(stem), (uint32_t)hash_of(stem));
    const char *guard = shared_symbol(of, "has", name);
    write_opening(out, path_base(from->path), "um/um.h");
    fprintf(out, "#ifndef %s\n#define %s\n\n", guard, guard);
    fputs(stdbool_text(of), out);
    write_weak_constants(out, of, from);
    write_own_include(out, of, from->path);
    fputs("\n#ifndef UM_GENERATING_\n#include <um/detail/generated.h>\nUM_BEGIN_GENERATED_\n\n",
          out);

    write_macros_hidden(out, of);
    write_descriptions(&(page){out, of, from, {0}, {0}}, shared_symbol(of, "types", name));
    write_macros_restored(out, of);
    fputs("UM_END_GENERATED_\n#endif\n#endif\n", out);
}
