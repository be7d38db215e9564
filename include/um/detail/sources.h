/* What umgen writes about the kernels of SOURCES, and the runtime reads. Not for use by hand. */
#ifndef UM_DETAIL_SOURCES_H
#define UM_DETAIL_SOURCES_H

#include <um/detail/entry.h>

#define UM_NOWHERE_ SIZE_MAX

/* A global that kernels read, and that the host may set. */
typedef struct um_global {
    const void *address;
    size_t size;
    UM_BOOL_ is_const;
    /* Unless it is NULL, the global starts with pointers to constants, which the GPU has copies of,
     * and this holds its bytes from before main. While they are unchanged, the GPU uses its own. */
    void *at_start;
    struct um_global_copy *copies; /* the runtime's */
} um_global;

/* Where a global goes among one kernel's arguments. Either offset may be UM_NOWHERE_. */
typedef struct um_hidden_argument {
    um_global *global;
    size_t value;      /* its bytes; zeros while it is at its start */
    size_t slot;       /* a uintptr_t: 0 while it is at its start; else its copy's address, or 1 */
    UM_BOOL_ is_apart; /* too large for the arguments, so the GPU reads a copy in its memory */
} um_hidden_argument;

typedef struct um_source_module {
    /* Its function_count may stop short of the table's end. The rest are functions whose addresses
     * kernels use, but which they cannot call. */
    um_module module;
    size_t address_count;
    um_global *globals;
    size_t global_count;
    const void *code; /* a fat binary */
    const char *const *entries;
    size_t entry_count;
    size_t stack_bytes;            /* that a thread needs; 0 if the driver can tell */
    struct um_loaded_code *loaded; /* the runtime's */
} um_source_module;

typedef struct um_source_kernel {
    um_kernel kernel; /* its arguments are the parameters, followed by the hidden ones */
    size_t entry;     /* among the module's */
    size_t parameter_bytes;
    const um_hidden_argument *hidden;
    size_t hidden_count;
} um_source_kernel;

/* Names in the code: the host's um_function table, and the kernel that runs once it is filled in.
 * That takes the address of UM_LAST_WORDS_ bytes, for the text of a failed assertion. */
#define UM_HOST_FUNCTIONS_ "um_host_functions"
#define UM_FIRST_KERNEL_ "um_on_load"
#define UM_LAST_WORDS_ 1024

UM_API void um_impl_add_sources(um_source_module *module);

/* The um_module.prepare and the um_kernel.start of these. */
UM_API int um_impl_load_sources(um_source_module *module, struct CUstream_st *stream);
UM_API int um_impl_start_source(const um_kernel *kernel, const um_grid *grid,
                                const void *arguments);

UM_API um_status um_impl_launch_source(um_site site, UM_BOOL_ is_release,
                                       const um_source_kernel *kernel, const um_shape *shape,
                                       const void *parameters);

#endif
