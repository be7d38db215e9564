/* Tells compute-sanitizer, through NVTX, which bytes of um's pools are in use. */
#include "backend/cuda/cuda.h"

#if UM_CUDA && __has_include(<nvtx3/nvToolsExtMem.h>)
#include <nvtx3/nvToolsExtMem.h>
#include <pthread.h>
#include <stdlib.h>

typedef struct heap {
    const char *start;
    nvtxMemHeapHandle_t handle;
    struct heap *next;
} heap;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static heap *heaps;
static nvtxDomainHandle_t domain;
static bool has_tool;

static nvtxMemHeapHandle_t register_heap(const char *start, size_t size) {
    const nvtxMemVirtualRangeDesc_t range = {.size = size, .ptr = start};
    const nvtxMemHeapDesc_t description = {.extCompatID = NVTX_EXT_COMPATID_MEM,
                                           .structSize = sizeof description,
                                           .usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR,
                                           .type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                           .typeSpecificDescSize = sizeof range,
                                           .typeSpecificDesc = &range};
    return nvtxMemHeapRegister(domain, &description);
}

/* A profiler listens to NVTX too. Only a memory tool gives a heap a handle. The page is kept, since
 * to free it would wait for the program's kernels. */
static void look_for_tool(void) {
    enum { TRIAL_SIZE = 4096 };
    int device = 0;
    char *trial = NULL;
    if (!getenv("NVTX_INJECTION64_PATH") || platform != cuda_platform ||
        platform->enter(&device) != PLATFORM_OK ||
        platform->allocate(device, UM_SPACE_PINNED, TRIAL_SIZE, &trial) != PLATFORM_OK)
        return;
    domain = nvtxDomainCreateA("um");
    nvtxMemHeapHandle_t handle = register_heap(trial, TRIAL_SIZE);
    has_tool = handle && (intptr_t)handle != -1;
    if (has_tool) nvtxMemHeapUnregister(domain, handle);
}

bool backend_has_memory_tool(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)um_backend();
    pthread_once(&once, look_for_tool);
    return has_tool;
}

/* With the lock held. The link leads to NULL if there was no memory to note the heap. */
static heap **find_heap(const char *start) {
    heap **link = &heaps;
    while (*link && (*link)->start != start) link = &(*link)->next;
    return link;
}

void backend_tool_add_heap(char *start, size_t size) {
    heap *added = backend_has_memory_tool() ? malloc(sizeof *added) : NULL;
    if (!added) return;
    pthread_mutex_lock(&lock);
    *added = (heap){start, register_heap(start, size), heaps};
    heaps = added;
    pthread_mutex_unlock(&lock);
}

void backend_tool_remove_heap(char *start) {
    if (!backend_has_memory_tool()) return;
    pthread_mutex_lock(&lock);
    heap **link = find_heap(start);
    heap *found = *link;
    if (found) {
        *link = found->next;
        nvtxMemHeapUnregister(domain, found->handle);
    }
    pthread_mutex_unlock(&lock);
    free(found);
}

void backend_tool_add_region(char *heap_start, char *start, size_t size) {
    if (!backend_has_memory_tool()) return;
    pthread_mutex_lock(&lock);
    const heap *found = *find_heap(heap_start);
    if (found) {
        const nvtxMemVirtualRangeDesc_t range = {.size = size, .ptr = start};
        const nvtxMemRegionsRegisterBatch_t batch = {.extCompatID = NVTX_EXT_COMPATID_MEM,
                                                     .structSize = sizeof batch,
                                                     .regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                                     .heap = found->handle,
                                                     .regionCount = 1,
                                                     .regionDescElementSize = sizeof range,
                                                     .regionDescElements = &range};
        nvtxMemRegionsRegister(domain, &batch);
    }
    pthread_mutex_unlock(&lock);
}

void backend_tool_remove_region(char *start) {
    if (!backend_has_memory_tool()) return;
    const nvtxMemRegionRef_t region = {.pointer = start};
    const nvtxMemRegionsUnregisterBatch_t batch = {.extCompatID = NVTX_EXT_COMPATID_MEM,
                                                   .structSize = sizeof batch,
                                                   .refType = NVTX_MEM_REGION_REF_TYPE_POINTER,
                                                   .refCount = 1,
                                                   .refElementSize = sizeof region,
                                                   .refElements = &region};
    nvtxMemRegionsUnregister(domain, &batch);
}
#else
bool backend_has_memory_tool(void) {
    return false;
}

void backend_tool_add_heap(char *start, size_t size) {
    (void)start, (void)size;
}

void backend_tool_remove_heap(char *start) {
    (void)start;
}

void backend_tool_add_region(char *heap_start, char *start, size_t size) {
    (void)heap_start, (void)start, (void)size;
}

void backend_tool_remove_region(char *start) {
    (void)start;
}
#endif
