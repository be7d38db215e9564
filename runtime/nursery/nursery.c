#include "nursery/nursery.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "walk/roles.h"

enum { SITES = 1 << UM_SITE_BITS_ };

/* Besides one entry for each block that fits, so that a small room can delete much. */
enum { LEAST_LOG = 1 << 16 };

size_t nursery_size_for(size_t room) {
    return um_impl_class_grains(um_impl_class_of(um_impl_grains_for(room))) * UM_GRAIN_;
}

static void release_nothing(attachment *self, um_site site) {
    (void)self, (void)site;
}

um_status nursery_allocate(int device, size_t size, block *made) {
    static const um_type books = {.name = "nursery", .size = 1, .head = 1, .align = 1, .id = 1};
    static attachment nothing = {release_nothing, 0};
    return block_allocate(&(block_request){.site = current_call->site,
                                           .type = &books,
                                           .space = UM_SPACE_DEVICE,
                                           .device = device,
                                           .size = size,
                                           .align = 256,
                                           .role = ROLE_BOOKS,
                                           .attached = &nothing},
                          made);
}

static size_t head_size(const nursery *of) {
    return sizeof of->head + of->patches.count;
}

static void *take_bytes(uintptr_t *next, size_t size) {
    const uintptr_t start = (*next + 127) / 128 * 128;
    *next = start + size;
    return (void *)start; /* NOLINT(performance-no-int-to-ptr) */
}

/* Gives the size of the books, if they start there. All before the sites must start as zeros. */
static size_t lay_out(nursery *of, uintptr_t start) {
    um_nursery *head = &of->head;
    uintptr_t next = start + sizeof *head;
    head->is_touched = (unsigned char *)next; /* NOLINT(performance-no-int-to-ptr) */
    next += of->patches.count;
    head->site_keys = take_bytes(&next, SITES * sizeof *head->site_keys);
    head->records = take_bytes(&next, of->patches.count * PATCH_GRAINS * sizeof *head->records);
    for (unsigned i = 0; i < UM_CLASSES_; i++) {
        um_size_class *each = &head->classes[i];
        each->capacity = head->grains / um_impl_class_grains(i);
        each->cells = take_bytes(&next, each->capacity * sizeof *each->cells);
    }
    head->sites = take_bytes(&next, SITES * sizeof *head->sites);
    head->log_capacity = head->grains + LEAST_LOG;
    head->log = take_bytes(&next, head->log_capacity * sizeof *head->log);
    return next - start;
}

static um_status equip(nursery *fresh, size_t patch_count) {
    fresh->records = calloc(patch_count * PATCH_GRAINS, sizeof *fresh->records);
    if (!fresh->records) return fail_no_memory();
    TRY(VECTOR_ZEROS(fresh->patches, patch_count));
    block books;
    TRY(nursery_allocate(fresh->device, lay_out(fresh, 0), &books));
    fresh->books = books;
    lay_out(fresh, (uintptr_t)books.start);
    return backend_copy_now(fresh->device, COPY_TO_DEVICE, books.start, NULL,
                            (size_t)((char *)(fresh->head.sites + SITES) - books.start));
}

um_status nursery_create(int device, size_t size, const nursery *older, nursery **made) {
    const size_t patch_count = size / UM_GRAIN_ / PATCH_GRAINS + 1;
    nursery *fresh = calloc(1, sizeof *fresh + patch_count);
    if (!fresh) return fail_no_memory();
    fresh->size = size;
    fresh->device = device;
    fresh->site = current_call->site;
    fresh->epoch = backend_epoch(device);
    fresh->needs_sweep = true;
    fresh->unloads = sites_unloads;
    fresh->head.grains = size / UM_GRAIN_;
    fresh->head.logged = fresh->head.log_start = older ? older->head.logged : 0;
    const um_status status = equip(fresh, patch_count);
    if (status == UM_OK)
        *made = fresh;
    else
        nursery_destroy(fresh);
    return status;
}

void nursery_close(nursery *done) {
    if (done->books.start) block_delete(&done->books, done->site);
    if (done->gaps.start) block_delete(&done->gaps, done->site);
    done->books = done->gaps = (block){0};
}

void nursery_destroy(nursery *done) {
    nursery_close(done);
    VECTOR_RELEASE(done->patches);
    free(done->records);
    free(done);
}

/* ---- Reading ---- */

#define FETCH(from, to, source, count)                                                             \
    backend_copy_now((from)->device, COPY_TO_HOST, (char *)(to), (const char *)(source),           \
                     (count) * sizeof *(to))

