#include "objects/destroy.h"

#include <stdlib.h>

#include "objects/bytes.h"
#include "objects/links.h"
#include "objects/sharers.h"
#include "walk/link.h"
#include "walk/request.h"

_Thread_local unsigned hook_depth;
_Thread_local undo_list *current_undo;

/* ---- UM_FINI ---- */

typedef struct finalizer {
    scanner scan;
    const char *end;  /* of the current object */
    bool is_extended; /* it is larger than its type */
    size_t left;      /* of the hooks of an unfinished construction */
} finalizer;

static um_status call_fini(scanner *scan, const um_type *type, const char *object) {
    (void)scan;
    if (type->fini) type->fini((char *)object);
    return UM_OK;
}

static um_status call_fini_if_finished(scanner *scan, const um_type *type, const char *object) {
    finalizer *run = (finalizer *)scan;
    if (!type->fini || run->left == 0) return UM_OK;
    run->left--;
    return call_fini(scan, type, object);
}

/* An extended block tells how many elements were constructed, whatever the length has become. Of
 * those that fit in the struct itself, only the length can tell. */
static um_status finalize_tail(scanner *scan, const um_type *type, const char *items) {
    if (type->kind != UM_KIND_TAIL) return UM_OK;
    const finalizer *run = (const finalizer *)scan;
    size_t count = (size_t)(run->end - items) / element_size(type->element);
    lengths size;
    if (!run->is_extended) {
        const size_t room =
            scan_lengths(scan, type, &size) ? type_count(type->element, size.room) : 0;
        if (room < count) count = room;
    }
    return scan_items(scan, type, items, 0, count);
}

void destroy_run_hooks(const um_type *type, const char *objects, size_t count, size_t size,
                       uint32_t finished, context given) {
    if (!(type->flags & UM_HAS_FINI) || finished == 0) return;
    const bool is_whole = finished == UINT32_MAX;
    const scan_client client = {.wanted = UM_HAS_FINI,
                                .link = finalize_tail,
                                .flaw = scan_pass_over,
                                .enter = is_whole ? call_fini : NULL,
                                .leave = is_whole ? NULL : call_fini_if_finished,
                                .covers_spare = true};
    finalizer run;
    scan_begin(&run.scan, &client, given);
    run.left = finished;
    run.is_extended = size > type->size;
    hook_depth++;
    for (size_t i = 0; i < count; i++) {
        run.end = objects + (i + 1) * size;
        scan_value(&run.scan, type, run.end - size);
    }
    hook_depth--;
    scan_end(&run.scan);
}

/* ---- Ownership ---- */

/* Claimed blocks are marked, and listed by their start. */
typedef struct owner {
    walker walk;
    graph found;
    VECTOR(const char *) claimed;
    size_t spared;         /* how many of those, from the first, stay alive */
    const undo_list *only; /* sorted; if set, nothing else is claimed or followed */
    bool claims_root, avoids_marked, runs_hooks, needs_hooks;
    edge few_edges[16];
    const char *few_claimed[16];
} owner;

static int compare_steps(const void *a, const void *b) {
    const undo_step *x = a;
    const undo_step *y = b;
    const bool x_is_block = x->kind != UNDO_FINI;
    const bool y_is_block = y->kind != UNDO_FINI;
    if (x_is_block != y_is_block) return x_is_block - y_is_block;
    return ((uintptr_t)x->at > (uintptr_t)y->at) - ((uintptr_t)x->at < (uintptr_t)y->at);
}

static const undo_step *find_step(const undo_list *undo, const place *where) {
    if (where->kind != PLACE_UM) return NULL;
    const undo_step key = {.at = where->block.start, .kind = UNDO_ALLOC};
    return bsearch(&key, undo->at, undo->count, sizeof key, compare_steps);
}

/* Only the words tell how many objects a block of bytes has room for. */
static um_status take_over_bytes(owner *own, size_t index, const block *bytes) {
    const edge *leading = walk_edge(&own->walk, index);
    const um_type *item = leading->type->element;
    if (!(item->flags & UM_HAS_ALLOC) || leading->flags & EDGE_CLOSED ||
        leading->type->flags & UM_IS_EACH || leading->room > bytes->size)
        return UM_OK;
    const size_t live = type_count(item, leading->live);
    return walk_spare(&own->walk, index, item, leading->target + live * item->size,
                      type_count(item, leading->room) - live);
}

