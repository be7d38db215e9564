/* Stands in for the launch code that nvcc builds: queues a kernel's CPU twin on the double. */
#include "start_kernel.h"

#include <string.h>

#include "backend/backend.h"

/* The kernel's own arguments follow, at the greatest alignment that the double gives. */
typedef struct twin_launch {
    _Alignas(256) const um_kernel *kernel;
    cuda_double_kernel *global;
    um_grid grid;
} twin_launch;

static cuda_double_kernel *global_twin;

void cuda_double_set_global_twin(cuda_double_kernel *twin) {
    global_twin = twin;
}

static void run_twin(const void *arguments) {
    const twin_launch *launch = arguments;
    if (launch->global) {
        launch->global(launch + 1);
        return;
    }
    if (launch->grid.started)
        __atomic_store_n(launch->grid.started, launch->grid.ticket, __ATOMIC_RELEASE);
    backend_run_twin(launch->kernel, launch->grid.guest, launch + 1, 0, launch->grid.n);
}

static dim3 dim3_of(um_dim size) {
    return (dim3){size.x, size.y, size.z};
}

int cuda_double_start_kernel(const um_kernel *kernel, const um_grid *grid, const void *arguments) {
    if (!kernel->run && !global_twin) return cudaErrorInvalidDeviceFunction;
    /* What NULL means to real launch code depends on how that was compiled. */
    if (!grid->stream) return cudaErrorInvalidResourceHandle;
    const size_t size = kernel->arguments->size;
    const twin_launch head = {kernel, kernel->run ? NULL : global_twin, *grid};
    char bytes[sizeof head + size]; /* not on the heap, where tests count um's own requests */
    memcpy(bytes, &head, sizeof head);
    if (size > 0) memcpy(bytes + sizeof head, arguments, size);
    const cuda_double_shape shape = {dim3_of(grid->grid), dim3_of(grid->block), grid->shared_bytes,
                                     grid->stream};
    return (int)cuda_double_launch(shape, run_twin, bytes, sizeof bytes);
}
