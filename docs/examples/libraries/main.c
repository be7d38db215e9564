/* Hands the arrays inside a mirror to cuSPARSE, cuBLAS and Thrust. One sweep of a solver, with a
 * kernel of um's in it, is captured as a CUDA graph, and replayed after each push. Every result is
 * held against the host's. */
#include "batch.um.h"
#include "host.h"
#include "peak.h"

#include <cublas_v2.h>
#include <cusparse.h>
#include <stdlib.h>
#include <string.h>

enum { SYSTEMS = 6, STEPS = 4, SWEEPS = 10, BLAS_WORKSPACE = 4 << 20, SKIPPED = 77 };

/* um and all these libraries return 0 for success. */
#define MUST(call) must((int)(call), __LINE__)
static void must(int status, int line) {
    if (status == 0) return;
    fprintf(stderr, "%s:%d: failed with %d\n", __FILE__, line, status);
    exit(EXIT_FAILURE);
}

typedef struct Gpu {
    cudaStream_t stream;
    cublasHandle_t blas;
    cusparseHandle_t sparse;
    void *workspace;
} Gpu;

/* One system as the libraries see it. Its addresses outlast a push, for as long as each array keeps
 * its host address and fits its room. */
typedef struct View {
    double *x, *b, *residual, *norm;
    cusparseSpMatDescr_t a;
    cusparseDnVecDescr_t x_vector, residual_vector;
    void *buffer;
} View;

static const double one = 1, minus_one = -1;

static Gpu gpu_open(void) {
    Gpu gpu;
    MUST(cudaStreamCreate(&gpu.stream));
    MUST(cudaMalloc(&gpu.workspace, BLAS_WORKSPACE));
    MUST(cublasCreate(&gpu.blas));
    MUST(cublasSetStream(gpu.blas, gpu.stream));
    MUST(cublasSetWorkspace(gpu.blas, gpu.workspace, BLAS_WORKSPACE));
    MUST(cublasSetPointerMode(gpu.blas, CUBLAS_POINTER_MODE_DEVICE));
    MUST(cusparseCreate(&gpu.sparse));
    MUST(cusparseSetStream(gpu.sparse, gpu.stream));
    return gpu;
}

static void gpu_close(const Gpu *gpu) {
    MUST(cusparseDestroy(gpu->sparse));
    MUST(cublasDestroy(gpu->blas));
    MUST(cudaFree(gpu->workspace));
    MUST(cudaStreamDestroy(gpu->stream));
}

/* s is the host's. um_device_address takes any of its arrays, or the address of a field. */
static View view_open(const Gpu *gpu, Batch *mirror, System *s) {
    View view = {.x = um_device_address(mirror, s->x),
                 .b = um_device_address(mirror, s->b),
                 .residual = um_device_address(mirror, s->residual),
                 .norm = um_device_address(mirror, &s->norm)};
    int *starts = um_device_address(mirror, s->a.starts);
    int *columns = um_device_address(mirror, s->a.columns);
    double *values = um_device_address(mirror, s->a.values);
    MUST(um_last_status());

    size_t bytes;
    MUST(cusparseCreateCsr(&view.a, s->a.n, s->a.n, s->a.n_values, starts, columns, values,
                           CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                           CUDA_R_64F));
    MUST(cusparseCreateDnVec(&view.x_vector, s->a.n, view.x, CUDA_R_64F));
    MUST(cusparseCreateDnVec(&view.residual_vector, s->a.n, view.residual, CUDA_R_64F));
    MUST(cusparseSpMV_bufferSize(gpu->sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &minus_one, view.a,
                                 view.x_vector, &one, view.residual_vector, CUDA_R_64F,
                                 CUSPARSE_SPMV_ALG_DEFAULT, &bytes));
    MUST(cudaMalloc(&view.buffer, bytes));
    return view;
}

static void view_close(const View *view) {
    MUST(cusparseDestroySpMat(view->a));
    MUST(cusparseDestroyDnVec(view->x_vector));
    MUST(cusparseDestroyDnVec(view->residual_vector));
    MUST(cudaFree(view->buffer));
}

