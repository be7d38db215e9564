/* um_launch and um_launch_with: shapes the grid, checks the arguments, and starts the kernel. */
#include "base/error.h"
#include "base/settings.h"
#include "base/stack.h"
#include "launch/hidden.h"
#include "objects/adoption.h"
#include "walk/admit.h"
#include "walk/link.h"
#include "walk/request.h"

enum { USUAL_BLOCK = 256, MAX_BLOCK = 1024, MAX_BLOCK_Z = 64, MAX_GRID_YZ = 65535 };
static const size_t max_grid_x = 0x7FFFFFFF;
static const size_t max_n = (size_t)1 << 62;

static bool is_given(um_dim size) {
    return size.x || size.y || size.z;
}

static um_dim filled_in(um_dim size) {
    return (um_dim){size.x ? size.x : 1, size.y ? size.y : 1, size.z ? size.z : 1};
}

static um_status shape_block(const um_shape *shape, um_dim *size, size_t *threads) {
    *size = is_given(shape->block) ? filled_in(shape->block) : (um_dim){USUAL_BLOCK, 1, 1};
    *threads = (size_t)size->x * size->y * size->z;
    if (size->x <= MAX_BLOCK && size->y <= MAX_BLOCK && size->z <= MAX_BLOCK_Z &&
        *threads <= MAX_BLOCK)
        return UM_OK;
    return fail(UM_ERROR_ARGUMENT,
                "a block of %u x %u x %u threads is past CUDA's limits; use at most %d in all, and "
                "%d in z",
                size->x, size->y, size->z, MAX_BLOCK, MAX_BLOCK_Z);
}

static um_status shape_grid(const um_kernel *kernel, const um_shape *shape, um_grid *grid) {
    *grid = (um_grid){.n = shape->n, .shared_bytes = shape->shared_bytes, .stream = shape->stream};
    size_t threads = 0;
    TRY(shape_block(shape, &grid->block, &threads));
    if (shape->n > max_n)
        return fail(UM_ERROR_ARGUMENT, "n is %td, which is negative or past the limit of 2^62",
                    (ptrdiff_t)shape->n);
    if (!is_given(shape->grid)) {
        const size_t blocks = (shape->n + threads - 1) / threads;
        /* The threads of a UM_KERNEL loop over the indices that are left. */
        if (blocks > max_grid_x && !kernel->run)
            return fail(UM_ERROR_ARGUMENT,
                        "n is %zu, which takes %zu blocks of %zu threads, and a UM_GLOBAL can have "
                        "2^31 - 1; give a larger .block, or a .grid and a loop in the kernel",
                        shape->n, blocks, threads);
        grid->grid = (um_dim){(unsigned)(blocks < max_grid_x ? blocks : max_grid_x), 1, 1};
        return UM_OK;
    }

    const um_dim size = grid->grid = filled_in(shape->grid);
    if (!is_given(shape->block))
        return fail(UM_ERROR_ARGUMENT,
                    "the shape has a .grid but no .block; give both, or only .n");
    const size_t blocks = (size_t)size.x * size.y * size.z;
    if (size.x > max_grid_x || size.y > MAX_GRID_YZ || size.z > MAX_GRID_YZ ||
        blocks > max_n / threads)
        return fail(UM_ERROR_ARGUMENT,
                    "a grid of %u x %u x %u blocks is past the limits; use at most 2^31 - 1 in x, "
                    "%d in y and z, and 2^62 threads",
                    size.x, size.y, size.z, MAX_GRID_YZ);
    if (grid->n == 0) grid->n = blocks * threads;
    return UM_OK;
}

/* Sets has_more if the walk passed over a flaw, or left something unread. */
static um_status walk_launch(int device, launch_request *request, bool is_shallow,
                             flaw_policy flaws, bool *has_more) {
    const walk_rules rules = {.admit = admit_usable,
                              .kinds = KIND_BIT(VIEW) | KINDS_OUTWARD,
                              .flaws = flaws,
                              .is_shallow = is_shallow,
                              .walker_size = is_shallow ? 0 : sizeof(gpu_walker),
                              .merge = gpu_walk_merge};
    edge few[32];
    graph found;
    gpu_walker gpu;
    graph_begin(&found);
    VECTOR_ON(found.edges, few);
    gpu_walk_begin(&gpu, &rules, &found, thread_context, device);
    gpu.module = request->kernel->module;
    gpu.walk.scan.scope.n = request->grid.n;
    const um_status status =
        walk_arguments(&gpu.walk, request->kernel->arguments, request->arguments);
    request->touches_host = gpu.touches_host || gpu.walk.scan.has_skipped;
    *has_more = gpu.has_depth || gpu.walk.scan.has_skipped || gpu.walk.has_flaws;
    if (!is_shallow) trace_note("checked %zu pointers in depth", found.edges.count - 1);
    walk_end(&gpu.walk);
    graph_end(&found);
    return status;
}

/* A kernel may take NULL, but this one is a failure that the program has not looked at. */
static um_status refuse_failed_mirror(const launch_request *request) {
    const um_type *parameters = request->kernel->arguments;
    for (size_t i = 0; i < parameters->active_count; i++) {
        const um_field *each = &parameters->fields[i];
        if (type_is(each->type, KINDS_FOLLOWED) && each->type->element &&
            each->type->element->id == refused_mirror_id &&
            !scan_pointer((const char *)request->arguments + each->offset))
            return fail(UM_ERROR_ARGUMENT,
                        "%s is NULL, as um_mirror gave for a %s when it failed; test its result",
                        each->name, each->type->element->name);
    }
    refused_mirror_id = 0;
    return UM_OK;
}