static um_status read_sites(nursery *from) {
    if (from->site_count == from->head.site_count) return UM_OK;
    um_kernel_site *told = malloc(SITES * sizeof *told);
    if (!told) return fail_no_memory();
    um_status status = FETCH(from, told, from->head.sites, SITES);
    for (size_t i = 0; status == UM_OK && i < SITES; i++) {
        if (from->sites[i] || !told[i].kernel) continue;
        status = sites_find(&told[i], &from->sites[i]);
        if (status != UM_OK) from->sites[i] = NULL;
        from->has_hooks |=
            from->sites[i] && from->sites[i]->type && from->sites[i]->type->flags & UM_HAS_FINI;
    }
    free(told);
    if (status == UM_OK) from->site_count = from->head.site_count;
    return status;
}

static um_status read_log(const nursery *from, deletion_list *deletions) {
    const um_nursery *head = &from->head;
    const size_t logged = head->logged - head->log_start;
    const size_t count = logged < head->log_capacity ? logged : head->log_capacity;
    VECTOR(uint64_t) entries = {0};
    TRY(VECTOR_RESERVE(*deletions, deletions->count + count));
    TRY(VECTOR_RESERVE(entries, count));
    const um_status status = FETCH(from, entries.at, head->log, count);
    for (size_t i = 0; status == UM_OK && i < count; i++) {
        const uintptr_t address = entries.at[i] % (UINT64_C(1) << UM_ADDRESS_BITS_);
        deletions->at[deletions->count++] = (deletion){
            (const char *)address, /* NOLINT(performance-no-int-to-ptr) */
            from->sites[entries.at[i] >> UM_ADDRESS_BITS_], (uint32_t)(head->log_start + i)};
    }
    VECTOR_RELEASE(entries);
    return status;
}

um_status nursery_read(nursery *from, deletion_list *deletions, um_trouble *trouble,
                       const kernel_site **troubled) {
    um_nursery *head = &from->head;
    trouble->kind = UM_TROUBLE_NONE_;
    if (!from->is_sent) return UM_OK;
    TRY(FETCH(from, (char *)from + offsetof(nursery, head), from->books.start, head_size(from)));
    TRY(read_sites(from));
    if (head->trouble.kind) TRY(sites_find(&head->trouble.site, troubled));
    TRY(read_log(from, deletions));

    *trouble = head->trouble;
    for (size_t i = 0; i < from->patches.count; i++)
        if (from->is_touched[i])
            from->patches.at[i] = PATCH_IS_STALE | (from->patches.at[i] & PATCH_IS_USED);
    memset(from->is_touched, 0, from->patches.count);
    memset(head->latest, 0, sizeof head->latest);
    memset(from->lanes, 0, sizeof from->lanes);
    from->needs_sweep |= trouble->kind != UM_TROUBLE_NONE_ || memory_has_tool();
    from->has_abandoned |= head->has_abandoned && from->has_hooks;
    head->trouble.kind = head->has_abandoned = 0;
    head->log_start = head->logged;
    from->is_sent = false;
    return UM_OK;
}

/* How many patches from `first` on have the same of these flags. */
static size_t count_alike(const nursery *in, size_t first, unsigned flags) {
    size_t end = first + 1;
    while (end < in->patches.count && !((in->patches.at[end] ^ in->patches.at[first]) & flags))
        end++;
    return end - first;
}

um_status nursery_read_records(nursery *from) {
    for (size_t i = 0, count; i < from->patches.count; i += count) {
        count = count_alike(from, i, PATCH_IS_STALE);
        if (!(from->patches.at[i] & PATCH_IS_STALE)) continue;
        for (size_t k = i; k < i + count; k++) from->patches.at[k] |= PATCH_IS_USED;
        TRY(FETCH(from, from->records + i * PATCH_GRAINS, from->head.records + i * PATCH_GRAINS,
                  count * PATCH_GRAINS));
        memset(&from->patches.at[i], PATCH_IS_USED | PATCH_HAS_YOUNG, count);
    }
    return UM_OK;
}

/* ---- The host's copy ---- */

static inline um_block_state state_at(const nursery *in, size_t grain) {
    return (um_block_state)(in->records[grain] % (1 << UM_STATE_BITS_));
}

static inline young_block block_at(const nursery *in, size_t grain) {
    const uint64_t record = in->records[grain];
    const size_t size = (uint32_t)record >> UM_SIZE_SHIFT_;
    return (young_block){{grain * UM_GRAIN_,
                          size < UM_LARGE_SIZE_ ? size : in->records[grain + 1] >> UM_STATE_BITS_},
                         state_at(in, grain),
                         (uint32_t)(record >> 32),
                         in->sites[(record >> UM_STATE_BITS_) % SITES]};
}

bool nursery_block_at(const nursery *in, size_t offset, young_block *found) {
    if (offset >= in->size || offset % UM_GRAIN_ || !state_at(in, offset / UM_GRAIN_)) return false;
    *found = block_at(in, offset / UM_GRAIN_);
    return true;
}

