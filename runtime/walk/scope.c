#include "walk/scope.h"

#include <inttypes.h>

#include "base/error.h"

/* Host memory has no known end, so a read this far on is asked about anew. */
enum { HOST_READ_SPAN = 1 << 20 };

enum { BLOCK_FRAMES = 32 };

static const frame *find_frame(const frame *chain, uint64_t id) {
    while (chain && chain->id != id) chain = chain->outer;
    return chain;
}

static um_status prepend(scanner *scan, const frame **chain, frame added) {
    const size_t index = scan->frame_count / BLOCK_FRAMES;
    if (index == scan->frame_blocks.count) {
        TRY(VECTOR_RESERVE(scan->frame_blocks, index + 1));
        scan->frame_blocks.at[index] = malloc(BLOCK_FRAMES * sizeof(frame));
        if (!scan->frame_blocks.at[index]) return fail_no_memory();
        scan->frame_blocks.count++;
    }
    frame *made = &scan->frame_blocks.at[index][scan->frame_count++ % BLOCK_FRAMES];
    *made = (frame){added.id, added.address, *chain};
    *chain = made;
    return UM_OK;
}

um_status scan_push_frame(scanner *scan, const frame **chain, uint64_t id, const void *address) {
    const frame *same = find_frame(*chain, id);
    if (same && same->address == address) return UM_OK;
    if (same) {
        /* Chains share their outer frames, so those before the old one are copied. */
        const frame *next = *chain;
        for (*chain = same->outer; next != same; next = next->outer)
            TRY(prepend(scan, chain, *next));
    }
    return prepend(scan, chain, (frame){.id = id, .address = address});
}

static const void *lack(scanner *scan, um_fault fault, const char *name) {
    scan->scope.fault = fault;
    scan->flaw.name = name;
    return NULL;
}

const void *um_impl_up(um_scope *scope, uint64_t id, const char *name) {
    scanner *scan = (scanner *)scope;
    const frame *found = find_frame(scan->visible, id);
    return found ? found->address : lack(scan, UM_FAULT_NO_UP, name);
}

const void *um_impl_context(um_scope *scope, uint64_t id, const char *name) {
    scanner *scan = (scanner *)scope;
    const frame *remembered = scan->context.is_given ? NULL : find_frame(scan->visible, 0);
    const context *chosen = remembered ? remembered->address : &scan->context;
    if (!chosen->address) return lack(scan, UM_FAULT_NO_CONTEXT, name);
    if (chosen == scan->checked_context && id == scan->checked_id) return chosen->address;
    const um_fault fault = context_fault(chosen, id);
    if (fault) return lack(scan, fault, name);
    scan->checked_context = scan->deletes_nothing ? chosen : NULL;
    scan->checked_id = id;
    return chosen->address;
}

/* Finds what can be read through base, around address. */
static bool find_readable(scanner *scan, const char *base, const char *address, size_t size) {
    place *where = &scan->flaw.read;
    *where = (place){.kind = PLACE_UNMAPPED};
    if (scan->confine) return scan->confine(scan, base, size);
    if (stand_in_has(scan->image, base)) {
        where->kind = PLACE_HOST;
        scan->read_start = scan->image->bytes;
        scan->read_end = scan->image->bytes + scan->image->size;
        return true;
    }
    if (place_in_um(base, where)) {
        if (!place_is_readable(where)) return false;
        scan->read_start = where->block.start;
        scan->read_end = base + where->room;
        return true;
    }
    scan->flaw.failure = place_ask(&scan->known, address, where);
    if (scan->flaw.failure != UM_OK || !place_is_readable(where)) return false;
    scan->read_start = address;
    scan->read_end = address + (where->room < HOST_READ_SPAN ? where->room : HOST_READ_SPAN);
    return true;
}

static bool is_inside_last(const scanner *scan, const char *address, size_t size) {
    const uintptr_t offset = (uintptr_t)address - (uintptr_t)scan->read_start;
    const size_t readable = (size_t)(scan->read_end - scan->read_start);
    return offset <= readable && size <= readable - offset;
}

bool um_impl_may_read(um_scope *scope, const void *base, const void *address, size_t size) {
    scanner *scan = (scanner *)scope;
    if (base == scan->read_base && is_inside_last(scan, address, size)) return true;
    scan->read_base = NULL;
    if (!find_readable(scan, base, address, size) || !is_inside_last(scan, address, size)) {
        scope->fault = UM_FAULT_READ;
        return false;
    }
    scan->read_base = base;
    return true;
}

/* Such a pointer has no word, so it may lie outside the memory that it leads to. */
static bool may_read_unworded(scanner *scan, const void *base, const void *address, size_t size) {
    if (um_impl_may_read(&scan->scope, base, address, size)) return true;
    if (stand_in_has(scan->image, base) || scan->flaw.failure != UM_OK) return false;
    scan->scope.fault = UM_FAULT_NONE;
    return um_impl_may_read(&scan->scope, address, address, size);
}

