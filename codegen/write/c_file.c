/* NAME.um.c: the tables, the kernels' loops for the CPU, and a function for each expression. */
#include "base/strings.h"
#include "write/write.h"

static const char *by_nvcc(const module *of, const char *kind, const char *name) {
    return has_nvcc_code(of) ? shared_symbol(of, kind, name) : "NULL";
}

static void write_functions(FILE *out, const module *of) {
    const source *from = of->model->source;
    for (size_t k = 0; k < from->callables.count; k++)
        if (!table_get(from->functions, from->callables.at[k].name))
            fprintf(out, "extern um_any_fn um_undeclared_%s __asm__(%s);\n",
                    from->callables.at[k].name, as_literal(from->callables.at[k].name));
    const char *table = shared_symbol(of, "all", "functions");
    fprintf(out, "extern const um_function %s[];\nconst um_function %s[] = {\n", table, table);
    for (size_t k = 0; k < from->callables.count; k++) {
        const char *name = from->callables.at[k].name;
        fprintf(out, "    {%s, (um_any_fn *)%s%s},\n", as_literal(name),
                table_get(from->functions, name) ? "" : "um_undeclared_", name);
    }
    fputs("    {NULL, NULL},\n};\n\n", out);
}

static void write_module(FILE *out, const module *of) {
    write_functions(out, of);
    fprintf(out, "extern const um_recipe %s[];\n\n", shared_symbol(of, "all", "recipes"));
    const char *prepare = by_nvcc(of, "prepare", "device");
    const bool has_sources = of->model->source->program;
    if (has_sources) write_source_module(out, of);
    if (has_nvcc_code(of)) fprintf(out, "int %s(struct CUstream_st *um_stream);\n", prepare);
    fprintf(out,
            "static um_module um_this_module = {%s, %zu, UM_PREPARE_(%s), NULL};\n\n"
            "/* Before the program's own constructors, and after its destructors. */\n"
            "__attribute__((constructor(200))) static void um_on_load(void) {\n"
            "    um_impl_add_types(&um_these_types);\n"
            "    um_impl_add_module(&um_this_module);\n%s}\n\n"
            "__attribute__((destructor(200))) static void um_on_unload(void) {\n"
            "    um_impl_remove_types(&um_these_types);\n"
            "    um_impl_remove_module(&um_this_module);\n%s}\n\n",
            shared_symbol(of, "all", "functions"), of->model->source->callables.count, prepare,
            has_sources ? "    um_impl_add_sources(&um_sources);\n" : "",
            has_sources ? "    um_impl_remove_module((um_module *)&um_sources);\n" : "");
}

static void write_loop(FILE *out, const kernel *of) {
    const char *name = of->declaration.name, *type = of->arguments->spelling;
    if (!of->is_on_device && !of->entry)
        fprintf(out,
                "/* No file that umgen read defines it, so only a launch asks for it. */\n"
                "#pragma weak %s\n",
                name);
    fprintf(out,
            "static void um_run_%s(const void *um_arguments, size_t um_i, size_t um_end) {\n"
            "    const %s um_given = *(const %s *)um_arguments;\n"
            "    (void)um_given;\n"
            "    for (; um_i < um_end; um_i++) %s(um_i%s);\n}\n",
            name, type, type, name, joined(of->names, "um_given.", 0));
}

static void write_kernel(FILE *out, const module *in, const kernel *of) {
    const char *name = of->declaration.name;
    const char *start = of->is_on_device ? by_nvcc(in, "start", name) : "NULL";
    const char *recipes = kernel_is_maker(of) ? shared_symbol(in, "all", "recipes") : "NULL";
    if (!of->declaration.is_global) write_loop(out, of);
    if (of->is_plain) {
        write_source_kernel(out, in, of, recipes);
        return;
    }
    if (!equal(start, "NULL")) fprintf(out, "um_start_fn %s;\n", start);
    fprintf(out,
            "const um_kernel %s = {\n    %s, &%s, %s, UM_START_(%s), &um_this_module, %s};\n\n",
            shared_symbol(in, "kernel", name), as_literal(name), of->arguments->node->symbol,
            of->declaration.is_global ? "NULL" : format("um_run_%s", name), start, recipes);
}

/* umgen reads Clang's versions of some headers, whose macros may expand to what only Clang has.
 * Only the compiler of this file knows whether it is Clang. */
static void write_need_for_clang(FILE *out, const expression *of) {
    static const char *const cures[][3] = {
        {"__tg_", "a macro of <tgmath.h>", "name the function itself, as in (ceil)(x) or ceilf(x)"},
        {"__c11_", "a macro of <stdatomic.h> other than atomic_load", "move it into a function"},
        {"__builtin_flt_rounds", "FLT_ROUNDS", "move it into a function"}};
    const string_list pieces = pieces_of(of->text);
    for (size_t c = 0; c < sizeof cures / sizeof *cures; c++) {
        size_t k = 0;
        while (k < pieces.count && !starts_with(pieces.at[k], cures[c][0])) k++;
        if (k == pieces.count) continue;
        fputs("#ifndef __clang__\n", out);
        write_line_of(out, of->word);
        fprintf(out, "#error %s\n#endif\n",
                as_literal(format("um: %s: %s uses %s, which only Clang can compile there; %s",
                                  of->label, word_name(of->word->kind), cures[c][1], cures[c][2])));
    }
}

void write_c_file(FILE *out, const module *of) {
    const model *all = of->model;
    string_list names = {0};
    for (size_t k = 0; k < of->options->headers.count; k++)
        LIST_ADD(names, path_base(of->options->headers.at[k]));
    write_opening(out, joined(names, "", 2), "um/detail/tables.h");
    fputs("/* ---- Types. They come before the headers, whose macros could have any name. ---- "
          "*/\n\n",
          out);
    write_descriptors(out, of);

    write_header_includes(out, of);
    write_macros_hidden(out, of);
    fputs("\n/* ---- Kernels ---- */\n\n", out);
    write_module(out, of);
    for (size_t k = 0; k < all->kernels.count; k++) write_kernel(out, of, &all->kernels.at[k]);

    fputs("/* ---- The words' arguments ---- */\n\n", out);
    for (size_t k = 0; k < all->expressions.count; k++)
        write_need_for_clang(out, all->expressions.at[k]);
    for (size_t k = 0; k < all->expressions.count; k++)
        if (all->expressions.at[k]->symbol)
            write_expression(out, all->expressions.at[k], "UM_LENIENT_ static",
                             all->expressions.at[k]->symbol, FOR_HOST);
    for (size_t k = 0; k < all->records.count; k++) {
        const record *next = all->records.at[k];
        if (!next->has_defaults || !next->node->symbol) continue;
        fprintf(out,
                "static void %s(void *um_address) {\n    %s *const um_object = um_address;\n"
                "    (void)um_object;\n",
                record_symbol(of, "defaults", next), next->spelling);
        write_defaults(out, of, next, FOR_HOST, false);
        fputs("}\n\n", out);
    }
    if (!has_makers(of, true) && !has_makers(of, false)) return;
    fputs("/* ---- What kernels construct with ---- */\n\n", out);
    write_makers(out, of, FOR_HOST);
}
