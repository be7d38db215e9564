#include "pack/stream.h"

#include <inttypes.h>

#include "base/error.h"

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static um_status outlet_turn(outlet *out) {
    image_sink *sink = out->sink;
    TRY(sink->turn(sink, out->left));
    out->next = sink->buffer;
    out->end = sink->buffer + sink->size;
    out->left -= sink->size;
    return UM_OK;
}

static void outlet_add_buffer(outlet *out) {
    checksum_add(out->sum, out->sink->buffer, (size_t)(out->next - out->sink->buffer));
}

um_status outlet_open(outlet *out, const image_head *head) {
    out->left = head->size;
    TRY(outlet_turn(out));
    return outlet_put(out, (const char *)head, sizeof *head);
}

um_status outlet_put_across(outlet *out, const char *bytes, size_t size) {
    for (;;) {
        const size_t step = least(size, (size_t)(out->end - out->next));
        memcpy(out->next, bytes, step);
        out->next += step;
        bytes += step;
        size -= step;
        if (size == 0) return UM_OK;
        outlet_add_buffer(out);
        TRY(outlet_turn(out));
    }
}

um_status outlet_close(outlet *out) {
    outlet_add_buffer(out);
    const image_checksum value = checksum_value(out->sum);
    TRY(outlet_put(out, (const char *)&value, sizeof value));
    return out->sink->turn(out->sink, 0);
}

static void inlet_accept(inlet *in) {
    const image_source *source = in->source;
    const size_t body_size = source->total - sizeof(image_checksum);
    if (in->received < body_size)
        checksum_add(in->sum, source->buffer, least(source->size, body_size - in->received));
    in->next = source->buffer;
    in->end = source->buffer + source->size;
    in->received += source->size;
}

um_status inlet_open(inlet *in, image_head *head) {
    const image_source *source = in->source;
    if (memcmp(source->buffer, IMAGE_MAGIC, least(source->size, sizeof head->magic)) != 0)
        return fail(UM_ERROR_FORMAT, "the bytes are no image, as they lack its magic number; give "
                                     "those of um_pack, and keep them in binary files");
    if (source->size < FRAME_SIZE)
        return fail(UM_ERROR_FORMAT, "the image is cut short: it has only %zu bytes", source->size);
    memcpy(head, source->buffer, sizeof *head);
    if (head->version != IMAGE_VERSION)
        return fail(UM_ERROR_FORMAT,
                    "the image has version %" PRIu64 ", and this um reads version %d; it is "
                    "damaged, or needs a later release",
                    head->version, IMAGE_VERSION);
    if (source->total != head->size)
        return fail(UM_ERROR_FORMAT,
                    "the image %s: it has %zu bytes, and its head says %" PRIu64 "; give all of "
                    "um_pack's bytes, and no more",
                    source->total < head->size ? "is cut short" : "is too long", source->total,
                    head->size);
    inlet_accept(in);
    in->next += sizeof *head;
    return UM_OK;
}

/* With NULL bytes, it skips them. */
um_status inlet_take_across(inlet *in, char *bytes, size_t size) {
    for (;;) {
        const size_t step = least(size, (size_t)(in->end - in->next));
        if (bytes) bytes = mempcpy(bytes, in->next, step);
        in->next += step;
        size -= step;
        if (size == 0) return UM_OK;
        TRY(in->source->turn(in->source));
        inlet_accept(in);
    }
}

um_status inlet_close(inlet *in) {
    image_checksum stored = 0;
    const size_t taken = in->received - (size_t)(in->end - in->next);
    TRY(inlet_take_across(in, NULL, in->source->total - sizeof stored - taken));
    TRY(inlet_take(in, (char *)&stored, sizeof stored));
    if (stored == checksum_value(in->sum)) return UM_OK;
    fail_retract();
    return fail(UM_ERROR_FORMAT, "the image is damaged: its bytes do not match its checksum");
}