static um_status take_over(owner *own, size_t index, const block *claimed) {
    const block_role role = block_role_of(claimed);
    if (role > ROLE_EXTENDED) return UM_OK;
    const um_type *type = block_type(claimed);
    if (block_lost_flags(claimed) & UM_HAS_FINI) return destroy_refuse_lost(type);
    if (type->kind == UM_KIND_DATA) return take_over_bytes(own, index, claimed);
    if (!(type->flags & (UM_HAS_FINI | UM_HAS_ALLOC))) return UM_OK;
    const size_t count = role == ROLE_ARRAY ? block_count(claimed) : 1;
    own->needs_hooks |= (type->flags & UM_HAS_FINI) != 0;
    if (own->runs_hooks)
        destroy_run_hooks(type, claimed->start, count,
                          role == ROLE_EXTENDED ? claimed->size : type->size, UINT32_MAX,
                          own->walk.scan.context);

    const edge *leading = walk_edge(&own->walk, index);
    if (!(type->flags & UM_HAS_ALLOC) || leading->type->element->id != type->id) return UM_OK;
    if (leading->target != claimed->start)
        return walk_refuse(&own->walk, index, UM_ERROR_UNSUPPORTED,
                           "has elements with UM_ALLOC before its first; delete its block first");
    const size_t live = type_count(type, leading->live);
    if (live >= count) return UM_OK;
    return walk_spare(&own->walk, index, type, claimed->start + live * type->size, count - live);
}

static um_status claim(owner *own, size_t index, const block *found) {
    TRY(VECTOR_RESERVE(own->claimed, own->claimed.count + 1));
    if (block_mark(found, true)) {
        if (own->avoids_marked) walk_edge(&own->walk, index)->flags |= EDGE_CLOSED;
        return UM_OK;
    }
    own->claimed.at[own->claimed.count++] = found->start;
    return take_over(own, index, found);
}

/* An extended block was constructed to its end, whatever the lengths have become. */
static um_status admit_tail(walker *walk, size_t index, const place *where) {
    const edge *tail = walk_edge(walk, index);
    if (where->kind != PLACE_UM || where->copy || tail->room > where->room) return UM_OK;
    const um_type *whole = walk_edge(walk, tail->parent)->type->element;
    const bool fills_block = block_role_of(&where->block) == ROLE_EXTENDED &&
                             block_type(&where->block)->id == whole->id &&
                             type_fixed_tail(whole, &(size_t){0}) == tail->type;
    return walk_spare_tail(walk, index, fills_block ? where->room : (size_t)tail->room);
}

static um_status widen_to_block(edge *found, const place *where) {
    if (block_role_of(&where->block) > ROLE_CLONE) return UM_OK;
    const um_type *type = block_type(&where->block), *pointee = found->type->element;
    if (block_lost_flags(&where->block) & UM_HAS_FOLLOWED) {
        if (pointee->id != type->id || pointee->fingerprint != type->fingerprint)
            return destroy_refuse_lost(type);
        type = pointee;
    }
    if (!(type->flags & UM_HAS_FOLLOWED) ||
        (type->kind != UM_KIND_STRUCT && !type_has_no_word(type)))
        return UM_OK;
    if (type != pointee && !(found->type = um_impl_pointer_to(type, false)))
        return fail_no_memory();
    found->live = found->room = type_span(type, place_count(where, found->target, NULL));
    found->flags &= ~EDGE_CLOSED;
    return UM_OK;
}

static um_status admit_owned(walker *walk, size_t index, size_t *room) {
    owner *own = (owner *)walk;
    edge *found = walk_edge(walk, index);
    const bool is_empty = found->room == 0 && !type_is(found->type, KINDS_SENTINEL);
    const bool is_read = !(found->flags & EDGE_CLOSED) && !is_empty;
    const char *start = walk_owned_start(walk, index);
    place where;
    if (!place_in_um(start, &where) && is_read && index > 0)
        TRY(place_ask(&walk->scan.known, found->target, &where));
    where.room -= (size_t)(found->target - start);
    if (found->flags & EDGE_FROM_SPARE && found->room > where.room) {
        found->live = found->room = 0;
        if (found->type->kind == UM_KIND_TAIL) found->flags |= EDGE_CLOSED;
    }
    if (found->type->kind == UM_KIND_TAIL) {
        *room = where.room;
        return admit_tail(walk, index, &where);
    }
    if (index == 0 && !own->claims_root) return UM_OK;
    if (link_goes_by_block(found->type) && place_is_handle(&where, found->target))
        TRY(widen_to_block(found, &where));

    const undo_step *step = own->only ? find_step(own->only, &where) : NULL;
    const bool is_ours = !own->only || step;
    if (is_ours && place_is_readable(&where))
        TRY(walk_accept(walk, index, &where, room));
    else
        found->flags |= EDGE_CLOSED;
    const bool is_claimed = own->only ? step && step->kind == UNDO_HOOK_BLOCK : true;
    if (!is_claimed || !place_is_handle(&where, start)) return UM_OK;
    if (where.copy) TRY(request_refuse_own_hook(&where));
    return claim(own, index, &where.block);
}

