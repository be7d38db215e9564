#include "backend/cuda/code.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/context.h"

/* A module in one context. It lasts as long as the process, so launches read it with no lock. */
struct um_loaded_code {
    struct um_loaded_code *next;
    unsigned long long context;
    CUdeviceptr host_functions;
    CUfunction on_load, entries[];
};
typedef struct um_loaded_code loaded_code;

/* Pinned memory, which the host can still read after a fault. */
static struct {
    _Atomic(char *) text;
    atomic_uint epoch;
} last_words[MAX_DEVICES];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

const char *cuda_last_words(int device) {
    const bool is_current = last_words[device].epoch == backend_epoch(device);
    return is_current && last_words[device].text ? last_words[device].text : "";
}

static int provide_last_words(int device) {
    if (last_words[device].text && last_words[device].epoch == backend_epoch(device)) return 0;
    void *text = NULL;
    const cudaError_t error = cudaHostAlloc(&text, UM_LAST_WORDS_, cudaHostAllocDefault);
    if (error) return (int)error;
    last_words[device].text = memset(text, 0, UM_LAST_WORDS_);
    last_words[device].epoch = backend_epoch(device);
    return 0;
}

static loaded_code *find_loaded(const um_source_module *module, unsigned long long context) {
    loaded_code *found = __atomic_load_n(&module->loaded, __ATOMIC_ACQUIRE);
    while (found && found->context != context) found = found->next;
    return found;
}

static CUresult widen_stack(size_t wanted) {
    size_t present = 0;
    const CUresult result = driver.get_limit(&present, CU_LIMIT_STACK_SIZE);
    return result || present >= wanted ? result : driver.set_limit(CU_LIMIT_STACK_SIZE, wanted);
}

/* Asking for a kernel also loads it, which at its first launch could wait behind a running one. */
static CUresult find_parts(loaded_code *into, CUmodule code, const um_source_module *module) {
    CUresult result = driver.get_function(&into->on_load, code, UM_FIRST_KERNEL_);
    for (size_t k = 0; !result && k < module->entry_count; k++)
        result = driver.get_function(&into->entries[k], code, module->entries[k]);
    if (!result && module->address_count > 0)
        result = driver.get_global(&into->host_functions, NULL, code, UM_HOST_FUNCTIONS_);
    return result ? result : widen_stack(module->stack_bytes);
}

static int load(um_source_module *module, unsigned long long context) {
    loaded_code *made = malloc(sizeof *made + module->entry_count * sizeof *made->entries);
    if (!made) return PLATFORM_NO_MEMORY;
    *made = (loaded_code){.next = module->loaded, .context = context};
    CUmodule code = NULL;
    CUresult result = driver.load_module(&code, module->code);
    if (!result) result = find_parts(made, code, module);
    if (!result) {
        __atomic_store_n(&module->loaded, made, __ATOMIC_RELEASE);
        return 0;
    }
    if (code) (void)driver.unload_module(code);
    free(made);
    return (int)result;
}

int um_impl_load_sources(um_source_module *module, cudaStream_t stream) {
    int device = 0;
    unsigned long long context = 0;
    int error = (int)cudaGetDevice(&device);
    if (!error) error = (int)driver.get_context_id(NULL, &context);
    pthread_mutex_lock(&lock);
    if (!error) error = provide_last_words(device);
    if (!error && !find_loaded(module, context)) error = load(module, context);
    pthread_mutex_unlock(&lock);
    if (error) return error;

    const loaded_code *code = find_loaded(module, context);
    if (code->host_functions)
        error = (int)cudaMemcpyAsync(
            (void *)(uintptr_t)code->host_functions, /* NOLINT(performance-no-int-to-ptr) */
            module->module.functions, module->address_count * sizeof(um_function),
            cudaMemcpyHostToDevice, stream);
    char *text = last_words[device].text;
    return error ? error
                 : (int)driver.launch(code->on_load, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&text},
                                      NULL);
}

int um_impl_start_source(const um_kernel *kernel, const um_grid *grid, const void *arguments) {
    unsigned long long context = 0;
    const CUresult result = driver.get_context_id(NULL, &context);
    if (result) return (int)result;
    const loaded_code *code = find_loaded((const um_source_module *)kernel->module, context);
    if (!code) return CUDA_ERROR_INVALID_CONTEXT;
    CUfunction entry = code->entries[((const um_source_kernel *)kernel)->entry];

    /* C has no use for shared memory, so .shared_bytes asks for none. Only a kernel that makes
     * blocks takes the last three parameters. */
    um_grid shape = *grid;
    void *parameters[] = {
        (void *)arguments,   &shape.n,        &shape.started, &shape.ticket, &shape.guest.nursery,
        &shape.guest.kernel, &shape.guest.tag};
    return (int)driver.launch(entry, shape.grid.x, shape.grid.y, shape.grid.z, shape.block.x,
                              shape.block.y, shape.block.z, 0, shape.stream, parameters, NULL);
}
