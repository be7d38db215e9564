/* Compiles the SOURCES for the GPU.
 *
 * Clang compiles each file for the host, so that every header parses and every layout is the
 * host's. The result is then linked with the functions of library/, checked, and rewritten for a
 * GPU:
 *
 *   compile.c     Clang, and the cache of its output
 *   layout.c      every part of a struct stays where the host has it
 *   operations.c  atomics, mathematics and the like become calls into the library
 *   check.c       what the kernels reach, and what of that the GPU cannot do
 *   stores.c      whether a global's address may lead to a store
 *   origins.c     where each pointer may come from, with spans.c
 *   identity.c    code that could tell the GPU's copy of a constant from the host's
 *   traps.c       faults that only the source shows, with read/gcc_traps.c
 *   addresses.c   a function's address is the host's, and a call through one is a choice
 *   calls.c       each function gets the launch's context, and finds the globals there
 *   emit.c        the entries, optimisation, PTX and machine code
 */
#ifndef UMGEN_DEVICE_DEVICE_H
#define UMGEN_DEVICE_DEVICE_H

#include "model/model.h"

/* With a kernel's name, the function of umgen's own unit that runs it for a thread's indices. */
#define LOOP_PREFIX "um_impl_loop_"

typedef struct device_build device_build;

typedef struct device_code {
    const char *ptx;
    file binary;
    string_list entries; /* in the order of the program's */
    size_t stack_bytes;  /* that a thread needs; 0 if the driver can tell */
} device_code;

/* Reports what the kernels reach that the GPU cannot do, and settles the program again without the
 * functions that are unfit. Adds files to `cache` whose paths start with stem, for the next run. */
device_build *device_check(program *checked, const options *given, const char *stem,
                           file_list *cache);

/* NULL, with errors reported, if it fails. */
const device_code *device_compile(device_build *build, const model *described);

#endif
