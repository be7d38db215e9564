/* Writes the generated files from a model that has no errors. */
#ifndef UMGEN_WRITE_WRITE_H
#define UMGEN_WRITE_WRITE_H

#include "model/model.h"

/* One run's output. */
typedef struct module {
    const model *model;
    const options *options;
    const char *directory; /* resolved */
    const char *name;      /* as part of an identifier */
} module;

void write_header(FILE *out, const module *of, const header *from);
void write_c_file(FILE *out, const module *of);
void write_cuda_file(FILE *out, const module *of);
void write_depfile(FILE *out, const char *target, string_list prerequisites);

/* ---- Shared by those ---- */

/* Says where the file comes from, includes `runtime`, and refuses another version of it. */
void write_opening(FILE *out, const char *source, const char *runtime);

/* Includes a file of the user's by its way from the output, so that no -I is needed. */
void write_include(FILE *out, const module *of, const char *path);

/* Includes every generated header. */
void write_header_includes(FILE *out, const module *of);

/* Lays what follows to the word's line, for the compiler's messages. */
void write_line_of(FILE *out, const word *source);

/* The tables of the records, which leave out the expressions' functions. */
void write_descriptors(FILE *out, const module *of);

/* The statements that give the defaults to *um_object, on the host or on the device. */
void write_defaults(FILE *out, const module *of, const record *filled, bool is_for_device);

/* A name that no other module uses: um_impl_<module>_<kind>_<name>. */
char *shared_symbol(const module *of, const char *kind, const char *name);
char *record_symbol(const module *of, const char *kind, const record *named);

#endif
