#include "pack/stream.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/settings.h"
#include "base/threads.h"

/* More threads would only wait for their turn at the checksum. */
enum { MAX_WIDTH = 6, BYTES_PER_THREAD = 512 << 10, CACHED_SIZE = 128 << 10 };
enum { SPIN_NS = 1000 * 1000, NAP_NS = 50 * 1000, TEST_BUFFERS = 64 };

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

size_t stream_step(const image_port *port, size_t offset) {
    const test_mode test = settings_get()->test;
    const size_t step = test == TEST_THREADS ? FRAME_SIZE + port->total / TEST_BUFFERS
                        : test == TEST_SLOW  ? SIZE_MAX
                                             : CACHED_SIZE;
    return least(step, port->total - offset);
}

/* ---- A pass ---- */

/* What a pass has of one buffer. */
typedef struct piece {
    char *bytes;
    span of;
    image_buffer ended; /* the buffer, if nothing of it is left after this */
} piece;

/* The caller opens each piece, any thread claims, moves and sums it, and the caller closes it. */
typedef struct pass {
    stream *through;
    size_t size;
    pass_work work;
    pthread_t caller;
    size_t most_open;

    piece pieces[MAX_OPEN_BUFFERS];
    size_t opened_size, closed;
    atomic_size_t opened, claimed, summed;
    atomic_bool is_chore_taken, is_over;
} pass;

/* The other end of a port may keep all threads waiting for long. *since is 0 at first. */
static void idle(int64_t *since) {
    if (*since == 0) *since = now_ns();
    if (now_ns() - *since < SPIN_NS)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
}

static um_status open_buffer(stream *through) {
    through->used = 0;
    return through->port->open(through->port, through->passed, &through->buffer);
}

static um_status open_piece(pass *on) {
    stream *through = on->through;
    if (through->used == through->buffer.size) TRY(open_buffer(through));
    const size_t left = through->buffer.size - through->used;
    const size_t size = least(left, on->size - on->opened_size);
    on->pieces[on->opened % MAX_OPEN_BUFFERS] =
        (piece){through->buffer.bytes + through->used,
                {on->opened_size, size},
                size == left ? through->buffer : (image_buffer){0}};
    through->used += size;
    through->passed += size;
    on->opened_size += size;
    on->opened++;
    return UM_OK;
}

static um_status close_piece(pass *on) {
    image_port *port = on->through->port;
    const image_buffer ended = on->pieces[on->closed++ % MAX_OPEN_BUFFERS].ended;
    return ended.bytes && port->close ? port->close(port, ended) : UM_OK;
}

/* False if it has got none. */
static bool move_piece(pass *on) {
    size_t index = on->claimed;
    if (index == on->opened || !atomic_compare_exchange_strong(&on->claimed, &index, index + 1))
        return false;
    const piece own = on->pieces[index % MAX_OPEN_BUFFERS];
    if (on->work.move) on->work.move(on->work.job, own.bytes, own.of);
    for (int64_t since = 0; on->summed != index;) idle(&since);
    checksum_add(on->through->sum, own.bytes, own.of.size);
    on->summed++;
    return true;
}

static um_status lead(pass *on) {
    for (int64_t since = 0; on->opened_size < on->size || on->closed < on->opened;) {
        if (on->closed < on->summed) {
            TRY(close_piece(on));
        } else if (on->opened_size < on->size && on->opened - on->closed < on->most_open) {
            TRY(open_piece(on));
        } else if (!move_piece(on)) {
            idle(&since);
            continue;
        }
        since = 0;
    }
    return UM_OK;
}

static um_status take_chore(pass *on) {
    const bool is_own = on->work.chore && !atomic_exchange(&on->is_chore_taken, true);
    return is_own ? on->work.chore(on->work.job) : UM_OK;
}

/* A worker keeps its task until the pass is over, so one is left for the caller. */
static um_status take_part(void *shared, size_t task) {
    (void)task;
    pass *on = shared;
    if (pthread_equal(pthread_self(), on->caller)) {
        on->through->failure = lead(on);
        on->is_over = true;
        return on->through->failure != UM_OK ? on->through->failure : take_chore(on);
    }
    const um_status status = take_chore(on);
    for (int64_t since = 0; !on->is_over;) {
        if (move_piece(on))
            since = 0;
        else
            idle(&since);
    }
    return status;
}

um_status stream_pass(stream *through, size_t size, pass_work work) {
    TRY(through->failure);
    const settings *now = settings_get();
    const size_t share = now->test == TEST_THREADS ? FRAME_SIZE : BYTES_PER_THREAD;
    const size_t width =
        now->test == TEST_SLOW ? 1 : least(least(now->threads, MAX_WIDTH), 1 + size / share);
    pass on = {.through = through,
               .size = size,
               .work = work,
               .caller = pthread_self(),
               .most_open = width > 1 ? MAX_OPEN_BUFFERS : 1};
    return threads_run(take_part, &on, width, width);
}

/* ---- Writing ---- */

static void copy_out(void *from, char *bytes, span of) {
    memcpy(bytes, (const char *)from + of.offset, of.size);
}

um_status stream_put(stream *out, const void *bytes, size_t size) {
    return stream_pass(out, size, (pass_work){.move = copy_out, .job = (void *)bytes});
}

um_status stream_put_head(stream *out, const image_head *head) {
    TRY(checksum_create(&out->sum));
    out->port->total = head->size;
    return stream_put(out, head, sizeof *head);
}

um_status stream_put_checksum(stream *out) {
    const image_checksum value = checksum_value(out->sum);
    return stream_put(out, &value, sizeof value);
}

/* ---- Reading ---- */

/* NOLINTNEXTLINE(readability-non-const-parameter): it is a move_fn. */
static void copy_in(void *to, char *bytes, span of) {
    memcpy((char *)to + of.offset, bytes, of.size);
}

um_status stream_take(stream *in, void *bytes, size_t size) {
    return stream_pass(in, size, (pass_work){.move = copy_in, .job = bytes});
}

um_status stream_take_head(stream *in, image_head *head) {
    TRY(checksum_create(&in->sum));
    TRY(open_buffer(in));
    const size_t total = in->port->total;
    if (memcmp(in->buffer.bytes, IMAGE_MAGIC, least(total, sizeof head->magic)) != 0)
        return fail(UM_ERROR_FORMAT, "the bytes are no image, as they lack its magic number; give "
                                     "those of um_pack, and keep them in binary files");
    if (total < FRAME_SIZE)
        return fail(UM_ERROR_FORMAT, "the image is cut short: it has only %zu bytes", total);
    TRY(stream_take(in, head, sizeof *head));
    if (head->version != IMAGE_VERSION)
        return fail(UM_ERROR_FORMAT,
                    "the image has version %" PRIu64 ", and this um reads version %d; it is "
                    "damaged, or needs a later release",
                    head->version, IMAGE_VERSION);
    if (total == head->size) return UM_OK;
    return fail(UM_ERROR_FORMAT,
                "the image %s: it has %zu bytes, and its head says %" PRIu64 "; give all of "
                "um_pack's bytes, and no more",
                total < head->size ? "is cut short" : "is too long", total, head->size);
}

um_status stream_take_checksum(stream *in) {
    image_checksum stored = 0;
    TRY(stream_pass(in, in->port->total - sizeof stored - in->passed, (pass_work){0}));
    const image_checksum value = checksum_value(in->sum);
    TRY(stream_take(in, &stored, sizeof stored));
    if (stored == value) return UM_OK;
    fail_retract();
    return fail(UM_ERROR_FORMAT, "the image is damaged: its bytes do not match its checksum");
}
