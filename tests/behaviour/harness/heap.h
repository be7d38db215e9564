/* Memory for test graphs, from malloc or from um. It remembers each block, so that a test can ask
 * whether a call changed any byte, and frees the malloc blocks at exit. */
#ifndef HARNESS_HEAP_H
#define HARNESS_HEAP_H

#include <stdbool.h>

#include "support/assertions.h"

/* Each forgets the blocks so far, and spoils and frees those from malloc, which is the default. */
void heap_use_malloc(void);
void heap_use_um(void);
void heap_use_um_except(size_t block_from_malloc);

/* n zeroed objects. With um, the graph's root is expected to own what is taken, and not to own
 * what is lent. */
#define TAKE(T, n) HEAP_ADD(T, um_new_array(T, n), sizeof(T) * (size_t)(n), true)
#define LEND(T, n) HEAP_ADD(T, um_new_array(T, n), sizeof(T) * (size_t)(n), false)

/* A struct whose trailing array `tail` has room for `count` elements, as its field `field` says. */
#define TAKE_WITH_TAIL(T, tail, field, count)                                                      \
    HEAP_ADD(T, um_new(T, .field = (count)),                                                       \
             offsetof(T, tail) + sizeof((__typeof__(T) *)0)->tail[0] * (size_t)(count), true)

#define HEAP_ADD(T, from_um, size, is_owned)                                                       \
    ((__typeof__(T) *)heap_add(heap_wants_um() ? ASSERT_MADE(from_um) : NULL, size, _Alignof(T),   \
                               is_owned))

bool heap_wants_um(void);
void *heap_add(void *from_um, size_t size, size_t align, bool is_owned);
size_t heap_block_count(void);

/* Deletes the lent um blocks, which must still be live. */
void heap_delete_lent(void);

/* The bytes of all blocks so far. There is one photo at a time. */
void heap_photograph(void);
void heap_swap_with_photo(void);
#define ASSERT_AS_PHOTOGRAPHED() heap_assert_as_photographed(__FILE__, __LINE__)
void heap_assert_as_photographed(const char *file, int line);

/* A pointer that crashes whoever reads through it. */
void *garbage(void);

#endif
