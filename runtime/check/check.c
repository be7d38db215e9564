/* um_check. */
#include "base/error.h"
#include "nursery/keeper.h"
#include "walk/admit.h"
#include "walk/request.h"

static um_status check(request *asked) {
    static const walk_rules rules = {.admit = admit_usable,
                                     .kinds = KIND_BIT(VIEW) | KINDS_OUTWARD,
                                     .flaws = FLAWS_LIST,
                                     .walker_size = sizeof(gpu_walker)};
    const um_type *type = asked->type;
    const void *root = asked->root;
    const um_options *options = asked->options;
    int device = 0;
    TRY(request_enter(options, TAKES_COUNT | TAKES_CONTEXT, &device));
    if (!root) return UM_OK;
    TRY(keepers_begin_reading());
    graph found;
    gpu_walker gpu;
    graph_begin(&found);
    gpu_walk_begin(&gpu, &rules, &found, request_context(options, root), device);
    const um_status status = walk_from(&gpu.walk, type, root, request_count(options, type, root));
    walk_end(&gpu.walk);
    graph_end(&found);
    backend_end_host_access();
    return status;
}

um_status um_impl_check(um_site site, const um_type *type, const void *root,
                        const um_options *options) {
    return request_call("um_check", site, check, &(request){type, root, options, NULL});
}

um_status um_impl_check_by(const um_caller *by, const void *root, const um_options *options) {
    return um_impl_check(by->site, type_of_caller(by), root, options_or_none(options));
}
