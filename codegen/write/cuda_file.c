/* NAME.um.cu: the KERNELS files, and what launches them. */
#include "base/strings.h"
#include "write/write.h"

static const char *macro_of(const char *flag) {
    const bool is_macro = starts_with(flag, "-D") || starts_with(flag, "-U");
    return is_macro ? substring(flag + 2, strcspn(flag + 2, "(=\n")) : NULL;
}

/* The C compiler's, unless nvcc is given its own. Here they need no quoting for nvcc. The last flag
 * for a macro counts. */
static void write_definitions(FILE *out, string_list flags) {
    table *seen = table_new();
    for (size_t k = flags.count; k-- > 0;) {
        const char *flag = flags.at[k], *name = macro_of(flag), *macro = flag + 2;
        if (!name || !table_add(seen, name, name)) continue;
        const size_t head = strcspn(macro, "=\n");
        const char *value = macro[head] == '=' ? macro + head + 1 : "1";
        if (flag[1] == 'U')
            fprintf(out, "#undef %s\n", name);
        else
            fprintf(out, "#ifndef %s\n#define %.*s %.*s\n\n#endif\n", name, (int)head, macro,
                    (int)strcspn(value, "\r\n"), value);
    }
}

/* With separable compilation, a device variable has an empty twin on the host under its own name,
 * which would clash with the C compiler's variable, or stand in for it. */
static void write_twin_names(FILE *out, const module *of, string_list constants) {
    for (size_t k = 0; k < constants.count; k++)
        fprintf(out, "#ifdef __CUDACC_RDC__\n#pragma redefine_extname %s %s\n#endif\n",
                constants.at[k], shared_symbol(of, "twin", constants.at[k]));
}

/* The headers must lay their structs out as they do for the C compiler. */
static string_list openmp_definitions(const options *given) {
    string_list found = {0};
    for (size_t k = 0; k < given->implied.count; k++)
        if (starts_with(given->implied.at[k], "-D_OPENMP=")) LIST_ADD(found, given->implied.at[k]);
    return found;
}

/* nvcc turns arithmetic on C's complex numbers into calls of these functions, which it lacks, and
 * then drops the rest of the kernel. Here they call one that nobody defines, so the build fails by
 * its name. Where nvcc keeps code that no kernel need run, it is defined, and faults. */
static void write_complex_refusals(FILE *out, const source *from) {
    static const char name[] = "um_nvcc_drops_complex_arithmetic_so_list_the_file_under_SOURCES";
    fprintf(out,
            "#ifdef __CUDA_ARCH__\nextern \"C\" __device__ void %s();\n#if %s\n"
            "extern \"C\" __attribute__((nv_weak)) __device__ void %s() {\n"
            "    printf(\"um: nvcc drops arithmetic on C's complex numbers; use SOURCES\\n\");\n"
            "    __trap();\n}\n#endif\n"
            "#define UM_LACKING_(T, name, ...) extern \"C\" __attribute__((nv_weak)) \\\n"
            "    __device__ T __c99_##name(__VA_ARGS__) { \\\n"
            "    %s(); T um_none = {0}; return um_none; }\n",
            name, from->has_idle_complex ? "1" : "defined(__CUDACC_DEBUG__)", name, name);
    const string_list binary = STRINGS("add", "subtract", "multiply", "divide", "eq", "ne");
    for (int is_float = 0; is_float < 2; is_float++) {
        const char *real = is_float ? "float" : "double", *other = is_float ? "double" : "float";
        const char *type = format("%s _Complex", real);
        for (size_t k = 0; k < binary.count; k++)
            fprintf(out, "UM_LACKING_(%s, complex_%s_%s, %s, %s)\n",
                    is_listed(binary.at[k], " eq ne ") ? "int" : type, real, binary.at[k], type,
                    type);
        fprintf(out, "UM_LACKING_(%s, complex_%s_negate, %s)\n", type, real, type);
        fprintf(out, "UM_LACKING_(%s, complex_%s_conj, %s)\n", type, real, type);
        fprintf(out, "UM_LACKING_(%s, %s_to_c%s, %s)\n", type, real, real, real);
        fprintf(out, "UM_LACKING_(%s, c%s_to_%s, %s)\n", real, real, real, type);
        fprintf(out, "UM_LACKING_(%s, c%s_to_c%s, %s _Complex)\n", type, other, real, other);
    }
    fputs("#endif\n", out);
}

