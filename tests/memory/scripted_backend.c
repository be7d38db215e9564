#include "memory/scripted_backend.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"

script device;

/* ---- The host heap, through the linker's --wrap ---- */

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);

static bool malloc_fails(void) {
    if (device.mallocs_left == 0) return false;
    if (device.mallocs_left == 1 && device.keeps_failing) return true;
    return --device.mallocs_left == 0;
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

um_status backend_enter(int *current) {
    *current = 0;
    return UM_OK;
}

bool backend_is_gone(void) {
    return device.is_gone;
}

um_status backend_allocate(int on, um_space space, size_t size, char **memory) {
    (void)on, (void)space;
    if (device.is_broken) return fail(UM_ERROR_DEVICE, "the device is broken");
    if (device.capacity && device.bytes + size > device.capacity)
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
    device.bytes += size;
    device.allocations++;
    return UM_OK;
}

static allocation *find_allocation(const char *address) {
    for (allocation *at = allocations; at < allocations + MAX_ALLOCATIONS; at++)
        if (at->state == LIVE && address >= at->start && address < at->start + at->size) return at;
    return NULL;
}

const char *device_allocation_of(const void *address) {
    const allocation *found = find_allocation(address);
    return found ? found->start : NULL;
}

bool backend_free(int on, um_space space, char *memory, size_t size) {
    (void)on, (void)space;
    assert(!device.is_gone);
    if (device.is_capturing) return false;
    pthread_mutex_lock(&lock);
    allocation *found = find_allocation(memory);
    assert(found && found->start == memory && found->size == size);
    found->state = UNUSED;
    munmap(memory - SKEW, size + SKEW);
    pthread_mutex_unlock(&lock);
    device.bytes -= size;
    device.frees++;
    return true;
}

void device_reset(void) {
    for (allocation *at = allocations; at < allocations + MAX_ALLOCATIONS; at++)
        if (at->state == LIVE) at->state = LOST;
    device.bytes = 0;
    backend_epochs[0]++;
}

um_status backend_identify(const void *address, foreign_memory *found) {
    (void)address;
    *found = (foreign_memory){.space = device.knows_foreign ? UM_SPACE_DEVICE : UM_SPACE_DEFAULT};
    return UM_OK;
}

/* ---- Fences ---- */

struct backend_event {
    bool is_pending;
    size_t waits_before;
};

um_status backend_event_create(int on, backend_event **event) {
    (void)on;
    *event = malloc(sizeof **event);
    if (!*event) return fail_no_memory();
    **event = (backend_event){0};
    device.events++;
    return UM_OK;
}

void backend_event_destroy(backend_event *event) {
    if (event) device.events--;
    free(event);
}

um_status backend_event_record_all(backend_event *event) {
    assert(!device.is_gone);
    if (device.is_capturing) return fail(UM_ERROR_UNSUPPORTED, "a stream is capturing");
    event->is_pending = device.is_busy;
    event->waits_before = device.waits;
    device.fences++;
    return UM_OK;
}

bool backend_event_is_done(backend_event *event) {
    assert(!device.is_gone);
    if (device.waits > event->waits_before) return true;
    return !device.is_old && !(event->is_pending && device.is_busy);
}

bool backend_event_needs_wait(const backend_event *event) {
    (void)event;
    return device.is_old;
}

um_status backend_wait_device(int64_t timeout_ms) {
    (void)timeout_ms;
    if (device.is_broken) return fail(UM_ERROR_DEVICE, "the device is broken");
    device.waits++;
    return UM_OK;
}

um_status backend_event_wait(backend_event *event) {
    (void)event;
    return backend_wait_device(0);
}

bool backend_has_pending_work(void) {
    return device.is_busy;
}

/* ---- Tools. Regions are counted, and must not overlap. ---- */

enum { MAX_REGIONS = 64 };
static page_run regions[MAX_REGIONS];

bool backend_has_memory_tool(void) {
    return device.has_tool;
}

void backend_tool_add_heap(char *start, size_t size) {
    (void)start, (void)size;
    device.tool_heaps++;
}

void backend_tool_remove_heap(char *start) {
    (void)start;
    device.tool_heaps--;
}

void backend_tool_add_region(char *heap_start, char *start, size_t size) {
    if (!device.has_tool) return;
    assert(heap_start == device_allocation_of(start) && size > 0 &&
           device.tool_regions < MAX_REGIONS);
    for (const page_run *at = regions; at < regions + device.tool_regions; at++)
        assert(start >= at->start + at->size || start + size <= at->start);
    regions[device.tool_regions++] = (page_run){start, size};
    device.tool_bytes += size;
}

void backend_tool_remove_region(char *start) {
    if (!device.has_tool) return;
    page_run *at = regions;
    while (at < regions + device.tool_regions && at->start != start) at++;
    assert(at < regions + device.tool_regions);
    device.tool_bytes -= at->size;
    *at = regions[--device.tool_regions];
}

/* ---- UM_EXPLAIN ---- */

static backend_describer *describe;

void backend_set_describer(backend_describer *describer) {
    describe = describer;
}

void crash_text_add(crash_text *out, const char *words) {
    out->length +=
        (size_t)snprintf(out->chars + out->length, sizeof out->chars - out->length, "%s", words);
}

void crash_text_add_site(crash_text *out, um_site site) {
    out->length += (size_t)snprintf(out->chars + out->length, sizeof out->chars - out->length,
                                    "%s:%d", site.file, site.line);
}

const char *device_explain(const void *address) {
    static crash_text said;
    said = (crash_text){0};
    return describe(address, &said) ? said.chars : "";
}
