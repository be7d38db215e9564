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

static const bench_case cases[] = {
    {"jagged", case_jagged, "mirror, push and pull of 100,000 rows, against flattening by hand"},
    {"per-row", case_per_row, "their mirror, against cudaMalloc and cudaMemcpy for each row"},
    {"openacc", case_openacc, "their mirror, against GCC's OpenACC"},
    {"tree", case_tree, "mirror and push of a million nodes, against recursive flattening"},
    {"grow", case_grow, "a push with one more node, against a push of the same shape"},
    {"part", case_part, "push and pull of one row of a million, against one of 10,000"},
    {"lengths", case_lengths, "lengths by UM_UP and UM_CONTEXT, against a sibling's"},
    {"endure", case_endure, "time and memory after 200,000 pushes and pulls of changing rows"},
    {"array", case_array, "push and pull of 1 GiB, against the pinned link's rate"},
    {"small", case_small, "push of 10 blocks, against one copy"},
    {"kernel", WITH_CUDA(case_kernel),
     "a kernel on a mirror, dense or not, against one on flat data"},
    {"launch", WITH_CUDA(case_launch), "um_launch, against <<<>>>"},
    {"sources", WITH_CUDA(case_sources), "kernels in plain C, against the same through nvcc"},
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
    return bench_main(argc, argv, cases, sizeof cases / sizeof *cases);
}
