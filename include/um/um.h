/* um: pointer-rich C structs on a CUDA GPU.
 *
 * A call returns NULL or a um_status when it fails, and then leaves everything as it was. Calls are
 * thread-safe on distinct graphs. One that reads or writes a graph on the host first waits for um's
 * pending launches.
 *
 * "..." stands for trailing designators: up to 31 assignments such as `.inner.n = 5`, evaluated
 * once, left to right. They set fields in constructors, and options elsewhere:
 *
 *   .count       how many objects the root is; otherwise its whole um block, or else one
 *   .context     what UM_CONTEXT(T) gives to annotations
 *   .stream      the CUDA stream that orders the call
 *   .part        a host pointer of a mirrored graph: only its range, and what that leads to
 *   .timeout_ms  how long um_sync waits
 *
 * The annotations are in <um/words.h>. */
#ifndef UM_UM_H
#define UM_UM_H

#include <stddef.h>
#include <stdio.h>

/* So that GCC reports a slip at the caller's line, and not in each macro that it passes through. */
#if __INCLUDE_LEVEL__ && !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC system_header
#endif

#define UM_VERSION_MAJOR 0
#define UM_VERSION_MINOR 2
#define UM_VERSION_PATCH 0

#ifdef __cplusplus
#define UM_API extern "C" __attribute__((visibility("default")))
#else
#define UM_API extern __attribute__((visibility("default")))
#endif

/* That of the library which the program has loaded, as "0.2.0". The macros give the headers'. */
UM_API const char *um_version(void);

/* ---- Errors ---- */

#define UM_ERRORS(X)                                                                               \
    X(MEMORY, "out of memory")                                                                     \
    X(ARGUMENT, "invalid argument")                                                                \
    X(INIT, "a UM_INIT hook failed")                                                               \
    X(HOST_POINTER, "a pointer that the GPU cannot use")                                           \
    X(DANGLING, "a pointer to deleted memory, or out of its graph")                                \
    X(LENGTH, "a length that is negative, overflows or exceeds its room")                          \
    X(STALE, "the host graph was reshaped")                                                        \
    X(KERNEL, "a kernel faulted")                                                                  \
    X(TIMEOUT, "a wait timed out")                                                                 \
    X(DEVICE, "the device or its driver failed")                                                   \
    X(FORMAT, "not a valid image of this type")                                                    \
    X(UNSUPPORTED, "not supported here")

#define UM_ERROR_ENUMERATOR_(name, text) UM_ERROR_##name,
typedef enum um_status { UM_OK = 0, UM_ERRORS(UM_ERROR_ENUMERATOR_) } um_status;

/* This thread's last failure. A call that succeeds leaves both as they are. */
UM_API um_status um_last_status(void);
UM_API const char *um_last_error(void);

/* "UM_ERROR_LENGTH", and a few words on what that means. */
UM_API const char *um_status_name(um_status status);
UM_API const char *um_status_text(um_status status);

/* Sends every thread's failures to handler in place of stderr; NULL restores stderr. The handler
 * runs on the failing thread as the call returns, and may call um. */
UM_API void um_on_error(void (*handler)(um_status, const char *message, void *user), void *user);

/* "cuda" or "host"; "none" if UM_BACKEND insists on one that is not there. */
UM_API const char *um_backend(void);

/* ---- Objects ---- */

typedef enum um_space {
    UM_SPACE_DEFAULT, /* managed, unless UM_SPACE or the build says pinned */
    UM_SPACE_MANAGED, /* migrates between host and GPU */
    UM_SPACE_PINNED,  /* host memory that the GPU reads in place */
    UM_SPACE_DEVICE   /* closed to the host; for types without followed pointers or hooks */
} um_space;

/* T *um_new(T, ...): zero and defaults, the given fields, then UM_ALLOC and UM_INIT, innermost
 * first. A failure frees nothing that the caller passed in. This, um_new_array and um_delete also
 * work in a UM_KERNEL, where the next wait reports a failure. */
#define um_new(...) UM_NEW_HERE_(__VA_ARGS__)
#define um_new_in(space, ...) UM_NEW_(space, __VA_ARGS__)

/* T *um_new_array(T, n): n such objects; not NULL when n is 0. */
#define um_new_array(T, n) UM_NEW_ARRAY_HERE_(T, n)
#define um_new_array_in(space, T, n) UM_NEW_ARRAY_(space, T, n)

/* UM_PLAIN(T); in C++, outside any function or namespace: T holds no pointers, so um may make and
 * copy arrays of it, as of a number. They start as zeros, and no constructor runs. */