static bool is_between_structs(const char *address) {
    block after;
    return block_find(address, &after) == BLOCK_LIVE && after.start == address &&
           block_follows_another(&after);
}

/* An empty pointer to a struct that follows another may well be the end of an array in that one.
 * The walk does not measure what holds no pointers, so only here can empty ones be told. */
static um_status take_owned(scanner *scan, const um_type *type, const char *slot) {
    const char *target = type->kind == UM_KIND_LEN && link_owns(type) ? scan_pointer(slot) : NULL;
    ptrdiff_t lead = 0;
    if (target && type_is_shifted(type) && scan_first(scan, type, &lead))
        target = shift_pointer(target, lead);
    if (!target || (type->flags & UM_IS_INDIRECT && !is_between_structs(target)))
        return walk_take_link(scan, type, slot);
    lengths size;
    const bool is_known = scan_lengths(scan, type, &size);
    if ((is_known && size.room > 0) || !is_between_structs(target))
        return walk_take_link(scan, type, slot);
    return is_known || walk_is_in_spare((walker *)scan) ? UM_OK
                                                        : walk_report_flaw(scan, type, slot);
}

static void owner_begin(owner *own, context given) {
    static const walk_rules rules = {
        .admit = admit_owned, .link = take_owned, .admits_empty = true, .seeks_owned = true};
    graph_begin(&own->found);
    VECTOR_ON(own->found.edges, own->few_edges);
    VECTOR_ON(own->claimed, own->few_claimed);
    walk_begin(&own->walk, &rules, &own->found, given);
    own->spared = 0;
    own->only = NULL;
    own->claims_root = own->runs_hooks = own->needs_hooks = false;
    own->avoids_marked = hook_depth > 0;
}

/* Frees the blocks claimed from position `first` on, or only gives up the claim. */
static void settle(owner *own, size_t first, bool frees) {
    for (size_t i = first; i < own->claimed.count; i++) {
        if (i + 8 < own->claimed.count) block_prefetch(own->claimed.at[i + 8]);
        block claimed;
        if (block_find(own->claimed.at[i], &claimed) != BLOCK_LIVE) continue;
        block_mark(&claimed, false);
        if (frees) destroy_block_alone(&claimed);
    }
    own->claimed.count = first;
}

static void owner_end(owner *own, bool frees) {
    settle(own, own->spared, frees);
    settle(own, 0, false);
    walk_end(&own->walk);
    graph_end(&own->found);
    VECTOR_RELEASE(own->claimed);
}

/* The first walk has shown that nothing stands in the way. Later ones need no more memory than it
 * did, and go round whatever a hook has broken. */
static void start_over(owner *own) {
    settle(own, own->spared, false);
    visited_clear(&own->walk.scan.known);
    own->walk.scan.read_base = NULL;
    own->walk.flaws = FLAWS_IGNORE;
}

um_status destroy_block(const um_type *type, const char *handle, size_t count, bool is_counted,
                        context given) {
    owner own;
    owner_begin(&own, given);
    own.claims_root = true;
    um_status status = walk_from(&own.walk, type, handle, count);
    if (status == UM_OK) status = bytes_refuse_uncounted(&own.walk, is_counted);
    if (status == UM_OK && own.needs_hooks) {
        start_over(&own);
        own.runs_hooks = true;
        status = walk_from(&own.walk, type, handle, count);
    }
    owner_end(&own, status == UM_OK || own.runs_hooks);
    return status;
}

