/* Counts what um takes from the system, and makes it fail. The linker sends um's own calls here;
 * those of the tests, of libc and of the CUDA double are left alone. */
#ifndef UM_FAULTS_RESOURCES_H
#define UM_FAULTS_RESOURCES_H

#include <um/um.h>

typedef enum resource {
    RESOURCE_MEMORY, /* the malloc family, and mmap */
    RESOURCE_THREAD,
    RESOURCE_COUNT
} resource;

/* So many more requests succeed. Then one fails, or all that follow. */
UM_API void resource_fail(resource kind, size_t skip, bool is_lasting);

/* Ends all failures. Returns the first function that failed, or NULL. */
UM_API const char *resource_stop_failing(void);

UM_API size_t resource_requests(resource kind);

/* The mappings that um holds. Heap blocks are in the ledger. */
UM_API long resource_mappings(void);

/* free, for what um hands to its caller. */
UM_API void resource_free(void *memory);

#endif
