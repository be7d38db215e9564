/* C in the KERNELS that nvcc takes without a word, and gives another meaning. */
#ifndef UMGEN_READ_NVCC_TRAPS_H
#define UMGEN_READ_NVCC_TRAPS_H

#include "read/nvcc_text.h"
#include "read/source.h"

/* Reports them, in the files and in what those include, and lists each file's macros. on_host holds
 * the files as the C compiler sees them. */
void report_nvcc_traps(source *from, const program *on_host);

/* ---- Between the files nvcc_*.c ---- */

#define NVCC_CURE "list this file under SOURCES, where it keeps C's meaning or is refused"

/* um_call(f, x) is read as (this, f)(x). */
#define NVCC_CALL_MARK "um_impl_by_um_call"

/* What a file keeps from the GPU with #ifdef is no trap. um's own headers come first, since what
 * they have for nvcc is C++. Nor is `omp simd` one, so Clang is made to pass over it. */
#define NVCC_OPENING                                                                               \
    "#include <um/um.h>\n#define __CUDACC__ 1\n#define __NVCC__ 1\n"                               \
    "#define __CUDA_ARCH__ 750\n#define __device__\n#define __host__\n"                            \
    "#define simd um_impl_simd\n#define __shared__\nextern const int warpSize;\n"                  \
    "extern const struct { unsigned x, y, z; } threadIdx, blockIdx, blockDim, gridDim;\n"          \
    "enum { " NVCC_CALL_MARK " };\n"                                                               \
    "#undef UM_CALLABLE_\n#define UM_CALLABLE_(f) (" NVCC_CALL_MARK ", (f))\n"
#define NVCC_FLAGS "-fopenmp", ANNOTATE_BYTE_ORDER

/* For what is not C, whose errors must tell the parser nothing. */
static inline parser parser_apart(const parser *from) {
    parser apart = *from;
    apart.files_seen = table_new();
    apart.files_read = (string_list){0};
    return apart;
}

typedef struct cxx_branches cxx_branches;

/* One of the KERNELS. */
typedef struct nvcc_file {
    kernel_file *listed;
    unit unit;      /* read alone, as C, after NVCC_OPENING */
    table *misread; /* its headers that nvcc has read with other macros, by path */

    /* Not for a .cu file. */
    user_file_list texts;
    const cxx_branches *branches;
} nvcc_file;
typedef LIST(nvcc_file) nvcc_file_list;

static inline CXType type_of(CXCursor cursor) {
    return clang_getCanonicalType(clang_getCursorType(cursor));
}

static inline bool is_conversion(CXCursor at) {
    return at.kind == CXCursor_CStyleCastExpr ||
           (at.kind == CXCursor_UnexposedExpr && cursor_children(at).count == 1);
}

/* Whether its value may differ since an enum is unsigned in C. It has these parts, at least one. */
bool shows_sign_of_enum(CXCursor at, cursor_list parts);

/* A function or a constant names another, or calls it through a pointer of the host's. */
typedef struct reference {
    CXCursor from, at, to; /* the first two are null for a kernel's launch */
} reference;
typedef LIST(reference) reference_list;

/* definitions are those of the functions and variables that have a mark, as the GPU sees them.
 * Gives the references that lead to what a kernel may run. */
reference_list report_nvcc_addresses(const source *from, cursor_list definitions,
                                     const program *on_host);

/* For each file in turn. readings starts empty, and gets the definitions that shaped each header
 * when it was first read. */
void read_nvcc_macros(nvcc_file *next_file, const source *from, table *readings);

/* Warns of the names that have another meaning for nvcc, once all the files have been read. */
void compare_nvcc_macros(const source *from, nvcc_file_list files);

const cxx_branches *find_cxx_branches(CXTranslationUnit parsed, user_file_list texts);

/* Whether nvcc may not run this expression or pragma. */
bool cxx_may_skip(const cxx_branches *in, CXCursor code);

/* The same, or it may find other types there. statement is a whole expression, a variable's
 * declaration or a return. */
bool cxx_may_change(const cxx_branches *in, CXCursor function, CXCursor statement);

#endif
