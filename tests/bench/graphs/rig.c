#include "graphs/rig.h"

#include <stdlib.h>

#include "device/device.h"
#include "graphs/flat.h"
#include "harness/harness.h"

rig rig_make(size_t n_rows) {
    return rig_around(jagged_make(n_rows));
}

rig rig_around(Jagged *host) {
    const size_t n_rows = host->n_rows;
    rig set = {.host = host};
    set.flat_size = jagged_flat_size(set.host);
    set.value_count = jagged_value_count(set.host);
    set.device_sums = device()->allocate(n_rows * sizeof(float));
    device()->clear(set.device_sums, n_rows * sizeof(float));
    return set;
}

void rig_add_flat(rig *set) {
    set->pinned_flat = device()->allocate_pinned(set->flat_size);
    set->device_flat = device()->allocate(set->flat_size);
}

void rig_free(rig *set) {
    if (set->pinned_flat) device()->release_pinned(set->pinned_flat);
    device()->release(set->device_flat);
    device()->release(set->device_sums);
    jagged_free(set->host);
}

void rig_edit(rig *set) {
    jagged_fill(set->host, ++set->stamp);
}

void rig_push_by_hand(const rig *set, size_t parts) {
    flat_push(set->host, (flat_buffers){set->pinned_flat, set->device_flat, parts});
}

void rig_pull_by_hand(const rig *set, size_t parts) {
    flat_pull(set->host, (flat_buffers){set->pinned_flat, set->device_flat, parts});
}

void rig_verify_sums(const rig *set) {
    const size_t n = set->host->n_rows;
    float *sums = BENCH_ARRAY(float, n);
    REQUIRE_OK(um_sync());
    device()->download(sums, set->device_sums, n * sizeof(float));
    REQUIRE(jagged_has_sums(set->host, sums));
    device()->clear(set->device_sums, n * sizeof(float));
    free(sums);
}

void rig_verify(const rig *set, const Jagged *on_device) {
    REQUIRE(on_device);
    REQUIRE_OK(um_launch(sum_rows, set->host->n_rows, on_device, set->device_sums));
    rig_verify_sums(set);
}

void rig_verify_flat(const rig *set) {
    const float *values = jagged_flat_values(set->host, set->device_flat);
    REQUIRE_OK(um_launch(sum_flat, set->host->n_rows, set->device_flat, values, set->device_sums));
    rig_verify_sums(set);
}
