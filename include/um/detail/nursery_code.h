/* The calls of <um/detail/nursery.h>: one text for nvcc, for the library of the SOURCES, and for
 * kernels on the host. Not for use by hand.
 *
 * Each of those first defines these, where all but the first two are atomic:
 *
 * - um_guest *um_this_guest(void)
 * - void um_clear_block(char *start, size_t size): aligned; it may clear up to 15 bytes more
 * - uint32_t um_swap_chain(char *at, uint32_t value)
 * - uint64_t um_load_word(uint64_t *at)
 * - void um_store_word(uint64_t *at, uint64_t value)
 * - uint64_t um_add_to_word(uint64_t *at, uint64_t amount): gives the old value, as do the next two
 * - uint64_t um_change_word(uint64_t *at, uint64_t from, uint64_t to)
 * - uint32_t um_change_cell(uint32_t *at, uint32_t from, uint32_t to)
 * - void um_touch_patch(unsigned char *flag)
 * - void um_fence(void)
 *
 * No thread takes a lock. A freed block is used again only once the launch that freed it has ended,
 * so nothing is ever stored in a block that other threads may still read. */
#ifndef UM_DETAIL_NURSERY_CODE_H
#define UM_DETAIL_NURSERY_CODE_H

#include <um/detail/nursery.h>

#ifdef __CUDACC__
#define UM_PRIVATE_ static __device__
#else
#define UM_PRIVATE_ static
#endif
#define UM_RARE_ UM_PRIVATE_ __attribute__((noinline))

/* ---- Sites and troubles ---- */

/* Without its folders. */
UM_PRIVATE_ void um_copy_name(char *to, const char *name) {
    size_t length = 0;
    for (; *name; name++) {
        if (length + 1 < UM_NAME_BYTES_) to[length++] = *name;
        if (*name == '/') length = 0;
    }
    to[length] = 0;
}

UM_RARE_ void um_describe_site(um_kernel_site *site, const um_maker *by, um_made_as type) {
    site->type = type;
    site->kernel = um_this_guest()->kernel;
    site->line = by->line;
    um_copy_name(site->file, by->file);
}

UM_IN_NURSERY_ int um_impl_nursery_complain(const um_maker *by, um_made_as type, int kind,
                                            int64_t value, const char *subject) {
    um_trouble *first = &um_this_guest()->nursery->trouble;
    if (um_load_word(&first->kind) ||
        um_change_word(&first->kind, UM_TROUBLE_NONE_, (uint64_t)kind))
        return 0;
    first->value = value;
    um_describe_site(&first->site, by, type);
    um_copy_name(first->subject, subject);
    return 0;
}

UM_PRIVATE_ uint64_t um_mixed(uint64_t hash, uint64_t more) {
    hash = (hash ^ more) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}

/* Negative if the table is full. Only the host reads an entry, so nobody waits for it. */
UM_PRIVATE_ int um_find_site(const um_guest *guest, const um_maker *by, um_made_as type) {
    um_nursery *in = guest->nursery;
    const uint64_t rest = (uint64_t)by->line << 32 | (uint32_t)type.depth << 16 | type.flags;
    /* The size tells a deletion from a birth on the same line. */
    const uint64_t what = um_mixed(um_mixed(type.size << 32, type.id), (uintptr_t)by->file);
    const uint64_t key = um_mixed(um_mixed(what, (uintptr_t)guest->kernel), rest) | 1;
    for (uint64_t probe = 0; probe < 1 << UM_SITE_BITS_; probe++) {
        const uint64_t site = ((key >> 32) + probe) % (1 << UM_SITE_BITS_);
        uint64_t found = um_load_word(&in->site_keys[site]);
        if (!found) found = um_change_word(&in->site_keys[site], 0, key);
        if (!found) {
            um_describe_site(&in->sites[site], by, type);
            um_add_to_word(&in->site_count, 1);
        }
        if (!found || found == key) return (int)site;
    }
    return um_impl_nursery_complain(by, type, UM_TROUBLE_SITES_, 0, "") - 1;
}

/* ---- Records ---- */

UM_PRIVATE_ unsigned um_state_of(uint64_t record) {
    return record % (1 << UM_STATE_BITS_);
}

UM_PRIVATE_ uint64_t um_with_state(uint64_t record, unsigned state) {
    return record - um_state_of(record) + state;
}

UM_PRIVATE_ uint64_t um_with_tag(uint64_t record, uint32_t tag) {
    return (uint32_t)record | (uint64_t)tag << 32;
}

UM_PRIVATE_ uint64_t um_with_site(uint64_t record, int site) {
    return record >> UM_SIZE_SHIFT_ << UM_SIZE_SHIFT_ | (uint64_t)site << UM_STATE_BITS_ |
           um_state_of(record);
}