/* <um/detail/kernel.h> leaves it undefined, which would refuse a function that only the host runs.
 */
static void write_fault_for_makers(FILE *out) {
    fputs("#if defined(__CUDA_ARCH__) && !defined(UM_MAKES_OBJECTS_)\n"
          "extern \"C\" __attribute__((nv_weak)) __device__ void *\n"
          "um_new_and_um_delete_need_a_UM_KERNEL_that_is_in_no_cu_file() {\n"
          "    printf(\"um: um_new and um_delete need a UM_KERNEL that is in no .cu file, \"\n"
          "           \"and a build for compute 7.0 or later\\n\");\n"
          "    __trap();\n    return NULL;\n}\n#endif\n",
          out);
}

/* Below compute 7.0, the calls that only the host may come to must not stop the build. */
static void write_wish_for_makers(FILE *out, const source *from) {
    fputs(
        from->has_sure_maker
            ? "#define UM_HAS_MAKERS_\n"
            : "#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700\n#define UM_HAS_MAKERS_\n#else\n"
              "#pragma message(\"um: below compute 7.0, a kernel that comes to um_new or um_delete "
              "\" \\\n"
              "                \"faults; if one does, raise CUDA_ARCHITECTURES\")\n#endif\n",
        out);
}

/* For <um/detail/device_math.h>. In a word, any function may be such a one. */
static void write_wishes_for_mathematics(FILE *out, const model *of) {
    string_list names = {0};
    LIST_ADD_ALL(names, of->source->converting);
    for (size_t e = 0; e < of->expressions.count; e++) {
        const string_list pieces = pieces_of(of->expressions.at[e]->text);
        for (size_t k = 0; k < pieces.count; k++)
            if (table_get(of->source->functions, pieces.at[k])) LIST_ADD(names, pieces.at[k]);
    }
    table *seen = table_new();
    for (size_t k = 0; k < names.count; k++)
        if (table_add(seen, names.at[k], seen))
            fprintf(out, "#define UM_CONVERTS_%s_ ~, UM_YES_\n", names.at[k]);
}

/* C keeps a file's static names and macros to itself; here all the files are one. */
static void write_kernel_file(FILE *out, const module *of, size_t number, table *taken) {
    const kernel_file *file = &of->model->source->kernel_files.at[number];
    string_list clashing = {0};
    for (size_t k = 0; k < file->private_names.count; k++) {
        const char *name = file->private_names.at[k];
        table_add(taken, name, file);
        if (table_get(taken, name) != file || table_get(of->model->source->defined_in_cxx, name))
            LIST_ADD(clashing, name);
    }
    for (size_t k = 0; k < clashing.count; k++)
        fprintf(out, "#define %s um_in_file_%zu_%s\n", clashing.at[k], number + 1, clashing.at[k]);
    for (size_t k = 0; k < file->macros.count; k++)
        fprintf(out, "#pragma push_macro(\"%s\")\n", file->macros.at[k]);
    write_include(out, of, file->path);
    for (size_t k = 0; k < file->macros.count; k++)
        fprintf(out, "#pragma pop_macro(\"%s\")\n", file->macros.at[k]);
    for (size_t k = 0; k < clashing.count; k++) fprintf(out, "#undef %s\n", clashing.at[k]);
}

/* An address that is not in the table stays as it is, so device addresses can be called too. */
static void write_translations(FILE *out, shared_function_list functions) {
    fprintf(out, "\nstatic __constant__ um_function um_functions_on_host[%zu];\n\n",
            functions.count + 1);
    for (int is_to_host = 0; is_to_host < 2; is_to_host++) {
        fprintf(out, "static __device__ um_any_fn *%s(um_any_fn *um_f) {\n",
                is_to_host ? "UM_HOST_TWIN_" : "UM_DEVICE_TWIN_");
        for (size_t k = 0; k < functions.count; k++) {
            const char *sides[] = {format("um_impl_address(um_functions_on_host[%zu])", k),
                                   format("(um_any_fn *)(__typeof__(%s) *)%s", functions.at[k].type,
                                          functions.at[k].name)};
            fprintf(out, "    if (um_f == %s) return %s;\n", sides[is_to_host], sides[!is_to_host]);
        }
        fputs("    return um_f;\n}\n\n", out);
    }
}

