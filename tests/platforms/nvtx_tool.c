#include "nvtx_tool.h"

#define NVTX_NO_IMPL
#include <dlfcn.h>
#include <nvtx3/nvToolsExtMem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_AREAS = 4096 };

/* A heap, or a region of one. The tests that attach the tool call um from one thread. */
typedef struct area {
    uintptr_t start, end;
    const struct area *heap;
} area;

static area areas[MOST_AREAS];
static bool is_memory_tool;
static char ranges[4096];

static void insist(bool holds, const char *rule) {
    if (holds) return;
    fprintf(stderr, "NVTX tool: %s\n", rule);
    abort();
}

static area *find(uintptr_t start, uintptr_t end, bool is_region) {
    for (area *each = areas; each < areas + MOST_AREAS; each++)
        if (each->start < end && start < each->end && (each->heap != NULL) == is_region)
            return each;
    return NULL;
}

static area *add(const nvtxMemVirtualRangeDesc_t *range, const area *heap) {
    const area added = {(uintptr_t)range->ptr, (uintptr_t)range->ptr + range->size, heap};
    insist(range->size > 0 && !find(added.start, added.end, heap != NULL), "empty or overlapping");
    insist(!heap || (heap->start <= added.start && added.end <= heap->end), "outside its heap");
    area *place = areas;
    while (place->end) insist(++place < areas + MOST_AREAS, "too many regions");
    *place = added;
    return place;
}

static nvtxMemHeapHandle_t add_heap(nvtxDomainHandle_t domain, const nvtxMemHeapDesc_t *heap) {
    (void)domain;
    insist(heap->extCompatID == NVTX_EXT_COMPATID_MEM && heap->structSize == sizeof *heap, "unset");
    return (nvtxMemHeapHandle_t)add(heap->typeSpecificDesc, NULL);
}

static void remove_heap(nvtxDomainHandle_t domain, nvtxMemHeapHandle_t handle) {
    (void)domain;
    const area *heap = (const area *)handle;
    insist(heap->end != 0, "no such heap");
    for (area *each = areas; each < areas + MOST_AREAS; each++)
        if (each == heap || each->heap == heap) *each = (area){0};
}

static void add_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsRegisterBatch_t *batch) {
    (void)domain;
    const nvtxMemVirtualRangeDesc_t *regions = batch->regionDescElements;
    for (size_t i = 0; i < batch->regionCount; i++) add(&regions[i], (const area *)batch->heap);
}

static void remove_regions(nvtxDomainHandle_t domain,
                           const nvtxMemRegionsUnregisterBatch_t *batch) {
    (void)domain;
    for (size_t i = 0; i < batch->refCount; i++) {
        const uintptr_t start = (uintptr_t)batch->refElements[i].pointer;
        area *region = find(start, start + 1, true);
        insist(region && region->start == start, "no such region");
        *region = (area){0};
    }
}

static int push_range(const char *name) {
    const size_t used = strlen(ranges);
    return snprintf(ranges + used, sizeof ranges - used, "%s(", name);
}

static int pop_range(void) {
    const size_t used = strlen(ranges);
    return snprintf(ranges + used, sizeof ranges - used, ")");
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table = NULL;
    unsigned size = 0;
    callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
    *table[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push_range;
    *table[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop_range;
    return 1;
}

int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module) {
    if (!is_memory_tool || module->moduleId != NVTX_EXT_MODULEID_MEM) return 0;
    intptr_t *slots = module->segments->functionSlots;
    slots[NVTX3EXT_CBID_nvtxMemHeapRegister] = (intptr_t)add_heap;
    slots[NVTX3EXT_CBID_nvtxMemHeapUnregister] = (intptr_t)remove_heap;
    slots[NVTX3EXT_CBID_nvtxMemRegionsRegister] = (intptr_t)add_regions;
    slots[NVTX3EXT_CBID_nvtxMemRegionsUnregister] = (intptr_t)remove_regions;
    return 1;
}

void tool_attach(bool watches_memory) {
    Dl_info self;
    insist(dladdr(areas, &self) != 0, "cannot find its own file");
    setenv("NVTX_INJECTION64_PATH", self.dli_fname, 1);
    is_memory_tool = watches_memory;
}

bool tool_forbids(const void *address) {
    const uintptr_t at = (uintptr_t)address;
    return find(at, at + 1, false) && !find(at, at + 1, true);
}

const char *tool_ranges(void) {
    return ranges;
}
