/* C in the KERNELS that nvcc takes without a word, and gives another meaning. */
#ifndef UMGEN_READ_NVCC_TRAPS_H
#define UMGEN_READ_NVCC_TRAPS_H

#include "read/source.h"

/* Reports them, in the files and in what those include, and lists each file's macros. on_host holds
 * the files as the C compiler sees them. */
void report_nvcc_traps(source *from, const program *on_host);

/* ---- Between the files nvcc_*.c ---- */

#define NVCC_CURE "list this file under SOURCES, where it keeps C's meaning or is refused"

/* um_call(f, x) is read as (this, f)(x). */
#define NVCC_CALL_MARK "um_impl_by_um_call"

static inline CXType type_of(CXCursor cursor) {
    return clang_getCanonicalType(clang_getCursorType(cursor));
}

static inline bool is_conversion(CXCursor at) {
    return at.kind == CXCursor_CStyleCastExpr ||
           (at.kind == CXCursor_UnexposedExpr && cursor_children(at).count == 1);
}

/* Whether its value may differ since an enum is unsigned in C. It has these parts, at least one. */
bool shows_sign_of_enum(CXCursor at, cursor_list parts);

/* definitions are those of the functions and variables that have a mark, as the GPU sees them.
 * Gives the names of the functions that a kernel may reach. */
table *report_nvcc_addresses(const source *from, cursor_list definitions, const program *on_host);

/* What nvcc has behind it when it comes to a file. Both start empty. */
typedef struct macro_history {
    table *readings; /* by header, the definitions that shaped it when it was first read */
    table *lasting;  /* by name, the macros that headers have left */
} macro_history;

/* For each file in turn. A .cu file only adds to the history. */
void read_nvcc_macros(kernel_file *into, const source *from, CXTranslationUnit parsed,
                      macro_history before);

#endif
