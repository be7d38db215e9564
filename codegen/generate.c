#include "generate.h"

#include "base/strings.h"
#include "write/write.h"

static char *output_path(const options *given, const char *name) {
    return equal(given->directory, ".") ? format("%s", name)
                                        : format("%s/%s", given->directory, name);
}

static file module_file(const module *of, const char *extension,
                        void (*write)(FILE *, const module *)) {
    draft *text = draft_begin();
    write(text->stream, of);
    return (file){output_path(of->options, format("%s.um.%s", of->options->name, extension)),
                  draft_finish(text)};
}

file_list generate(const options *given) {
    file_list files = {0};
    const source *from = source_read(given);
    const model *described = from ? model_build(from) : NULL;
    if (!described || report_has_errors()) return files;

    const module of = {described, given, path_resolve(given->directory),
                       as_identifier(given->name)};
    LIST_ADD(files, module_file(&of, "c", write_c_file));
    if (given->wants_cuda) LIST_ADD(files, module_file(&of, "cu", write_cuda_file));
    for (size_t k = 0; k < from->headers.count; k++) {
        draft *text = draft_begin();
        write_header(text->stream, &of, &from->headers.at[k]);
        LIST_ADD(files, (file){output_path(given, generated_header_name(from->headers.at[k].path)),
                               draft_finish(text)});
    }
    if (given->depfile) {
        draft *text = draft_begin();
        write_depfile(text->stream,
                      given->depfile_target ? given->depfile_target : files.at[0].path,
                      from->parser->files_read);
        LIST_ADD(files, (file){given->depfile, draft_finish(text)});
    }
    return files;
}