UM_PRIVATE_ uint64_t um_grain_of(const um_nursery *in, const void *object) {
    return ((uintptr_t)object - (uintptr_t)in->start) / UM_GRAIN_;
}

UM_PRIVATE_ uint64_t um_size_at(const um_nursery *in, uint64_t grain) {
    const uint64_t size = (uint32_t)um_load_word(&in->records[grain]) >> UM_SIZE_SHIFT_;
    return size < UM_LARGE_SIZE_ ? size : um_load_word(&in->records[grain + 1]) >> UM_STATE_BITS_;
}

UM_PRIVATE_ void um_write_record(um_nursery *in, uint64_t grain, uint64_t record) {
    um_store_word(&in->records[grain], record);
    um_touch_patch(&in->is_touched[grain >> UM_PATCH_SHIFT_]);
}

/* ---- Rings. A thread waits only for one that has a cell's number, and is about to use it. ---- */

UM_PRIVATE_ void um_push_free(um_size_class *ring, uint64_t grain) {
    uint32_t *cell = &ring->cells[um_add_to_word(&ring->tail, 1) % ring->capacity];
    um_fence();
    while (um_change_cell(cell, 0, (uint32_t)grain + 1) != 0) {
    }
    um_add_to_word(&ring->count, 1);
}

/* The grain plus one; or 0. */
UM_PRIVATE_ uint32_t um_pop_free(um_size_class *ring) {
    if ((int64_t)um_load_word(&ring->count) <= 0) return 0;
    if ((int64_t)um_add_to_word(&ring->count, ~UINT64_C(0)) <= 0) {
        um_add_to_word(&ring->count, 1);
        return 0;
    }
    uint32_t *cell = &ring->cells[um_add_to_word(&ring->head, 1) % ring->capacity];
    uint32_t found = 0;
    for (uint32_t seen; (seen = um_change_cell(cell, found, 0)) != found || !found;) found = seen;
    um_fence();
    return found;
}

UM_PRIVATE_ void um_release(um_nursery *in, uint64_t grain) {
    um_touch_patch(&in->is_touched[grain >> UM_PATCH_SHIFT_]);
    um_push_free(&in->classes[um_impl_class_of(um_impl_grains_for(um_size_at(in, grain)))], grain);
}

/* Launches of one stream run in order, so this tells all that the earlier ones have ended. */
UM_PRIVATE_ void um_announce(const um_guest *guest) {
    uint64_t *latest = &guest->nursery->latest[guest->tag % UM_LANES_];
    if (um_load_word(latest) != guest->tag) um_store_word(latest, guest->tag);
}

UM_PRIVATE_ int um_is_in_use(um_nursery *in, uint64_t grain) {
    const uint64_t tag = um_load_word(&in->records[grain]) >> 32;
    return tag != 0 && um_load_word(&in->latest[tag % UM_LANES_]) == tag;
}

/* ---- Gaps ---- */

/* The count of what has been asked leads to a gap, whose own count gives the place. */
UM_PRIVATE_ uint64_t um_take_from_class(um_nursery *in, um_size_class *from, uint64_t grains) {
    while (um_load_word(&from->asked) + grains <= from->total) {
        um_gap *gap = &in->gaps[from->first_gap];
        const uint64_t position = um_add_to_word(&from->asked, grains);
        if (position >= from->total) break;
        for (uint32_t count = from->gap_count; count > 1; count -= count / 2)
            if (gap[count / 2].before <= position) gap += count / 2;
        const uint64_t grain = um_add_to_word(&gap->next, grains);
        if (grain + grains <= gap->end) return grain + 1;
    }
    return 0;
}

/* The grain plus one; or 0. */
UM_PRIVATE_ uint64_t um_take_from_gaps(um_nursery *in, uint64_t grains) {
    const unsigned first = um_impl_class_of(grains);
    for (unsigned word = first / 64; word < 4; word++) {
        uint64_t left = um_load_word(&in->stocked[word]);
        if (word == first / 64) left = left >> first % 64 << first % 64;
        for (; left; left &= left - 1) {
            const uint64_t bit = left & (0 - left);
            um_size_class *from = &in->classes[64 * word + um_impl_top_bit(bit)];
            const uint64_t found = um_take_from_class(in, from, grains);
            if (found) return found;
            if (um_load_word(&from->asked) < from->total) continue;
            const uint64_t stocked = um_load_word(&in->stocked[word]);
            um_change_word(&in->stocked[word], stocked, stocked & ~bit);
        }
    }
    return 0;
}

UM_PRIVATE_ uint64_t um_grains_to_align(const um_nursery *in, uint64_t grain, uint64_t align) {
    return ((0 - (uintptr_t)(in->start + grain * UM_GRAIN_)) & (align - 1)) / UM_GRAIN_;
}