/* A stored image does not confine it, and must not have the benefit of its answer. */
bool um_impl_may_read_aside(um_scope *scope, const void *base, const void *address, size_t size) {
    scanner *scan = (scanner *)scope;
    if (!scan->confine) return may_read_unworded(scan, base, address, size);
    bool (*const confine)(scanner *, const char *, size_t) = scan->confine;
    scan->confine = NULL;
    const bool may = may_read_unworded(scan, base, address, size);
    scan->confine = confine;
    scan->read_base = NULL;
    return may;
}

uintptr_t um_impl_on_host(um_scope *scope, uintptr_t address) {
    const stand_in *copy = ((scanner *)scope)->image;
    const char *pointer = shift_pointer(NULL, (ptrdiff_t)address);
    return stand_in_has(copy, pointer) ? (uintptr_t)copy->on_host(copy, pointer) : address;
}

const void *um_impl_aside(um_scope *scope, const void *address, size_t size, um_aside what) {
    scanner *scan = (scanner *)scope;
    for (size_t i = 0; i < KEPT_ANSWERS && i < scan->answer_count; i++)
        if (scan->answers[i].asked == address && scan->answers[i].size == size &&
            what != UM_ASIDE_PLACE)
            return scan->answers[i].found;
    stand_in *copy = scan->image;
    if (size == 0 || stand_in_has(copy, address)) return address;
    side_reads_add(&scan->aside, (span){(uintptr_t)address, size});
    if (what == UM_ASIDE_POINTER) side_reads_add_pointer(&scan->aside, address);
    const char *found = copy ? copy->redirect(copy, address, size, what) : address;
    if (what != UM_ASIDE_PLACE)
        scan->answers[scan->answer_count++ % KEPT_ANSWERS] = (aside_answer){address, found, size};
    return found;
}

static um_status explain_read(const scanner *scan, text *out) {
    const scan_flaw *flaw = &scan->flaw;
    if (scan->confine) {
        text_add(out, "it reads out of bounds");
        return UM_ERROR_LENGTH;
    }
    const bool is_overrun = place_is_readable(&flaw->read);
    text_add(out, is_overrun ? "it reads outside " : "it reads from ");
    place_describe(&flaw->read, out);
    if (is_overrun) return UM_ERROR_LENGTH;
    if (!place_is_closed_to_host(&flaw->read)) return UM_ERROR_DANGLING;
    text_add(out, ", which is closed to the host");
    return UM_ERROR_ARGUMENT;
}

static um_status explain_fault(const scanner *scan, text *out) {
    const char *name = scan->flaw.name;
    switch (scan->scope.fault) {
    case UM_FAULT_NO_TARGET:
        text_add(out, "it reads through a NULL pointer");
        return UM_ERROR_LENGTH;
    case UM_FAULT_DEAD_CONTEXT:
        text_add(out, "its context, a %s, has been deleted; give another with .context", name);
        return UM_ERROR_DANGLING;
    case UM_FAULT_READ:
        return explain_read(scan, out);
    case UM_FAULT_NO_UP:
        text_add(out, "the walk came through no %s; start from the %s that holds it", name, name);
        return UM_ERROR_ARGUMENT;
    case UM_FAULT_NO_CONTEXT:
        text_add(out, "it needs a context of type %s; give .context, or call um_set_context", name);
        return UM_ERROR_ARGUMENT;
    case UM_FAULT_WRONG_CONTEXT:
        text_add(out, "it needs a context of type %s, and the one given has another type", name);
        return UM_ERROR_ARGUMENT;
    case UM_FAULT_DIVISION:
        text_add(out, "it divides by zero");
        return UM_ERROR_LENGTH;
    case UM_FAULT_INDEX:
        text_add(out, "it indexes outside an array");
        return UM_ERROR_LENGTH;
    default:
        text_add(out, "its arithmetic overflows 64 bits");
        return UM_ERROR_LENGTH;
    }
}

um_status scan_explain(const scanner *scan, const um_type *type, text *out) {
    const scan_flaw *flaw = &scan->flaw;
    const written_word word = type_word(type, flaw->word);
    switch (flaw->kind) {
    case FLAW_FAULT:
        text_add(out, "has %.*s, which cannot be evaluated: ", word.length, word.chars);
        return explain_fault(scan, out);
    case FLAW_NEGATIVE:
        text_add(out, "has the negative length %" PRId64, flaw->value);
        break;
    case FLAW_TOO_LARGE:
        text_add(out, "has the length %" PRId64 ", which overflows the limit of 1 TiB",
                 flaw->value);
        break;
    case FLAW_FAR_FIRST:
        text_add(out, "has the first index %" PRId64 ", which overflows an address", flaw->value);
        break;
    case FLAW_OVER_CAPACITY:
        text_add(out, "has the length %" PRId64 ", but a capacity of %" PRId64, flaw->value,
                 flaw->limit);
        break;
    default:
        text_add(out, "does not end within its room of %" PRId64 " elements", flaw->limit);
    }
    text_add(out, "; correct what %.*s", word.length, word.chars);
    const written_word capacity = type_word(type, "UM_CAP");
    if (capacity.length && (flaw->kind == FLAW_OVER_CAPACITY || flaw->kind == FLAW_ENDLESS))
        text_add(out, " or %.*s", capacity.length, capacity.chars);
    text_add(out, " reads");
    return UM_ERROR_LENGTH;
}