#define UM_PLAIN(...) UM_PLAIN_(#__VA_ARGS__, __VA_ARGS__)

/* T *um_resize(T *p, n): keeps, constructs and destroys elements, and may move them. On failure p
 * stays valid. A NULL p makes a new array. */
#define um_resize(p, n) UM_RESIZE_(p, n)

/* size_t um_count(p): the number of elements asked for; 0 for NULL, and on failure. */
#define um_count(p) um_impl_count(UM_HERE_, p)

/* char *um_strdup(s): a copy of s in the default space. */
#define um_strdup(s) um_impl_strdup(UM_HERE_, s)

/* um_status um_delete(p, ...): destroys an object and all that it owns, or frees a clone, mirror or
 * um_pages. NULL is fine. The memory is not reused until the device has finished all work queued
 * before the call. Takes .context; and .count, for a block of bytes that holds an array. */
#define um_delete(...) UM_DELETE_(__VA_ARGS__)

/* um_status um_construct(T *p, ...), um_destruct(T *p): um_new and um_delete in place. They work in
 * a kernel for types without UM_ALLOC or hooks. */
#define um_construct(...) UM_CONSTRUCT_(__VA_ARGS__)
#define um_destruct(p) UM_DESTRUCT_(p)

/* T *um_clone(T *root, ...): a deep copy of any graph as one block of the default space, on which
 * no hook runs. Takes .count and .context. */
#define um_clone(...) UM_COPY_(um_impl_clone_by, __VA_ARGS__)

/* void um_set_context(p): this thread's default context; NULL for none. */
#define um_set_context(p) UM_SET_CONTEXT_(p)

/* um_status um_reserve(m, bytes): sets the room for the blocks that kernels make in the mirror m,
 * or with NULL in the default space. It is 64 MiB without this call. */
#define um_reserve(m, bytes) UM_RESERVE_(m, bytes)

/* Gives idle memory back to the driver, after waiting for the device; returns how many bytes. */
UM_API size_t um_trim(void);

/* Prints the live blocks by type and site, and returns their number. A NULL stream only counts. */
UM_API size_t um_report_leaks(FILE *stream);

/* ---- Mirrors ---- */

/* T *um_mirror(T *root, ...): copies any host graph to device memory, and returns the root's device
 * address. Takes .count, .context, .stream and .dense; and .allocate, .release and .block_size,
 * such as malloc, free and malloc_usable_size, for the host's side of what kernels make and delete.
 * Without .stream, this call and the next two follow all earlier launches and are complete when
 * they return. */
#define um_mirror(...) UM_COPY_(um_impl_mirror_by, __VA_ARGS__)

/* um_status um_push(m, ...): overwrites the device side, following changed pointers and lengths. A
 * range keeps its device address while it has the same host address and fits its room. Takes .part,
 * .context and .stream. */
#define um_push(...) UM_ON_MIRROR_(um_impl_push_by, __VA_ARGS__)

/* um_status um_pull(m, ...): overwrites the host side in its own blocks, where bytes differ, and
 * translates links back. It is complete when it returns. Takes .part, .context and .stream. If the
 * driver fails in the middle of a large pull, some plain data has been written, but no link. */
#define um_pull(...) UM_ON_MIRROR_(um_impl_pull_by, __VA_ARGS__)

/* um_status um_push_part(m, T *p, n, ...), um_pull_part(m, T *p, n, ...): the same for the n
 * objects at the host pointer p, which may be a field or a slice of an array, and what they lead
 * to. Take .context and .stream. */
#define um_push_part(...) UM_ON_PART_(um_impl_push_part, __VA_ARGS__)
#define um_pull_part(...) UM_ON_PART_(um_impl_pull_part, __VA_ARGS__)

/* T *um_device_address(m, T *p): where the mirror holds the host's p, as of the last push or pull.
 * It does not wait. Fails with NULL if the mirror does not hold it. */
#define um_device_address(m, p) UM_DEVICE_ADDRESS_(m, p)

/* T um_by_value(T *m): the root as the device holds it, after waiting; zeros on failure. */
#define um_by_value(m) UM_BY_VALUE_(m)

/* ---- Kernels and checks ---- */

struct CUstream_st;

typedef struct um_dim {
    unsigned x, y, z; /* 0 counts as 1 */
} um_dim;

/* Give n, with or without a block; or a grid and a block. */
typedef struct um_shape {
    size_t n;
    um_dim grid, block;
    size_t shared_bytes;
    struct CUstream_st *stream;
} um_shape;

/* um_status um_launch(k, n, args...), um_launch_with(k, shape, args...): check the arguments as
 * UM_CHECK says, and start k. Asynchronous and in order. A refused launch never starts. */