static um_status destroy_range(owner *own, const um_type *type, const char *objects, size_t first,
                               size_t end) {
    const char *doomed = objects + first * type->size;
    own->found.skipped = first;
    TRY(walk_from(&own->walk, type, doomed, end - first));
    TRY(bytes_refuse_uncounted(&own->walk, true));
    elements sharers = {0};
    if (first > 0 && own->claimed.count > 0)
        sharers = sharers_find(&own->found, type, objects, first);
    if (sharers.end > 0) {
        start_over(own);
        TRY(walk_from(&own->walk, type, objects + sharers.first * type->size,
                      sharers.end - sharers.first));
        own->spared = own->claimed.count;
        TRY(walk_from(&own->walk, type, doomed, end - first));
    }
    if (!own->needs_hooks && !(type->flags & UM_HAS_FINI)) return UM_OK;
    start_over(own);
    own->runs_hooks = true;
    destroy_run_hooks(type, doomed, end - first, type->size, UINT32_MAX, thread_context);
    return walk_from(&own->walk, type, doomed, end - first);
}

/* A later um_delete of the bytes follows these pointers, to whatever has their address by then. */
static void clear_doomed_pointers(const owner *own) {
    for (size_t i = 1; i < own->found.edges.count; i++) {
        const edge *found = walk_edge(&own->walk, i);
        place where;
        if (found->parent == 0 && found->type->kind != UM_KIND_TAIL &&
            place_in_um(walk_owned_start(&own->walk, i), &where) && where.kind == PLACE_UM &&
            block_is_marked(&where.block))
            memset((char *)graph_slot(&own->found, found), 0, sizeof(void *));
    }
}

um_status destroy_in_place(const um_type *type, char *objects, size_t first, size_t end) {
    if (!type_needs_destroying(type)) return UM_OK;
    owner own;
    owner_begin(&own, request_context(NULL, objects));
    own.avoids_marked |= first == 0;
    /* The block that they lie in stays, even if they point back to it. */
    block around;
    const bool marks = block_find(objects, &around) == BLOCK_LIVE && !block_mark(&around, true);
    const um_status status = destroy_range(&own, type, objects, first, end);
    if (status == UM_OK && marks && is_seen_as(type, block_type(&around)))
        clear_doomed_pointers(&own);
    owner_end(&own, status == UM_OK || own.runs_hooks);
    if (marks) block_mark(&around, false);
    return status;
}

/* A hook may have hung blocks of its own on the objects, for um_delete to free. */
static void destroy_made_by_hooks(const um_type *type, const char *objects, size_t count,
                                  undo_list *undo) {
    qsort(undo->at, undo->count, sizeof *undo->at, compare_steps);
    owner own;
    owner_begin(&own, thread_context);
    own.only = undo;
    own.runs_hooks = true;
    own.walk.flaws = FLAWS_IGNORE;
    walk_from(&own.walk, type, objects, count);
    owner_end(&own, true);
}

/* A hook may delete a block that UM_ALLOC made, which is held. If that comes first, it runs the
 * block's UM_FINIs. If they have begun here, the mark makes the delete leave the block to us.
 * Blocks that these hooks make join the list. */
static void finalize_finished(const char *objects, undo_list *undo) {
    block root = {0};
    block_find(objects, &root);
    undo_list *outer = current_undo;
    current_undo = undo;
    hook_depth++;
    for (size_t i = undo->count; i-- > 0;) {
        const undo_step *last = &undo->at[i];
        if (last->kind != UNDO_FINI) continue;
        block around;
        const block_state state = block_find(last->at, &around);
        if (state == BLOCK_DELETED) continue;
        if (state == BLOCK_LIVE && around.start != root.start) block_mark(&around, true);
        last->type->fini(last->at);
    }
    hook_depth--;
    current_undo = outer;
}

void destroy_unfinished(const um_type *type, const char *objects, size_t count, undo_list *undo) {
    finalize_finished(objects, undo);
    bool has_hook_blocks = false;
    for (size_t i = 0; i < undo->count; i++) has_hook_blocks |= undo->at[i].kind == UNDO_HOOK_BLOCK;
    if (has_hook_blocks) destroy_made_by_hooks(type, objects, count, undo);

    const size_t size = count * type->size;
    for (const undo_step *each = undo->at; each < undo->at + undo->count; each++) {
        if (each->kind != UNDO_ALLOC) continue;
        if ((uintptr_t)each->slot - (uintptr_t)objects < size)
            memset(each->slot, 0, sizeof(void *));
        block made;
        if (block_find(each->at, &made) == BLOCK_LIVE) destroy_block_alone(&made);
    }
}
