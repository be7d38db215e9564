/* Builds the everyday graphs on the test heap, and visits graphs on either side. */
#ifndef HARNESS_GRAPHS_H
#define HARNESS_GRAPHS_H

#include "basic.um.h"
#include "harness/heap.h"

/* Fills with numbers that no other call has used. */
int *fill(int *values, long count);

int *ints(long count);
char *text_of(const char *text);
Row row_of(int n);
Row *rows_of(int count); /* row k has 2 + k % 7 elements */
Table *table_of(int rows);
Node *list_of(int length); /* holding 0, 1, 2 and so on */
Tree *tree_of(int levels);
Stack *stack_of(long n, long room);

/* Launches and waits. */
#define RUN(...) (ASSERT_OK(um_launch(__VA_ARGS__)), ASSERT_OK(um_sync()))

/* Each gives the hash of a visit to a T. */
#define ON_HOST(T, root, add) (visit_##T(0, root, host_visit_begin(add)), host_visit_end())
#define ON_DEVICE(T, root, add)                                                                    \
    (RUN(visit_##T, 1, root, device_visit_begin(add)), device_visit_end())

/* A kernel sees in `device` what the host sees in `host`. */
#define ASSERT_SAME(T, device, host)                                                               \
    do {                                                                                           \
        const uint64_t seen = ON_DEVICE(T, device, 0);                                             \
        cr_assert_eq(seen, ON_HOST(T, host, 0));                                                   \
    } while (0)

Visit *host_visit_begin(int add);
uint64_t host_visit_end(void);
Visit *device_visit_begin(int add);
uint64_t device_visit_end(void);

bool is_aligned(const void *address, size_t align);

#endif
