/* The jagged array as an expert moves it by hand. OpenMP's threads take a few hundred rows at a
 * time, and each part of a pinned buffer is copied while they work on the next. */
#ifndef BENCH_FLAT_H
#define BENCH_FLAT_H

#include "graphs/jagged.h"

/* Both buffers have jagged_flat_size bytes. The parts are a power of two, up to DEVICE_MARKS. */
typedef struct flat_buffers {
    uint32_t *on_host, *on_device;
    size_t parts;
} flat_buffers;

/* Fills the host's buffer, and the device's unless that is NULL. */
void flat_push(const Jagged *jagged, flat_buffers buffers);

/* Brings the values back, by the offsets that flat_push left in the host's buffer. */
void flat_pull(Jagged *jagged, flat_buffers buffers);

#endif
