/* Growing arrays on the host heap, for um's own records. */
#ifndef UM_BASE_VECTOR_H
#define UM_BASE_VECTOR_H

#include <um/um.h>

/* A vector starts zeroed, or on storage of its user's from VECTOR_ON. */
#define VECTOR(T)                                                                                  \
    struct {                                                                                       \
        T *at;                                                                                     \
        size_t count, capacity;                                                                    \
        bool is_on_heap;                                                                           \
    }

/* C has no arithmetic on the NULL of an empty one. */
#define VECTOR_END(vector) ((vector).count > 0 ? (vector).at + (vector).count : (vector).at)

#define VECTOR_ON(vector, array)                                                                   \
    ((vector).at = (array), (vector).count = 0, (vector).is_on_heap = false,                       \
     (vector).capacity = sizeof(array) / sizeof *(array))

/* Makes room for `total` items, and returns a um_status. */
#define VECTOR_RESERVE(vector, total)                                                              \
    ((total) <= (vector).capacity                                                                  \
         ? UM_OK                                                                                   \
         : vector_grow(&(vector).at, &(vector).capacity, &(vector).is_on_heap, (vector).count,     \
                       total, sizeof *(vector).at))

/* Appends an item, or returns the failure from the enclosing function. */
#define VECTOR_PUSH(vector, ...)                                                                   \
    do {                                                                                           \
        TRY(VECTOR_RESERVE(vector, (vector).count + 1));                                           \
        (vector).at[(vector).count++] = __VA_ARGS__;                                               \
    } while (0)

/* Sets the count, and zeroes every item. Returns a um_status. */
#define VECTOR_ZEROS(vector, total)                                                                \
    vector_zeros(&(vector).at, &(vector).capacity, &(vector).is_on_heap, &(vector).count, total,   \
                 sizeof *(vector).at)

/* Appends `length` items that already lie in the vector's spare capacity, from position `from`. */
#define VECTOR_CLOSE_UP(vector, from, length)                                                      \
    ((vector).count =                                                                              \
         vector_close_up((vector).at, (vector).count, from, length, sizeof *(vector).at))

/* Gives up most of the unused capacity of a vector that is to be kept. */
#define VECTOR_FIT(vector)                                                                         \
    ((vector).is_on_heap                                                                           \
         ? vector_fit(&(vector).at, &(vector).capacity, (vector).count, sizeof *(vector).at)       \
         : (void)0)

#define VECTOR_RELEASE(vector)                                                                     \
    ((vector).is_on_heap ? vector_free((vector).at, (vector).capacity, sizeof *(vector).at)        \
                         : (void)0,                                                                \
     (vector).at = NULL, (vector).count = (vector).capacity = 0, (vector).is_on_heap = false)

/* `at` is the address of a vector's pointer. */
um_status vector_grow(void *at, size_t *capacity, bool *is_on_heap, size_t count, size_t total,
                      size_t item_size);
um_status vector_zeros(void *at, size_t *capacity, bool *is_on_heap, size_t *count, size_t total,
                       size_t item_size);
size_t vector_close_up(void *items, size_t count, size_t from, size_t length, size_t item_size);
void vector_fit(void *at, size_t *capacity, size_t count, size_t item_size);
void vector_free(void *items, size_t capacity, size_t item_size);

/* Fresh pages cost more than a walk does, so a few large arrays are kept for the next call. This
 * frees them. */
void vector_drop_spares(void);

#endif
