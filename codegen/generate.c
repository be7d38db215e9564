#include "generate.h"

#include "base/strings.h"
#include "write/write.h"

static char *output_path(const options *given, const char *name) {
    return equal(given->directory, ".") ? format("%s", name)
                                        : format("%s/%s", given->directory, name);
}

static char *module_path(const options *given, const char *extension) {
    return output_path(given, format("%s.um.%s", given->name, extension));
}

static file module_file(const module *of, const char *extension,
                        void (*write)(FILE *, const module *)) {
    draft *text = draft_begin();
    write(text->stream, of);
    return (file){module_path(of->options, extension), draft_finish(text), 0};
}

static file_list header_files(const module *of) {
    const source *from = of->model->source;
    file_list files = {0};
    for (size_t k = 0; k < from->headers.count; k++) {
        draft *text = draft_begin();
        write_header(text->stream, of, &from->headers.at[k]);
        const char *path = from->headers.at[k].path, *origin = origin_name(of, path);
        LIST_ADD(files, (file){output_path(of->options, generated_header_name(of->options, path)),
                               draft_finish(text), 0});
        if (!origin) continue;
        text = draft_begin();
        write_origin(text->stream, of, path);
        LIST_ADD(files, (file){output_path(of->options, origin), draft_finish(text), 0});
    }
    return files;
}

/* NULL, with errors reported, unless every file is C. */
static program *read_program(const module *of) {
    const source *from = of->model->source;
    module unwritten = *of;
    unwritten.directory = NULL;
    file_list generated = header_files(&unwritten);
    LIST_ADD(generated, module_file(of, "loops.c", write_loops));
    const size_t lead = strlen(output_path(of->options, ""));
    for (size_t k = 0; k < generated.count; k++)
        generated.at[k].path = format("%s/%s", of->directory, generated.at[k].path + lead);
    const source_file loops = {
        generated.at[generated.count - 1].path, {0}, of->options->code_flags};
    table_add(from->parser->files_seen, loops.path, loops.path);

    program *read = program_new(of->model->signatures);
    for (size_t k = 0; k <= of->options->sources.count; k++) {
        const unit next =
            unit_read(from->parser, k ? &of->options->sources.at[k - 1] : &loops, generated);
        if (k) LIST_ADD(from->parser->files_read, next.path);
        if (next.parsed) program_add(read, next);
    }
    return report_has_errors() ? NULL : read;
}

static void settle_entries(const module *of, program *read) {
    for (size_t k = 0; k < of->model->kernels.count; k++) {
        const kernel *next = &of->model->kernels.at[k];
        symbol *defined = program_function(read, next->declaration.name);
        if (next->is_plain && defined)
            LIST_ADD(read->entries, (entry){next->declaration.name, defined, {0}, false});
    }
    program_settle(read);
}

/* The SOURCES need the generated files, which need a model. That is built again once they have told
 * which kernels of included headers they define, and which kernels make blocks. */
static program *read_settled(module *of, source *from) {
    program *read = read_program(of);
    if (!read) return NULL;
    if (!source_adopt_kernels(from, read)) {
        settle_entries(of, read);
        if (report_has_errors() || !source_note_makers(from, read)) return read;
    }
    of->model = model_build(from);
    return report_has_errors() ? NULL : read_settled(of, from);
}

/* The last model also knows which globals the kernels read. */
static void add_sources(module *of, source *from, file_list *files) {
    if (of->options->is_cross && of->options->wants_cuda) {
        report_error(NOWHERE, "SOURCES cannot be cross-compiled for a GPU, since C's types differ "
                              "between processors; build on the kind of machine that runs them");
        return;
    }
    program *read = read_settled(of, from);
    if (!read || report_has_errors()) return;

    const char *stem = module_path(of->options, "");
    const bool is_for_gpu = of->options->wants_cuda && read->entries.count > 0;
    device_build *build = is_for_gpu ? device_check(read, of->options, stem, files) : NULL;
    if (report_has_errors()) return;
    from->program = read;
    of->model = model_build(from);
    if (build && !report_has_errors()) of->code = device_compile(build, of->model);
}

static void add_source_files(const module *of, file_list *files) {
    for (size_t k = 1; k <= of->options->sources.count; k++) {
        draft *text = draft_begin();
        write_statics(text->stream, of, k);
        LIST_ADD(*files,
                 (file){module_path(of->options, format("%zu.h", k)), draft_finish(text), 0});
    }
    if (of->code) LIST_ADD(*files, (file){module_path(of->options, "ptx"), of->code->ptx, 0});
}

static file_list generate_with(parser *with) {
    const options *given = with->options;
    source *from = source_read(with);
    module of = {from ? model_build(from) : NULL, given, path_resolve(given->directory),
                 as_identifier(given->name), NULL};
    file_list kept = {0}, files = {0};
    if (from && !report_has_errors() && given->sources.count > 0) add_sources(&of, from, &kept);
    if (!from || report_has_errors()) return files;

    LIST_ADD(files, module_file(&of, "c", write_c_file));
    if (given->wants_cuda) LIST_ADD(files, module_file(&of, "cu", write_cuda_file));
    LIST_ADD_ALL(files, header_files(&of));
    LIST_ADD(files, (file){output_path(given, "um_stdbool.h"), stdbool_text(&of), 0});
    add_source_files(&of, &files);
    LIST_ADD_ALL(files, kept);
    if (given->depfile) {
        draft *text = draft_begin();
        write_depfile(text->stream,
                      given->depfile_target ? given->depfile_target : files.at[0].path,
                      with->files_read);
        LIST_ADD(files, (file){given->depfile, draft_finish(text), 0});
    }
    return files;
}

file_list generate(const options *given) {
    parser *with = parser_new(given, WITH_STDBOOL);
    const file_list files = generate_with(with);
    if (!with->has_met_own_bool) return files;
    report_forget();
    return generate_with(parser_new(given, WITHOUT_STDBOOL));
}