#define um_launch(k, ...) UM_LAUNCH_(um_impl_launch_n_, k, __VA_ARGS__)
#define um_launch_with(k, ...) UM_LAUNCH_(um_impl_launch_shape_, k, __VA_ARGS__)

/* um_status um_sync(...): waits for the device, or for .stream, for at most .timeout_ms. A fault or
 * a timeout names the kernel and its launch site. */
#define um_sync(...) UM_SYNC_(__VA_ARGS__)

/* um_status um_check(p, ...): UM_OK if every GPU could use all that p leads to. The message lists
 * up to UM_MAX_REPORTS bad pointers. Takes .count and .context. */
#define um_check(...) UM_CHECK_(__VA_ARGS__)
#define UM_MAX_REPORTS 20

/* um_call(fp, args...): in KERNELS, calls a function pointer on either side. */
#define um_call(...) UM_CALL_(__VA_ARGS__)

/* T um_atomic_add(T *p, T v), um_atomic_min, um_atomic_max: change *p in one step, on either side,
 * and return its old value. T is an integer of 32 or 64 bits, float or double. They order no other
 * access. */
#define um_atomic_add(p, v) UM_ATOMIC_(_add, p, v)
#define um_atomic_min(p, v) UM_ATOMIC_(_min, p, v)
#define um_atomic_max(p, v) UM_ATOMIC_(_max, p, v)

/* ---- Hints. They never change a result, and succeed even where they are of no use. ---- */

typedef enum um_destination { UM_TO_DEVICE = 1, UM_TO_HOST } um_destination;
typedef enum um_advice {
    UM_NO_ADVICE = 16,
    UM_READ_MOSTLY,
    UM_PREFER_DEVICE,
    UM_PREFER_HOST
} um_advice;
typedef struct um_pages um_pages;

/* um_status um_prefetch(p, destination, ...), um_advise(p, advice, ...): act on the whole graph, or
 * on a um_pages with no walk or wait. They take .count and .context; um_prefetch also .stream. */
#define um_prefetch(p, ...) UM_PREFETCH_(p, __VA_ARGS__)
#define um_advise(p, ...) UM_ADVISE_(p, __VA_ARGS__)

/* um_pages *um_pages_of(p, ...): a snapshot of the graph's pages, harmless when stale. */
#define um_pages_of(...) UM_PAGES_OF_(__VA_ARGS__)

/* ---- Seeing ---- */

/* A debugger has no macros, and calls these. The first two take what um has allocated; the others
 * anything, with the name of its struct: "Row", or "Row[4]". A NULL stream is stderr. */
UM_API um_status um_dump(const void *root, FILE *stream);
UM_API um_status um_draw(const void *root, FILE *stream);
UM_API um_status um_dump_as(const void *root, const char *type, FILE *stream);
UM_API um_status um_draw_as(const void *root, const char *type, FILE *stream);

/* um_status um_dump(p, FILE *, ...): prints any graph by field path, with lengths, bytes, places
 * and flaws; long arrays and lists are summed up. A flaw does not fail the call. A mirror is shown
 * as of its last push or pull. Takes .count and .context. */
#define um_dump(p, ...) UM_SHOW_(um_impl_dump, p, __VA_ARGS__)

/* um_status um_draw(p, FILE *, ...): the same as a Graphviz file, with flaws in red. */
#define um_draw(p, ...) UM_SHOW_(um_impl_draw, p, __VA_ARGS__)

typedef struct um_stats {
    size_t bytes, peak_bytes;
    size_t ranges;                         /* for the process, its live blocks */
    size_t bytes_to_device, bytes_to_host; /* that um has copied so far */
} um_stats;

/* Of a mirror or clone, or with NULL of the process; zeros on failure. It does not wait. */
UM_API um_stats um_stats_of(const void *copy);

/* ---- Bytes ---- */

/* void *um_pack(root, size_t *size, ...): the graph as position-free bytes, to release with free.
 * Takes .count and .context. */
#define um_pack(root, ...) UM_PACK_(root, __VA_ARGS__)

/* T *um_unpack(T, bytes, size, ...): validates such bytes, and returns the graph as a clone. Takes
 * .context, and .max_spare: how many bytes of unused capacity the image may ask for. */
#define um_unpack(T, bytes, ...) UM_UNPACK_(T, bytes, __VA_ARGS__)

/* First, since a C++ compiler lists each header on the way to a slip that it finds there. */
#include <um/detail/type_of.h>

#include <um/detail/calls.h>
#include <um/words.h>

#include <um/detail/atomics.h>
#include <um/detail/sources.h>

#endif
