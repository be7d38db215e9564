/* um beside the code that it replaces. docs/performance.md gives the method. */
#include "cases/cases.h"

#if BENCH_CUDA
#define WITH_CUDA(run) run
#else
#define WITH_CUDA(run) without_cuda
static void without_cuda(void) {
    report_skipped("um was built without CUDA");
}
#endif

static const bench_case on_cores[] = {
    {"jagged", case_jagged, "mirror, push and pull of 100,000 rows, against OpenMP by hand"},
    {"tree", case_tree, "the same of a million nodes, against a queue with prefetch"},
    {"xsbench", case_xsbench, "the same of XSBench's tables, against plain copies"},
    {"simplemoc", case_simplemoc, "the same of SimpleMOC's tracks"},
    {"array", case_array, "push and pull of 1 GiB, against plain copies"}};

static const bench_case others[] = {
    {"per-row", case_per_row, "mirror of the rows, against cudaMalloc and cudaMemcpy for each"},
    {"openacc", case_openacc, "the same, against GCC's OpenACC"},
    {"grow", case_grow, "a push with one more node, against a push of the same shape"},
    {"part", case_part, "push and pull of one row of a million, against one of 10,000"},
    {"lengths", case_lengths, "lengths by UM_UP and UM_CONTEXT, against a sibling's"},
    {"endure", case_endure, "time and memory after 200,000 pushes and pulls of changing rows"},
    {"small", case_small, "push of 10 blocks, against one copy"},
    {"kernel", WITH_CUDA(case_kernel),
     "a kernel on a mirror, dense or not, against one on flat data"},
    {"launch", WITH_CUDA(case_launch), "um_launch, against <<<>>>"},
    {"sources", WITH_CUDA(case_sources), "kernels in plain C, against the same through nvcc"},
    {"births", WITH_CUDA(case_births), "um_new in a kernel, against CUDA's malloc"},
    {"homecoming", WITH_CUDA(case_homecoming), "a pull of those, against a copy and a malloc loop"},
    {"steps", WITH_CUDA(case_steps), "growth over 10,000 kernels that make and delete arrays"},
    {"pool", WITH_CUDA(case_pool), "um_new and um_delete, against cudaMallocAsync"},
    {"cold", case_cold, "the first calls of a process"},
    {"new", case_new, "um_new and um_delete, against malloc and free"},
    {"threads", case_threads, "the same on several threads"},
    {"clone", case_clone, "um_clone of a million nodes, against a recursive copy"},
    {"check", case_check, "um_check of a million objects, against a recursive visit"},
    {"scaling", case_scaling, "time per node at ten times the size, for each call that walks"},
    {"watch", case_watch, "programs that do little but allocate, under um-watch and without"},
    {"records", case_records, "memory that um keeps for each object"},
    {"table", case_table, "memory that a mirror keeps for each range"},
    {"stages", WITH_CUDA(case_stages), "pinned memory that copies go through"},
    {"steady", case_steady, "growth of a loop of um_new and um_delete"}};

int main(int argc, char **argv) {
    return bench_main(argc, argv,
                      &(bench_suite){.on_cores = on_cores,
                                     .on_cores_count = sizeof on_cores / sizeof *on_cores,
                                     .others = others,
                                     .others_count = sizeof others / sizeof *others});
}
