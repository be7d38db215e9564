/* Writes the generated files from a model that has no errors. */
#ifndef UMGEN_WRITE_WRITE_H
#define UMGEN_WRITE_WRITE_H

#include "device/device.h"
#include "model/model.h"

/* One run's output. */
typedef struct module {
    const model *model;
    const options *options;
    const char
        *directory;   /* resolved; NULL for text that is never written, and names whole paths */
    const char *name; /* as part of an identifier */
    const device_code *code; /* of the SOURCES; or NULL */
} module;

void write_header(FILE *out, const module *of, const header *from);
void write_c_file(FILE *out, const module *of);
void write_cuda_file(FILE *out, const module *of);
void write_depfile(FILE *out, const char *target, string_list prerequisites);

const char *stdbool_text(const module *of);

/* For the SOURCES: the C that runs a kernel for each index on a GPU, and NAME.um.<unit>.h. */
void write_loops(FILE *out, const module *of);
void write_statics(FILE *out, const module *of, size_t unit);

/* ---- Shared by those ---- */

/* Says where the file comes from, includes `runtime`, and refuses another version of it. */
void write_opening(FILE *out, const char *source, const char *runtime);

/* Includes a file of the user's by its way from the output, so that no -I is needed. */
void write_include(FILE *out, const module *of, const char *path);

/* The same for x.h in x.um.h, which may be installed beside it and so holds no way. That is in a
 * file of its own, the origin, whose name is NULL where the two headers are neighbours already. */
void write_own_include(FILE *out, const module *of, const char *header);
char *origin_name(const module *of, const char *header);
void write_origin(FILE *out, const module *of, const char *header);

/* Includes every generated header. */
void write_header_includes(FILE *out, const module *of);

/* Between these, no macro is named like a field, a parameter or a name in an expression. */
void write_macros_hidden(FILE *out, const module *of);
void write_macros_restored(FILE *out, const module *of);

/* Whether nvcc reads the headers: there are KERNELS, or kernels that are its to build. */
bool has_nvcc_code(const module *of);

/* The parts of NAME.um.c that are about the SOURCES. */
void write_source_module(FILE *out, const module *of);
void write_source_kernel(FILE *out, const module *in, const kernel *of, const char *recipes);

/* Lays what follows to the word's line, for the compiler's messages. */
void write_line_of(FILE *out, const word *source);

/* The tables of the records, which leave out the expressions' functions. */
void write_descriptors(FILE *out, const module *of);

typedef enum side { FOR_HOST, FOR_NVCC, FOR_SOURCES } side;

/* The statements that give the defaults to *um_object; with is_maker, for write_makers. */
void write_defaults(FILE *out, const module *of, const record *filled, side reader, bool is_maker);

/* The function of an annotation's argument, whose declaration starts with `lead`. */
void write_expression(FILE *out, const expression *of, const char *lead, const char *name,
                      side reader);

/* The constructors that kernels run; for the host, also the table of um_recipe. */
void write_makers(FILE *out, const module *of, side reader);
char *maker_symbol(const record *of);
unsigned maker_flags(const node *of);

/* Whether a kernel makes or deletes blocks; and whether any does that nvcc builds, or any other. */
static inline bool kernel_is_maker(const kernel *of) {
    return of->launched->node->flags & UM_IS_MAKER;
}
bool has_makers(const module *of, bool by_nvcc);
/* Whether some type's UM_ALLOC leads back to it. */
bool makers_recurse(const module *of);

/* A name that no other module uses: um_impl_<module>_<kind>_<name>. */
char *shared_symbol(const module *of, const char *kind, const char *name);
char *record_symbol(const module *of, const char *kind, const record *named);

#endif
