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

#define NVCC_DROPS_COMPLEX "nvcc drops arithmetic on C's complex numbers, and the kernel with it;"
#define NVCC_IGNORES_OPENMP                                                                        \
    "nvcc ignores OpenMP's pragmas in a kernel, so an atomic one would race; use um_atomic_add, "  \
    "or"

/* um_call(f, x) is read as (this, f)(x). */
#define NVCC_CALL_MARK "um_impl_by_um_call"

/* What a file keeps from the GPU with #ifdef is no trap. um's own headers come first, since what
 * they have for nvcc is C++. Nor is `omp simd` one, so Clang is made to pass over it. A
 * `__host__ __device__` function counts as marked. */
#define NVCC_OPENING                                                                               \
    "#include <um/um.h>\n#define __CUDACC__ 1\n#define __NVCC__ 1\n"                               \
    "#define __CUDA_ARCH__ 750\n#define __device__\n#define __host__ UM_FUNCTION\n"                \
    "#define __forceinline__ inline\n"                                                             \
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

/* One of the KERNELS, or all the HEADERS. */
typedef struct nvcc_file {
    kernel_file *listed;  /* NULL for the HEADERS */
    bool is_cxx;          /* so that only the preprocessor's work is of use */
    unit unit;            /* read as C, after NVCC_OPENING */
    const char *includes; /* the lines that follow that */
    table *misread;       /* its headers that nvcc has read with other macros, by path */
    table *marked_in;     /* by file, what nvcc_host_calls.c has found there so far */
    const options *given;
    user_file_list texts;
    const cxx_branches *branches;
    const table *functions, *macros; /* by name, the first declaration of each */
} nvcc_file;
typedef LIST(nvcc_file) nvcc_file_list;

/* Reads NVCC_OPENING and the text, with the feature macros that the file at path starts with. */
unit parse_as_for_device(parser *with, const char *path, const char *text);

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

/* What a file's headers declare, as far as it is the same for nvcc. */
typedef struct known_types known_types;
const known_types *types_in(const nvcc_file *file);

/* The token with which the first of each statement starts. */
typedef LIST(size_t) number_list;
number_list find_complex_operands(token_list function, const known_types *types);

typedef struct unread_call {
    const nvcc_file *in;
    location where;
    const char *name;
    bool is_certain;    /* no condition stands between it and a kernel */
    const char *caller; /* of a macro's use; NULL for an operator or a lambda */
} unread_call;

/* The bodies of one name. */
typedef struct cxx_bodies {
    const nvcc_file *first_in;
    size_t count;
} cxx_bodies;

/* The names of functions. */
typedef struct unread_calls {
    table *certain;  /* that a kernel calls from code which libclang cannot parse */
    table *possible; /* that such code or a kernel may lead to */
    table *marked;   /* that have a mark anywhere in the user's files; and their macros */
    table *reached;  /* that a kernel may lead to */
    table *in_cxx;   /* the free functions that only a .cu file defines, each with its cxx_bodies */
    table *reported; /* the places of the calls of host functions so far */
    LIST(unread_call) unmarked; /* others that a kernel reaches by way of such a UM_FUNCTION */
    LIST(unread_call) macros;   /* the uses of any in a UM_FUNCTION, parsed or not */
} unread_calls;

/* Reports OpenMP's pragmas and complex arithmetic in that code. parsed has "path name" for each
 * function that libclang has parsed. */
unread_calls read_by_tokens(const source *from, nvcc_file_list files, const table *parsed);

/* definitions are those of the functions and variables that have a mark, as the GPU sees them.
 * Gives the references that lead to what a kernel may run. */
reference_list report_nvcc_addresses(const source *from, cursor_list definitions,
                                     unread_calls by_cxx, const program *on_host);

/* The first of each name, outside functions. */
const table *names_of_kind(CXTranslationUnit parsed, enum CXCursorKind kind);

/* Gives the uses of names in these definitions that a correct run may never come to: under a
 * condition, in a loop, or after a jump. */
const table *find_guarded_names(cursor_list reached);
bool is_guarded_name(const table *guarded, CXCursor name);

typedef struct host_call_search {
    const nvcc_file *file;
    unread_calls by_cxx;
    const table *guarded;
    bool is_unguarded; /* some way from a kernel to this function */
} host_call_search;

/* These report the calls of host functions in a function that a kernel reaches. */
void check_host_calls(const host_call_search *in, CXCursor at);
void check_unread_host_calls(unread_calls by_cxx);

/* For each file in turn. readings starts empty, and gets the definitions that shaped each header
 * when it was first read. */
void read_nvcc_macros(nvcc_file *next_file, const source *from, table *readings);

/* Warns of the names that have another meaning for nvcc, once all the files have been read. */
void compare_nvcc_macros(const source *from, nvcc_file_list files);

/* Whether the C library keeps it from C++, which has a keyword or a function for it. */
bool is_for_c_alone(CXCursor macro);

/* What stands for a token of a line in nvcc's view, if it names a macro that nvcc predefines
 * otherwise; or NULL. */
const char *name_for_nvcc(const nvcc_file *of, const user_file *in, size_t line, size_t number);

/* Warns of the code that a macro of the C compiler's own makes another for nvcc: in these marked
 * definitions, and in what the .cu files take from C headers. */
void compare_nvcc_dialect(const source *from, nvcc_file_list files, cursor_list definitions);

static inline bool is_jump(const char *keyword) {
    return is_listed(keyword, " break continue goto return ");
}

const cxx_branches *find_cxx_branches(const nvcc_file *of);

/* Than umgen has, at the line of this number; false for one that is no condition. */
bool nvcc_may_choose_otherwise(const cxx_branches *of, const user_file *in, size_t number);

/* Whether nvcc may not run this expression or pragma. */
bool cxx_may_skip(const cxx_branches *in, CXCursor code);

/* Whether nvcc may have another declaration of this function, such as a constexpr one. */
bool cxx_may_redeclare(const cxx_branches *in, CXCursor function);

/* Whether nvcc may give this declaration a type with other complex numbers in it. */
bool cxx_may_retype(const cxx_branches *in, CXCursor declared);

/* Whether nvcc may skip it, or find other types there. statement is a whole expression, a
 * variable's declaration or a return. */
bool cxx_may_change(const cxx_branches *in, CXCursor function, CXCursor statement);

#endif