/* The grain plus one; or 0. */
UM_PRIVATE_ uint64_t um_find_room(um_nursery *in, uint64_t size, uint64_t align) {
    if (um_impl_grains_for(size) > in->grains) return 0;
    const unsigned size_class = um_impl_class_of(um_impl_grains_for(size));
    um_size_class *ring = &in->classes[size_class];
    /* Blocks that do not suit lie among the others, where streams or alignments are mixed. */
    for (int64_t tries = 0; tries < 16 && tries < (int64_t)um_load_word(&ring->count); tries++) {
        const uint64_t freed = um_pop_free(ring);
        if (!freed) break;
        if (!um_is_in_use(in, freed - 1) && um_grains_to_align(in, freed - 1, align) == 0)
            return freed;
        um_push_free(ring, freed - 1);
    }
    const uint64_t found =
        um_take_from_gaps(in, um_impl_class_grains(size_class) + (align - 1) / UM_GRAIN_);
    return found ? found + um_grains_to_align(in, found - 1, align) : 0;
}

/* ---- Making ---- */

UM_IN_NURSERY_ void *um_impl_nursery_take(um_maker *by, um_made_as type, size_t count,
                                          size_t extra) {
    const um_guest *guest = um_this_guest();
    um_nursery *in = guest->nursery;
    const uint64_t each = type.depth ? sizeof(void *) : type.size + (type.size == 0);
    if ((__uint128_t)count * each + extra > PTRDIFF_MAX) {
        um_impl_nursery_complain(by, type, UM_TROUBLE_COUNT_, (int64_t)count, "");
        return NULL;
    }
    const uint64_t size = count * each + extra;
    const int site = um_find_site(guest, by, type);
    if (site < 0) return NULL;
    um_announce(guest);
    const uint64_t found = um_find_room(in, size, type.depth ? sizeof(void *) : type.align);
    if (!found) {
        um_impl_nursery_complain(by, type, UM_TROUBLE_ROOM_, (int64_t)size, "");
        return NULL;
    }
    const uint64_t stated = size < UM_LARGE_SIZE_ ? size : (uint64_t)UM_LARGE_SIZE_;
    const unsigned state = type.flags & UM_MADE_OWNER_ ? UM_BLOCK_OWNER_ : UM_BLOCK_PLAIN_;
    if (stated == UM_LARGE_SIZE_) um_write_record(in, found, size << UM_STATE_BITS_);
    um_write_record(in, found - 1,
                    um_with_tag(um_with_site(stated << UM_SIZE_SHIFT_ | state, site),
                                (uint32_t)um_load_word(&in->logged)));
    char *start = in->start + (found - 1) * UM_GRAIN_;
    um_clear_block(start, size);
    return start;
}

UM_IN_NURSERY_ void *um_impl_nursery_refit(um_maker *by, um_made_as type, void *draft, size_t size,
                                           size_t *had) {
    um_nursery *in = um_this_guest()->nursery;
    const uint64_t grain = um_grain_of(in, draft);
    *had = um_size_at(in, grain);
    type.flags |= UM_MADE_EXTENDED_;
    char *moved = size ? (char *)um_impl_nursery_take(by, type, 0, size) : NULL;
    for (size_t at = 0; moved && at < size && at < *had; at++) moved[at] = ((char *)draft)[at];
    um_store_word(&in->records[grain],
                  um_with_tag(um_with_state(um_load_word(&in->records[grain]), UM_BLOCK_FREE_), 0));
    um_release(in, grain);
    return moved;
}

/* The last character of the string or character literal that starts there. */
UM_PRIVATE_ const char *um_end_of_literal(const char *at) {
    const char quote = *at++;
    while (*at != quote && *at && at[1]) at += 1 + (*at == '\\' && at[2]);
    return at;
}

/* An index stands between a comma outside all parentheses and the next `=`. */
UM_IN_NURSERY_ size_t um_impl_nursery_advance(um_maker *by, um_made_as type) {
    size_t count = 1;
    int is_in_path = 0, depth = 0;
    for (const char *at = by->designators; *at; at++) {
        if (*at == '"' || *at == '\'') at = um_end_of_literal(at);
        depth += (*at == '(') - (*at == ')');
        if (depth == 0 && (*at == ',' || *at == '=')) is_in_path = *at == ',';
        if (!is_in_path || (*at != '[' && (*at != '<' || at[1] != ':'))) continue;
        size_t index = 0;
        for (at++; *at >= '0' && *at <= '9' && index < 4096; at++)
            index = 10 * index + (size_t)(*at - '0');
        if (*at != ']' || index >= 4096)
            return (size_t)um_impl_nursery_complain(by, type, UM_TROUBLE_INDEX_, 0, "");
        if (index >= count) count = index + 1;
    }
    return count;
}

