/* On a GPU: um's first call is made in a green context, which the program then destroys. The double
 * has no such contexts. */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>

#include "support/require.h"
#include "table.um.h"

#define DRIVER(name) ((__typeof__(name) *)entry_point(#name))

enum { COUNT = 1000, SKIPPED = 77 };

typedef void any_function(void);

static any_function *entry_point(const char *name) {
    any_function *found = NULL;
    cudaGetDriverEntryPointByVersion(name, (void **)&found, 12050, cudaEnableDefault, NULL);
    REQUIRE(found);
    return found;
}

static CUgreenCtx enter_green_context(void) {
    CUdevResource all, part;
    CUdevResourceDesc description = NULL;
    CUgreenCtx green = NULL;
    CUcontext context = NULL;
    unsigned parts = 1;
    REQUIRE(!DRIVER(cuDeviceGetDevResource)(0, &all, CU_DEV_RESOURCE_TYPE_SM));
    REQUIRE(!DRIVER(cuDevSmResourceSplitByCount)(&part, &parts, &all, NULL, 0, 8));
    REQUIRE(!DRIVER(cuDevResourceGenerateDesc)(&description, &part, 1));
    REQUIRE(!DRIVER(cuGreenCtxCreate)(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    REQUIRE(!DRIVER(cuCtxFromGreenCtx)(&context, green) && !DRIVER(cuCtxSetCurrent)(context));
    return green;
}

int main(void) {
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess) {
        puts("Skipped: there is no GPU");
        return SKIPPED;
    }
    CUgreenCtx green = enter_green_context();
    CUstream stream = NULL;
    REQUIRE(!DRIVER(cuGreenCtxStreamCreate)(&stream, green, CU_STREAM_NON_BLOCKING, 0));
    int *values = um_new_array_in(UM_SPACE_PINNED, int, COUNT);
    REQUIRE(values && strcmp(um_backend(), "cuda") == 0);
    REQUIRE(!um_launch(increment, COUNT, values) && !um_sync());
    REQUIRE(!um_launch_with(increment, ((um_shape){.n = COUNT, .stream = stream}), values));
    REQUIRE(!um_sync(.stream = stream) && values[COUNT - 1] == 2);

    REQUIRE(!cudaStreamDestroy(stream) && !DRIVER(cuCtxSetCurrent)(NULL));
    REQUIRE(!DRIVER(cuGreenCtxDestroy)(green));
    REQUIRE(!um_launch(increment, COUNT, values) && !um_sync() && values[COUNT - 1] == 3);
    return um_delete(values);
}
