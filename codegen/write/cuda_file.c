/* NAME.um.cu: the KERNELS files, and what launches them. */
#include "base/strings.h"
#include "write/write.h"

/* Here they need no quoting for nvcc, and cannot differ from those that umgen saw. */
static void write_definitions(FILE *out, string_list flags) {
    for (size_t k = 0; k < flags.count; k++) {
        const char *flag = flags.at[k], *macro = flag + 2;
        if (!starts_with(flag, "-D") && !starts_with(flag, "-U")) continue;
        fprintf(out, "#undef %.*s\n", (int)strcspn(macro, "(=\n"), macro);
        if (flag[1] == 'U') continue;
        size_t head = strcspn(macro, "=\n");
        const char *value = macro[head] == '=' ? macro + head + 1 : "1";
        fprintf(out, "#define %.*s %.*s\n\n", (int)head, macro, (int)strcspn(value, "\r\n"), value);
    }
}

/* C keeps a file's static names to itself; here all the files are one. */
static void write_kernel_file(FILE *out, const module *of, size_t number, table *taken) {
    const kernel_file *file = &of->model->source->kernel_files.at[number];
    string_list clashing = {0};
    for (size_t k = 0; k < file->private_names.count; k++) {
        const char *name = file->private_names.at[k];
        table_add(taken, name, file);
        if (table_get(taken, name) != file) LIST_ADD(clashing, name);
    }
    for (size_t k = 0; k < clashing.count; k++)
        fprintf(out, "#define %s um_in_file_%zu_%s\n", clashing.at[k], number + 1, clashing.at[k]);
    write_include(out, of, file->path);
    for (size_t k = 0; k < clashing.count; k++) fprintf(out, "#undef %s\n", clashing.at[k]);
}

/* An address that is not in the table stays as it is, so device addresses can be called too. */
static void write_translations(FILE *out, shared_function_list functions) {
    fprintf(out, "\nstatic __constant__ um_function um_functions_on_host[%zu];\n\n",
            functions.count + 1);
    for (int is_to_host = 0; is_to_host < 2; is_to_host++) {
        fprintf(out, "static __device__ um_any_fn *%s(um_any_fn *um_f) {\n",
                is_to_host ? "UM_ON_HOST_" : "UM_ON_DEVICE_");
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
                "        volatile uint64_t *um_started, uint64_t um_ticket) {\n"
                "    um_impl_each_index(um_n, um_started, um_ticket,\n"
                "        [&](size_t um_i) { ::%s(um_i%s); });\n}\n}\n\n",
                name, type, name, joined(of->names, "um_given.", 0));
    fprintf(out,
            "extern \"C\" int %s(const um_kernel *, const um_grid *um_extent, const void "
            "*um_arguments) {\n"
            "    [[maybe_unused]] const auto *um_given = (const %s *)um_arguments;\n"
            "    return um_impl_start%s(%s, um_extent, %s);\n}\n\n",
            shared_symbol(in, "start", name), type, is_global ? "" : "_indexed", entry_of(of),
            is_global ? format("{%s}", joined(of->names, "&um_given->", 2)) : "um_given");
}

void write_cuda_file(FILE *out, const module *of) {
    const source *from = of->model->source;
    write_opening(out, "the KERNELS files", "um/detail/device.h");
    write_definitions(out, of->options->flags);
    write_header_includes(out, of);
    table *taken = table_new();
    for (size_t k = 0; k < from->kernel_files.count; k++) write_kernel_file(out, of, k, taken);
    write_translations(out, from->callables);

    string_list entries = {0};
    for (size_t k = 0; k < of->model->kernels.count; k++) {
        const kernel *next = &of->model->kernels.at[k];
        if (!next->is_on_device) continue;
        write_kernel(out, of, next);
        LIST_ADD(entries, entry_of(next));
    }
    const char *functions = shared_symbol(of, "all", "functions");
    fprintf(
        out,
        "extern \"C\" const um_function %s[];\n"
        "extern \"C\" int %s(cudaStream_t um_stream) {\n"
        "    return um_impl_prepare({%s},\n        um_functions_on_host, %s, %zu, um_stream);\n}\n",
        functions, shared_symbol(of, "prepare", "device"), joined(entries, "", 2), functions,
        from->callables.count);
}
