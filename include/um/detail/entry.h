/* The functions behind the macros of <um/um.h>. Not for use by hand. */
#ifndef UM_DETAIL_ENTRY_H
#define UM_DETAIL_ENTRY_H

#include <um/detail/nursery.h>

/* Where a call stands in the user's source. */
typedef struct um_site {
    const char *file;
    int line;
} um_site;

/* All that the compiler knows of a call. The root is `depth` pointers that lead to `type`, or if
 * that is NULL to the builtin type with that id, if any. Bit 1 of consts tells that the outermost
 * points to const, bit 2 that the next does, and so on. */
typedef struct um_caller {
    um_site site;
    const um_type *type;
    unsigned char builtin_id, depth, consts;
} um_caller;

/* The description of such a root; NULL if it has none, or if memory has run out. */
UM_API const um_type *um_impl_type_of(const um_type *type, unsigned builtin_id, unsigned depth,
                                      unsigned consts);

/* Marks of an option that was not given. Each differs from zero, and from -1. */
#define UM_NO_COUNT_ (SIZE_MAX / 2 + 1)
#define UM_NO_NUMBER_ INT64_MIN
#define UM_NO_ADDRESS_ (UINTPTR_MAX - 1)

/* size is the caller's sizeof, so that later releases can add options at the end. */
typedef struct um_options {
    size_t size;
    size_t count;
    const void *context;
    struct CUstream_st *stream;
    const void *part;
    int64_t timeout_ms;
    size_t max_spare;
    int64_t dense;
    void *(*allocate)(size_t size); /* NULL if it was not given, as are the next */
    void (*release)(void *block);
    size_t (*block_size)(void *block);
} um_options;

/* Does nothing. libum_jemalloc has it too, so a reference makes the linker keep that library. */
UM_API void um_impl_link_jemalloc(void);

/* um_new is begin, the caller's assignments, then finish, which may move the object.
 * designators is the text of those, or NULL if it holds no index. */
UM_API void *um_impl_new_begin_indexed(um_site site, um_space space, const um_type *type,
                                       const char *designators);
UM_API void *um_impl_new_finish(um_site site, um_space space, const um_type *type, void *object);
UM_API void *um_impl_new_array(um_site site, um_space space, const um_type *type, size_t count);
UM_API void *um_impl_resize(um_site site, const um_type *type, const void *array, size_t count);
UM_API size_t um_impl_count(um_site site, const void *array);
UM_API char *um_impl_strdup(um_site site, const char *text);
/* pointee is the described struct that the caller's pointer leads to, through `depth` further
 * pointers; or NULL. The options are NULL if none was given. */
UM_API um_status um_impl_delete_as(um_site site, const um_type *pointee, unsigned depth,
                                   const void *object, const um_options *options);

/* Older programs call these in place of um_impl_new_begin_indexed and um_impl_delete_as. */
UM_API void *um_impl_new_begin(um_site site, um_space space, const um_type *type);
UM_API um_status um_impl_delete(um_site site, const void *object, const um_options *options);

UM_API um_status um_impl_construct_begin(um_site site, const um_type *type, void *object);
UM_API um_status um_impl_construct_finish(um_site site, const um_type *type, void *object);
UM_API um_status um_impl_destruct(um_site site, const um_type *type, void *object);

/* id is the um_type.id of what context points to, or 0 for void. */
UM_API void um_impl_set_context(const void *context, uint64_t id);

UM_API void *um_impl_clone(um_site site, const um_type *type, const void *root,
                           const um_options *options);
UM_API void *um_impl_mirror(um_site site, const um_type *type, const void *root,
                            const um_options *options);
UM_API um_status um_impl_push(um_site site, const void *mirror, const um_options *options);
UM_API um_status um_impl_pull(um_site site, const void *mirror, const um_options *options);
UM_API um_status um_impl_push_part(um_site site, const void *mirror, const void *objects,
                                   size_t object_size, size_t count, const um_options *options);
UM_API um_status um_impl_pull_part(um_site site, const void *mirror, const void *objects,
                                   size_t object_size, size_t count, const um_options *options);
UM_API void *um_impl_device_address(um_site site, const void *mirror, const void *host);
UM_API um_status um_impl_reserve(um_site site, const void *mirror, size_t bytes);
UM_API void um_impl_by_value(um_site site, const void *mirror, void *value, size_t size);

/* is_release tells that the caller was compiled with NDEBUG. */
UM_API um_status um_impl_launch(um_site site, UM_BOOL_ is_release, const um_kernel *kernel,
                                const um_shape *shape, const void *arguments);
UM_API um_status um_impl_sync(um_site site, const um_options *options);

/* type is NULL for a void pointer. */
UM_API um_status um_impl_check(um_site site, const um_type *type, const void *root,
                               const um_options *options);

/* type is NULL for a um_pages. */
UM_API um_status um_impl_prefetch(um_site site, const um_type *type, const void *root,
                                  um_destination destination, const um_options *options);
UM_API um_status um_impl_advise(um_site site, const um_type *type, const void *root,
                                um_advice advice, const um_options *options);
UM_API um_pages *um_impl_pages_of(um_site site, const um_type *type, const void *root,
                                  const um_options *options);

/* type is NULL for a void pointer. */
UM_API um_status um_impl_dump(um_site site, const um_type *type, const void *root, FILE *stream,
                              const um_options *options);
UM_API um_status um_impl_draw(um_site site, const um_type *type, const void *root, FILE *stream,
                              const um_options *options);

UM_API void *um_impl_pack(um_site site, const um_type *type, const void *root, size_t *size,
                          const um_options *options);
UM_API void *um_impl_unpack(um_site site, const um_type *type, const void *bytes, size_t size,
                            const um_options *options);

/* The commonest calls again. A compiler spends its time on arguments, so these take their site and
 * type in one; and their options are NULL if none was given. */
UM_API void *um_impl_new_begin_by(const um_caller *by, um_space space, const char *designators);
UM_API void *um_impl_new_finish_by(const um_caller *by, um_space space, void *object);
UM_API void *um_impl_new_array_by(const um_caller *by, um_space space, size_t count);
UM_API um_status um_impl_delete_by(const um_caller *by, const void *object,
                                   const um_options *options);
UM_API void *um_impl_clone_by(const um_caller *by, const void *root, const um_options *options);
UM_API void *um_impl_mirror_by(const um_caller *by, const void *root, const um_options *options);
UM_API um_status um_impl_push_by(const um_caller *by, const void *mirror,
                                 const um_options *options);
UM_API um_status um_impl_pull_by(const um_caller *by, const void *mirror,
                                 const um_options *options);
UM_API um_status um_impl_check_by(const um_caller *by, const void *root, const um_options *options);
UM_API um_pages *um_impl_pages_of_by(const um_caller *by, const void *root,
                                     const um_options *options);

#endif