static um_status check_arguments(int device, launch_request *request, check_level level) {
    request->touches_host = level == CHECK_OFF;
    if (level == CHECK_OFF || !(request->kernel->arguments->flags & UM_HAS_LINKS)) return UM_OK;
    if (refused_mirror_id) TRY(refuse_failed_mirror(request));
    bool has_more = false;
    if (level == CHECK_ARGS) return walk_launch(device, request, true, FLAWS_LIST, &has_more);

    /* Mirrors and plain arrays leave nothing to read, and so nothing to wait for. */
    TRY(walk_launch(device, request, true, FLAWS_IGNORE, &has_more));
    if (!has_more) return UM_OK;
    TRY(backend_begin_host_access(WAIT_FOR_HOST_WRITERS));
    const um_status status = walk_launch(device, request, false, FLAWS_LIST, &has_more);
    backend_end_host_access();
    return status;
}

/* What the pointers among a launch's arguments lead to. */
typedef struct argument_search {
    const char *arguments;
    bool is_maker;
    keeper *first_mirror;
    size_t first_offset;
    um_status status;
} argument_search;

static bool look_at_argument(void *shared, leaf found) {
    argument_search *job = shared;
    if (!type_is(found.type, KINDS_RELOCATED | KIND_BIT(DEVICE))) return false;
    const char *target = scan_pointer(job->arguments + found.offset);
    place where;
    job->status = request_catch_up(target);
    keeper *own = place_in_um(target, &where) && where.copy ? where.copy->keeper : NULL;
    if (own && job->is_maker && job->first_mirror && job->first_mirror != own)
        (found.offset < job->first_offset ? job->first_mirror : own)->has_guests = true;
    if (own && (!job->first_mirror || found.offset < job->first_offset)) {
        job->first_mirror = own;
        job->first_offset = found.offset;
    }
    return job->status != UM_OK;
}

/* Also has um hear of the young blocks among the arguments, before they are checked. */
static um_status find_keeper(int device, launch_request *request, keeper **found) {
    const um_type *type = request->kernel->arguments;
    if (!(type->flags & UM_IS_MAKER) && !backend_has_news) return UM_OK;
    argument_search job = {.arguments = request->arguments, .is_maker = type->flags & UM_IS_MAKER};
    type_visit(type, (span){0, type->size}, look_at_argument, &job);
    if (job.status != UM_OK || !(type->flags & UM_IS_MAKER)) return job.status;
    *found = job.first_mirror ? job.first_mirror : default_keeper(device);
    if ((*found)->device == device) return UM_OK;
    return fail(UM_ERROR_DEVICE,
                "the kernel would make blocks in a mirror on device %d, but runs on device %d; "
                "launch it there",
                (*found)->device, device);
}

/* hidden is NULL unless the kernel reads globals. */
static um_status launch(launch_request *request, const um_shape *shape, hidden_arguments *hidden) {
    int device = 0;
    TRY(backend_enter(&device));
    TRACE_CALL(NULL);
    check_level level = settings_get()->check;
    if (level == CHECK_BY_CALLER) level = request->is_release ? CHECK_ARGS : CHECK_DEEP;
    request->is_release = level != CHECK_DEEP;
    TRY(shape_grid(request->kernel, shape, &request->grid));
    keeper *maker = NULL;
    TRY(find_keeper(device, request, &maker));
    TRY(check_arguments(device, request, level));
    keeper_escort escort;
    if (maker) keeper_escort_begin(&escort, maker, request);
    request->touches_host |= maker && !maker->calls->is_mirror;
    trace_amount(request->kernel->arguments->size, "of arguments");
    if (request->grid.n == 0) return UM_OK;
    TRACE_PHASE(PHASE_QUEUEING);
    if (hidden) TRY(hidden_place(hidden, device, shape->stream));
    backend_trace_begin(request->kernel->name);
    const um_status status = backend_launch(device, request);
    backend_trace_end();
    return status;
}

typedef struct launch_job {
    launch_request *request;
    const um_shape *shape;
} launch_job;

static int run_launch(void *arguments) {
    const launch_job *job = arguments;
    return (int)launch(job->request, job->shape, NULL);
}

static int run_launch_with_globals(void *arguments) {
    const launch_job *job = arguments;
    hidden_arguments hidden;
    TRY(hidden_gather(&hidden, (const um_source_kernel *)job->request->kernel,
                      job->request->arguments));
    job->request->arguments = hidden.bytes;
    um_status status = launch(job->request, job->shape, &hidden);
    if (status == UM_OK) {
        current_call->outcome = "failed";
        status = hidden_finish(&hidden, job->shape->stream);
    }
    hidden_release(&hidden);
    return (int)status;
}

static inline um_status launch_by(int (*run)(void *), um_site site, bool is_release,
                                  const um_kernel *kernel, const um_shape *shape,
                                  const void *arguments) {
    api_call call;
    call_begin(&call, kernel->name, site);
    call.outcome = "not launched";
    launch_request request = {
        .kernel = kernel, .site = site, .arguments = arguments, .is_release = is_release};
    with_ample_stack(run, &(launch_job){&request, shape});
    return call_end(&call);
}

um_status um_impl_launch(um_site site, bool is_release, const um_kernel *kernel,
                         const um_shape *shape, const void *arguments) {
    return launch_by(run_launch, site, is_release, kernel, shape, arguments);
}

um_status um_impl_launch_source(um_site site, bool is_release, const um_source_kernel *kernel,
                                const um_shape *shape, const void *parameters) {
    return launch_by(kernel->hidden_count > 0 ? run_launch_with_globals : run_launch, site,
                     is_release, &kernel->kernel, shape, parameters);
}
