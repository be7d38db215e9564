#include "memory/scripted_backend.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"

script card;

/* ---- The host heap, through the linker's --wrap ---- */

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);

static bool malloc_fails(void) {
    if (card.mallocs_left == 0) return false;
    if (card.mallocs_left == 1 && card.keeps_failing) return true;
    return --card.mallocs_left == 0;
}

void *__wrap_malloc(size_t size) {
    return malloc_fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    return malloc_fails() ? NULL : __real_calloc(count, size);
}

/* ---- Memory ---- */

/* As little as CUDA promises. */
enum { SKEW = 256, MAX_ALLOCATIONS = 1024 };

typedef struct allocation {
    char *start;
    size_t size;
    enum { UNUSED, LIVE, LOST } state;
} allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static allocation allocations[MAX_ALLOCATIONS];

atomic_uint backend_epochs[MAX_DEVICES];

um_status backend_enter(int *device) {
    *device = 0;
    return UM_OK;
}

bool backend_is_gone(void) {
    return card.is_gone;
}

um_status backend_allocate(int device, um_space space, size_t size, char **memory) {
    (void)device, (void)space;
    if (card.is_broken) return fail(UM_ERROR_DEVICE, "the device is broken");
    if (card.capacity && card.bytes + size > card.capacity)
        return fail(UM_ERROR_MEMORY, "the card is full");
    pthread_mutex_lock(&lock);
    allocation *at = allocations;
    while (at->state == LIVE || (at->state == LOST && at->size != size)) at++;
    if (at->state == UNUSED) {
        char *mapped = mmap(NULL, size + SKEW, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        assert(mapped != MAP_FAILED);
        at->start = mapped + SKEW;
    }
    at->size = size;
    at->state = LIVE;
    *memory = at->start;
    pthread_mutex_unlock(&lock);
    card.bytes += size;
    card.allocations++;
    return UM_OK;
}

static allocation *find_allocation(const char *address) {
    for (allocation *at = allocations; at < allocations + MAX_ALLOCATIONS; at++)
        if (at->state == LIVE && address >= at->start && address < at->start + at->size) return at;
    return NULL;
}

const char *card_allocation_of(const void *address) {
    const allocation *found = find_allocation(address);
    return found ? found->start : NULL;
}

bool backend_free(int device, um_space space, char *memory, size_t size) {
    (void)device, (void)space;
    assert(!card.is_gone);
    if (card.is_capturing) return false;
    pthread_mutex_lock(&lock);
    allocation *found = find_allocation(memory);
    assert(found && found->start == memory && found->size == size);
    found->state = UNUSED;
    munmap(memory - SKEW, size + SKEW);
    pthread_mutex_unlock(&lock);
    card.bytes -= size;
    card.frees++;
    return true;
}

bool backend_free_would_wait(int device) {
    (void)device;
    return false;
}

void card_reset(void) {
    for (allocation *at = allocations; at < allocations + MAX_ALLOCATIONS; at++)
        if (at->state == LIVE) at->state = LOST;
    card.bytes = 0;
    backend_epochs[0]++;
}

um_status backend_identify(const void *address, foreign_memory *found) {
    (void)address;
    *found = (foreign_memory){.space = card.knows_foreign ? UM_SPACE_DEVICE : UM_SPACE_DEFAULT};
    return UM_OK;
}

bool backend_in_kernel(void) {
    return card.is_in_kernel;
}

um_status backend_advise(int device, const page_run *runs, size_t count, um_advice advice) {
    (void)device, (void)runs, (void)count, (void)advice;
    return fail(UM_ERROR_UNSUPPORTED, "this card takes no advice");
}

/* ---- Fences ---- */

struct backend_event {
    bool is_pending;
    size_t waits_before;
};

um_status backend_event_create(int device, backend_event **event) {
    (void)device;
    *event = malloc(sizeof **event);
    if (!*event) return fail_no_memory();
    **event = (backend_event){0};
    card.events++;
    return UM_OK;
}

void backend_event_destroy(backend_event *event) {
    if (event) card.events--;
    free(event);
}

um_status backend_event_record_all(backend_event *event) {
    assert(!card.is_gone);
    if (card.is_capturing) return fail(UM_ERROR_UNSUPPORTED, "a stream is capturing");
    event->is_pending = card.is_busy;
    event->waits_before = card.waits;
    card.fences++;
    return UM_OK;
}

bool backend_event_is_done(backend_event *event) {
    assert(!card.is_gone);
    if (card.waits > event->waits_before) return true;
    return !card.is_old && !(event->is_pending && card.is_busy);
}

bool backend_event_needs_wait(const backend_event *event) {
    (void)event;
    return card.is_old;
}

um_status backend_wait_device(int device, int64_t timeout_ms) {
    (void)device, (void)timeout_ms;
    if (card.is_broken) return fail(UM_ERROR_DEVICE, "the device is broken");
    card.waits += !card.is_in_kernel;
    return UM_OK;
}

um_status backend_event_wait(backend_event *event) {
    (void)event;
    return backend_wait_device(0, 0);
}

bool backend_has_pending_work(void) {
    return card.is_busy;
}

/* ---- Tools. Regions are counted, and must not overlap. ---- */

enum { MAX_REGIONS = 64 };
static page_run regions[MAX_REGIONS];

bool backend_has_memory_tool(void) {
    return card.has_tool;
}

void backend_tool_add_heap(char *start, size_t size) {
    (void)start, (void)size;
    card.tool_heaps++;
}

void backend_tool_remove_heap(char *start) {
    (void)start;
    card.tool_heaps--;
}

void backend_tool_add_region(char *heap_start, char *start, size_t size) {
    if (!card.has_tool) return;
    assert(heap_start == card_allocation_of(start) && size > 0 && card.tool_regions < MAX_REGIONS);
    for (const page_run *at = regions; at < regions + card.tool_regions; at++)
        assert(start >= at->start + at->size || start + size <= at->start);
    regions[card.tool_regions++] = (page_run){start, size};
    card.tool_bytes += size;
}

void backend_tool_remove_region(char *start) {
    if (!card.has_tool) return;
    page_run *at = regions;
    while (at < regions + card.tool_regions && at->start != start) at++;
    assert(at < regions + card.tool_regions);
    card.tool_bytes -= at->size;
    *at = regions[--card.tool_regions];
}