/* For each system: residual = b - A x, its norm, and the correction of x. */
static cudaGraphExec_t capture_sweep(const Gpu *gpu, const Batch *batch, Batch *mirror,
                                     const View *views) {
    MUST(cudaStreamBeginCapture(gpu->stream, cudaStreamCaptureModeGlobal));
    for (int k = 0; k < batch->n_systems; k++) {
        const View *view = &views[k];
        const int n = batch->systems[k].a.n;
        MUST(cublasDcopy(gpu->blas, n, view->b, 1, view->residual, 1));
        MUST(cusparseSpMV(gpu->sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &minus_one, view->a,
                          view->x_vector, &one, view->residual_vector, CUDA_R_64F,
                          CUSPARSE_SPMV_ALG_DEFAULT, view->buffer));
        MUST(cublasDnrm2(gpu->blas, n, view->residual, 1, view->norm));
        const um_shape shape = {.n = (size_t)n, .stream = gpu->stream};
        MUST(um_launch_with(correct, shape, mirror, k));
    }
    cudaGraph_t graph;
    cudaGraphExec_t sweep;
    MUST(cudaStreamEndCapture(gpu->stream, &graph));
    MUST(cudaGraphInstantiate(&sweep, graph, 0));
    MUST(cudaGraphDestroy(graph));
    return sweep;
}

/* Takes the same step on the host, and tells whether the GPU has agreed. */
static bool verify(int step, const Batch *batch, const long *peaks, Batch *reference) {
    bool agrees = true;
    batch_load(reference, step);
    for (int k = 0; k < batch->n_systems; k++) {
        System *expected = &reference->systems[k];
        for (int sweep = 0; sweep < SWEEPS; sweep++) system_sweep(expected);
        const double distance = system_distance(&batch->systems[k], expected);
        const bool is_right = distance < 1e-12 && peaks[k] == system_peak(expected);
        printf("step %d, system %d: residual %.6f, peak at %4ld, %.0e from the host's: %s\n", step,
               k, batch->systems[k].norm, peaks[k], distance, is_right ? "ok" : "WRONG");
        agrees &= is_right;
    }
    return agrees;
}

int main(void) {
    if (strcmp(um_backend(), "cuda") != 0) {
        puts("skipped: cuBLAS, cuSPARSE and Thrust need a GPU");
        return SKIPPED;
    }
    const Gpu gpu = gpu_open();
    Batch *batch = batch_new(SYSTEMS), *reference = batch_new(SYSTEMS);
    Batch *mirror = um_mirror(batch);
    MUST(!mirror);
    View views[SYSTEMS];
    for (int k = 0; k < SYSTEMS; k++) views[k] = view_open(&gpu, mirror, &batch->systems[k]);
    cudaGraphExec_t sweep = capture_sweep(&gpu, batch, mirror, views);

    bool agrees = true;
    for (int step = 0; step < STEPS; step++) {
        /* um knows nothing of a replay or a library's work: the stream is what orders them. */
        batch_load(batch, step);
        MUST(um_push(mirror, .stream = gpu.stream));
        for (int k = 0; k < SWEEPS; k++) MUST(cudaGraphLaunch(sweep, gpu.stream));
        MUST(um_pull(mirror, .stream = gpu.stream));

        long peaks[SYSTEMS];
        for (int k = 0; k < SYSTEMS; k++)
            peaks[k] = peak_of(views[k].x, batch->systems[k].a.n, gpu.stream);
        agrees &= verify(step, batch, peaks, reference);
    }

    MUST(cudaGraphExecDestroy(sweep));
    for (int k = 0; k < SYSTEMS; k++) view_close(&views[k]);
    MUST(um_delete(mirror));
    gpu_close(&gpu);
    batch_free(reference);
    batch_free(batch);
    return agrees ? EXIT_SUCCESS : EXIT_FAILURE;
}