static const char *entry_of(const kernel *of) {
    return format("(const void *)%s%s",
                  of->declaration.is_global ? "" : "um_impl::", of->declaration.name);
}

static void write_kernel(FILE *out, const module *in, const kernel *of) {
    const char *name = of->declaration.name, *type = of->arguments->spelling;
    bool is_global = of->declaration.is_global;
    if (!is_global)
        fprintf(out,
                "namespace um_impl {\n"
                "static __global__ void %s(const %s um_given, size_t um_n,\n"
                "        volatile uint64_t *um_started, uint64_t um_ticket%s) {\n%s"
                "    um_impl_each_index(um_n, um_started, um_ticket,\n"
                "        [&](size_t um_i) { ::%s(um_i%s); });\n}\n}\n\n",
                name, type, kernel_is_maker(of) ? ", um_guest um_visitor" : "",
                kernel_is_maker(of) ? "    UM_CHECK_IN_(um_visitor);\n" : "", name,
                joined(of->names, "um_given.", 0));
    fprintf(out,
            "extern \"C\" int %s(const um_kernel *, const um_grid *um_extent, const void "
            "*um_arguments) {\n"
            "    [[maybe_unused]] const auto *um_given = (const %s *)um_arguments;\n"
            "    return um_impl_start%s(%s, um_extent, %s);\n}\n\n",
            shared_symbol(in, "start", name), type, is_global ? "" : "_indexed", entry_of(of),
            is_global ? format("{%s}", joined(of->names, "&um_given->", 2)) : "um_given");
}

bool has_nvcc_code(const module *of) {
    bool has_any = of->model->source->kernel_files.count > 0;
    for (size_t k = 0; k < of->model->kernels.count; k++)
        has_any |= of->model->kernels.at[k].is_on_device;
    return has_any && of->options->wants_cuda;
}

void write_cuda_file(FILE *out, const module *of) {
    const source *from = of->model->source;
    if (!has_nvcc_code(of)) {
        fputs("/* Generated by umgen, which found nothing for nvcc to compile. */\n", out);
        return;
    }
    if (has_makers(of, true)) write_wish_for_makers(out, from);
    write_wishes_for_mathematics(out, of->model);
    write_opening(out, "the KERNELS files", "um/detail/device.h");
    write_complex_refusals(out, from);
    if (from->has_idle_maker || has_makers(of, true)) write_fault_for_makers(out);
    write_definitions(out, of->options->flags);
    write_definitions(out, openmp_definitions(of->options));
    write_twin_names(out, of, from->shared_constants);
    write_twin_names(out, of, from->own_constants);
    write_header_includes(out, of);
    if (has_openmp(of->options->code_flags)) fputs("#undef _OPENMP\n", out);
    if (has_makers(of, true)) {
        fputs("#ifdef UM_MAKES_OBJECTS_\n", out);
        write_macros_hidden(out, of);
        write_makers(out, of, FOR_NVCC);
        write_macros_restored(out, of);
        fputs("#endif\n", out);
    }
    table *taken = table_new();
    for (size_t k = 0; k < from->kernel_files.count; k++) write_kernel_file(out, of, k, taken);
    write_macros_hidden(out, of);
    write_translations(out, from->callables);

    string_list entries = {0};
    for (size_t k = 0; k < of->model->kernels.count; k++) {
        const kernel *next = &of->model->kernels.at[k];
        if (!next->is_on_device) continue;
        write_kernel(out, of, next);
        LIST_ADD(entries, entry_of(next));
    }
    const char *functions = shared_symbol(of, "all", "functions");
    fprintf(out,
            "extern \"C\" const um_function %s[];\n"
            "__attribute__((constructor(200))) static void um_on_load() {\n"
            "    um_impl_add_table(um_functions_on_host, %s, %zu);\n}\n"
            "extern \"C\" int %s(cudaStream_t um_stream) {\n"
            "    return um_impl_prepare({%s}, %s, um_stream);\n}\n",
            functions, functions, from->callables.count, shared_symbol(of, "prepare", "device"),
            joined(entries, "", 2),
            has_makers(of, true) && makers_recurse(of) ? "UM_RECURSION_BYTES_" : "0");
}