UM_PRIVATE_ uint32_t um_swap_chain_of(um_nursery *in, uint64_t grain, uint32_t next) {
    const uint64_t size = um_size_at(in, grain);
    return um_swap_chain(in->start + grain * UM_GRAIN_ + size + (0 - size) % UM_CHAIN_BYTES_, next);
}

/* The chain leads through the blocks that this thread has made within a construction. */
UM_PRIVATE_ void um_join_chain(um_guest *guest, const void *objects) {
    const uint64_t grain = um_grain_of(guest->nursery, objects);
    um_swap_chain_of(guest->nursery, grain, guest->chain);
    guest->chain = (uint32_t)grain + 1;
}

UM_IN_NURSERY_ um_level um_impl_nursery_open(um_maker *by, void *objects) {
    um_guest *guest = um_this_guest();
    const um_level outer = {guest->chain, by->finished};
    um_join_chain(guest, objects);
    by->finished = 0;
    by->depth++;
    return outer;
}

UM_RARE_ void um_abandon(um_guest *guest, uint32_t end, uint32_t finished) {
    um_nursery *in = guest->nursery;
    um_store_word(&in->has_abandoned, 1);
    while (guest->chain != end) {
        const uint64_t grain = guest->chain - 1, record = um_load_word(&in->records[grain]);
        guest->chain = um_swap_chain_of(in, grain, 0);
        if (um_state_of(record) <= UM_BLOCK_OWNER_)
            um_write_record(in, grain,
                            um_with_tag(um_with_state(record, UM_BLOCK_ABANDONED_),
                                        guest->chain == end ? finished : UINT32_MAX));
    }
}

UM_IN_NURSERY_ void *um_impl_nursery_close(um_maker *by, um_level outer, void *objects,
                                           int is_built) {
    um_guest *guest = um_this_guest();
    if (!is_built) um_abandon(guest, outer.chain, by->finished);
    if (!outer.chain) guest->chain = 0;
    by->finished = outer.finished;
    by->depth--;
    return is_built ? objects : NULL;
}

UM_IN_NURSERY_ void *um_impl_nursery_make(um_maker *by, um_made_as type, int step, void *objects,
                                          size_t count) {
    if (step == UM_BEGIN_) return um_impl_nursery_take(by, type, count, 0);
    if (um_this_guest()->chain) um_join_chain(um_this_guest(), objects);
    return objects;
}

/* ---- Deleting ---- */

UM_PRIVATE_ int um_log_deletion(um_nursery *in, const void *object, int site) {
    const uint64_t position = um_add_to_word(&in->logged, 1) - in->log_start;
    if (position >= in->log_capacity) return 0;
    const uint64_t address = (uintptr_t)object % (UINT64_C(1) << UM_ADDRESS_BITS_);
    /* No block has an address of more bits, and none has the address 1. */
    in->log[position] = (address == (uintptr_t)object ? address : 1) | (uint64_t)site
                                                                           << UM_ADDRESS_BITS_;
    return 1;
}

UM_IN_NURSERY_ um_status um_impl_nursery_delete(const um_maker *by, um_made_as pointee,
                                                const void *object) {
    if (!object) return UM_OK;
    const um_guest *guest = um_this_guest();
    um_nursery *in = guest->nursery;
    const int site = um_find_site(guest, by, pointee);
    if (site < 0) return UM_ERROR_UNSUPPORTED;
    const uint64_t grain = um_grain_of(in, object);
    const int is_here = grain < in->grains && in->start + grain * UM_GRAIN_ == object;
    uint64_t record = is_here ? um_load_word(&in->records[grain]) : 0;
    if (um_state_of(record) == UM_BLOCK_PLAIN_ && !(pointee.flags & UM_MADE_OWNER_)) {
        um_announce(guest);
        const uint64_t freed =
            um_with_tag(um_with_site(um_with_state(record, UM_BLOCK_FREE_), site), guest->tag);
        if (um_change_word(&in->records[grain], record, freed) == record) {
            um_release(in, grain);
            return UM_OK;
        }
        record = freed;
    }
    if (um_state_of(record) > UM_BLOCK_OWNER_) {
        um_impl_nursery_complain(by, pointee, UM_TROUBLE_TWICE_, (intptr_t)object, "");
        return UM_ERROR_DANGLING;
    }
    if (!um_log_deletion(in, object, site)) {
        um_impl_nursery_complain(by, pointee, UM_TROUBLE_LOG_, 0, "");
        return UM_ERROR_MEMORY;
    }
    if (um_state_of(record) == UM_BLOCK_NONE_) return UM_OK;
    um_change_word(&in->records[grain], record, um_with_state(record, UM_BLOCK_DOOMED_));
    um_touch_patch(&in->is_touched[grain >> UM_PATCH_SHIFT_]);
    return UM_OK;
}

#endif
