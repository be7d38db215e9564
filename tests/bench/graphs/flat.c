#include "graphs/flat.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "device/device.h"
#include "harness/cores.h"

enum { PART_CHUNKS = 32, CHUNKS = DEVICE_MARKS * PART_CHUNKS };

typedef struct moving {
    const Jagged *jagged;
    flat_buffers buffers;
    float *values, *device_values;
    size_t part_chunks;
    uint32_t starts[CHUNKS + 1]; /* the offset of each chunk's values */
    atomic_size_t filled[DEVICE_MARKS];
    atomic_bool has_arrived[DEVICE_MARKS];
} moving;

static void begin(moving *job) {
    job->values = jagged_flat_values(job->jagged, job->buffers.on_host);
    if (job->buffers.on_device)
        job->device_values = jagged_flat_values(job->jagged, job->buffers.on_device);
    job->part_chunks = CHUNKS / job->buffers.parts;
}

static size_t first_row(const moving *job, size_t chunk) {
    return job->jagged->n_rows * chunk / CHUNKS;
}

static void count_chunk(void *shared, size_t chunk) {
    moving *job = shared;
    uint32_t count = 0;
    for (size_t i = first_row(job, chunk), end = first_row(job, chunk + 1); i < end; i++)
        count += (uint32_t)job->jagged->rows[i].n;
    job->starts[chunk + 1] = count;
}

static void fill_chunk(void *shared, size_t chunk) {
    moving *job = shared;
    uint32_t offset = job->starts[chunk];
    for (size_t i = first_row(job, chunk), end = first_row(job, chunk + 1); i < end; i++) {
        const Row row = job->jagged->rows[i];
        job->buffers.on_host[i] = offset;
        memcpy(job->values + offset, row.values, (size_t)row.n * sizeof(float));
        offset += (uint32_t)row.n;
    }
    const size_t part = chunk / job->part_chunks;
    if (++job->filled[part] < job->part_chunks || !job->device_values) return;
    const size_t first = job->starts[part * job->part_chunks];
    const size_t count = job->starts[(part + 1) * job->part_chunks] - first;
    device()->queue_upload(job->device_values + first, job->values + first, count * sizeof(float));
}

void flat_push(const Jagged *jagged, flat_buffers buffers) {
    moving job = {.jagged = jagged, .buffers = buffers};
    begin(&job);
    cores_share(count_chunk, &job, CHUNKS);
    for (size_t i = 0; i < CHUNKS; i++) job.starts[i + 1] += job.starts[i];
    cores_share(fill_chunk, &job, CHUNKS);
    buffers.on_host[jagged->n_rows] = job.starts[CHUNKS];
    if (buffers.on_device)
        device()->upload(buffers.on_device, buffers.on_host,
                         (jagged->n_rows + 1) * sizeof(uint32_t));
}

/* One thread waits in the driver, so that the others do not meet in its lock. */
static void scatter_chunk(void *shared, size_t chunk) {
    moving *job = shared;
    const size_t part = chunk / job->part_chunks;
    if (chunk % job->part_chunks == 0) {
        device()->await_mark(part);
        job->has_arrived[part] = true;
    }
    while (!job->has_arrived[part]) sched_yield();
    for (size_t i = first_row(job, chunk), end = first_row(job, chunk + 1); i < end; i++) {
        const Row row = job->jagged->rows[i];
        memcpy(row.values, job->values + job->buffers.on_host[i], (size_t)row.n * sizeof(float));
    }
}

void flat_pull(Jagged *jagged, flat_buffers buffers) {
    moving job = {.jagged = jagged, .buffers = buffers};
    begin(&job);
    for (size_t part = 0; part < buffers.parts; part++) {
        const size_t first = buffers.on_host[first_row(&job, part * job.part_chunks)];
        const size_t end = buffers.on_host[first_row(&job, (part + 1) * job.part_chunks)];
        device()->queue_download(job.values + first, job.device_values + first,
                                 (end - first) * sizeof(float), part);
    }
    cores_share(scatter_chunk, &job, CHUNKS);
}