bool nursery_block_around(const nursery *in, size_t offset, young_block *found) {
    for (size_t end = offset / UM_GRAIN_ + 1; end > 0; end--) {
        if (!(in->patches.at[(end - 1) / PATCH_GRAINS] & PATCH_HAS_YOUNG))
            end -= (end - 1) % PATCH_GRAINS;
        else if (nursery_block_at(in, (end - 1) * UM_GRAIN_, found))
            return offset - found->bytes.offset < found->bytes.size;
    }
    return false;
}

bool nursery_next_before(nursery *in, size_t end_patch, size_t *offset, young_block *found) {
    for (size_t grain = *offset / UM_GRAIN_; grain / PATCH_GRAINS < end_patch;) {
        uint8_t *flags = &in->patches.at[grain / PATCH_GRAINS];
        const size_t first = grain, end = (grain / PATCH_GRAINS + 1) * PATCH_GRAINS;
        for (; *flags & PATCH_HAS_YOUNG && grain < end; grain++) {
            if (!state_at(in, grain) || state_at(in, grain) == UM_BLOCK_FREE_) continue;
            *found = block_at(in, grain);
            *offset = (grain + 1) * UM_GRAIN_;
            return true;
        }
        if (first % PATCH_GRAINS == 0 && (first == 0 || first != *offset / UM_GRAIN_))
            *flags &= ~PATCH_HAS_YOUNG;
        grain = end;
    }
    return false;
}

void nursery_forget(nursery *in, span bytes) {
    const size_t first = bytes.offset / UM_GRAIN_;
    for (size_t grain = first; grain <= first + (bytes.size >= UM_LARGE_SIZE_); grain++) {
        in->records[grain] = 0;
        uint8_t *flags = &in->patches.at[grain / PATCH_GRAINS];
        if (!(__atomic_load_n(flags, __ATOMIC_RELAXED) & PATCH_IS_CHANGED))
            __atomic_fetch_or(flags, PATCH_IS_CHANGED, __ATOMIC_RELAXED);
    }
}

void nursery_forget_all(nursery *in) {
    for (size_t i = 0; i < in->patches.count; i++) {
        uint8_t *flags = &in->patches.at[i];
        if (*flags & PATCH_IS_USED)
            memset(in->records + i * PATCH_GRAINS, 0, PATCH_GRAINS * sizeof *in->records);
        in->needs_sweep |= *flags != 0;
        if (*flags) *flags = PATCH_IS_CHANGED;
    }
    in->has_abandoned = false;
}

bool nursery_may_have_young(const nursery *asked) {
    for (; asked; asked = asked->older)
        for (size_t i = 0; i < asked->patches.count; i++)
            if (asked->patches.at[i] & (PATCH_IS_STALE | PATCH_HAS_YOUNG)) return true;
    return false;
}

um_status nursery_drop_unloaded(nursery *in) {
    static const uint64_t no_key = 2; /* real ones are odd */
    if (in->unloads == sites_unloads) return UM_OK;
    TRY(nursery_read_records(in));
    if (!nursery_next(in, &(size_t){0}, &(young_block){0})) {
        TRY(backend_copy_now(in->device, COPY_TO_DEVICE, (char *)in->head.site_keys, NULL,
                             SITES * sizeof *in->head.site_keys));
        TRY(backend_copy_now(in->device, COPY_TO_DEVICE, (char *)in->head.sites, NULL,
                             SITES * sizeof *in->head.sites));
        nursery_forget_all(in);
        memset(in->sites, 0, sizeof in->sites);
        in->head.site_count = in->site_count = 0;
    }
    for (size_t i = 0; i < SITES; i++)
        if (in->sites[i] && in->sites[i]->is_unloaded)
            TRY(backend_copy_now(in->device, COPY_TO_DEVICE, (char *)&in->head.site_keys[i],
                                 (const char *)&no_key, sizeof no_key));
    in->unloads = sites_unloads;
    return UM_OK;
}

um_status nursery_send(nursery *to) {
    for (size_t i = 0, count; i < to->patches.count; i += count) {
        const unsigned flags = to->patches.at[i];
        count = count_alike(to, i, PATCH_IS_CHANGED | PATCH_IS_USED);
        if (!(flags & PATCH_IS_CHANGED)) continue;
        TRY(backend_copy_now(
            to->device, COPY_TO_DEVICE, (char *)(to->head.records + i * PATCH_GRAINS),
            flags & PATCH_IS_USED ? (char *)(to->records + i * PATCH_GRAINS) : NULL,
            count * PATCH_GRAINS * sizeof *to->records));
        for (size_t k = i; k < i + count; k++) to->patches.at[k] &= ~PATCH_IS_CHANGED;
    }
    to->head.start = to->start;
    TRY(backend_copy_now(to->device, COPY_TO_DEVICE, to->books.start,
                         (char *)to + offsetof(nursery, head), head_size(to)));
    to->is_sent = true;
    return UM_OK;
}
