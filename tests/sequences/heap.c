#include "heap.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "births.h"
#include "deaths.h"
#include "graph.um.h"

/* The pool gives the lowest gap that fits, so its blocks touch and its addresses are soon reused.
 */
typedef enum allocator { TIGHT_POOL, ROUNDED_POOL, MALLOC, UM, ANY } allocator;

enum { POOL_SIZE = 16 << 20, WATCHED_BLOCKS = 2, NOISE = 0xdd };

/* The mirror, and its three pinned arrays. */
enum { OTHER_UM_BLOCKS = 4 };

ranges blocks;

static _Alignas(4096) unsigned char pool[POOL_SIZE];

static struct {
    allocator allocator;
    allocator makers[MAX_RANGES]; /* of the blocks */
    size_t pool_used;
    range watched[WATCHED_BLOCKS]; /* never freed while the thread runs */
    pthread_t thread;
    atomic_bool should_stop, has_lost_a_visit;
    heap_hooks hooks;
    ranges strangers, released; /* by the last pull */
    size_t allocations_left;    /* until one fails */
    bool has_failed;
} heap;

static uintptr_t round_up(uintptr_t address, size_t align) {
    return (address + align - 1) / align * align;
}

static uintptr_t from_pool(size_t size, size_t align) {
    const uintptr_t first = (uintptr_t)pool;
    uintptr_t start = first;
    EACH(block, &blocks) {
        if (block->start < first || block->start >= first + POOL_SIZE) continue;
        if (start + size <= block->start) break;
        start = round_up(room_end(block), align);
    }
    const size_t used = start + size - first + sizeof(Node);
    REQUIRE(used <= POOL_SIZE, "the model's pool is too small");
    if (used > heap.pool_used) {
        heap_adopt(first + heap.pool_used, used - heap.pool_used);
        heap.pool_used = used;
    }
    return start;
}

static void *from_um(kind of, size_t count) {
    switch (of) {
    case INTS:
        return um_new_array(int, count);
    case ROWS:
        return um_new_array(Row, count);
    case LAYERS:
        return um_new(Layer);
    case LINKS:
        return um_new_array(Node *, count);
    default:
        return count == 1 ? um_new(Node) : um_new_array(Node, count);
    }
}

static void add_block(range block, allocator maker) {
    size_t k = blocks.count;
    ranges_add(&blocks, block);
    for (; k > 0 && blocks.at[k - 1].start > block.start; k--) {
        blocks.at[k] = blocks.at[k - 1];
        heap.makers[k] = heap.makers[k - 1];
    }
    blocks.at[k] = block;
    heap.makers[k] = maker;
}

static range take(allocator maker, kind of, size_t count, size_t align) {
    const size_t size = count * types[of].size;
    const uintptr_t start = maker == UM       ? (uintptr_t)from_um(of, count)
                            : maker == MALLOC ? (uintptr_t)malloc(size)
                                              : from_pool(size, maker == TIGHT_POOL ? align : 16);
    REQUIRE(start, "no memory for a block: %s", um_last_error());
    uint32_t noise = (uint32_t)random_bits();
    for (size_t k = 0; k < size / sizeof noise; k++) ((uint32_t *)start)[k] = noise += 0x01010101U;
    heap_adopt(start, size);
    const range block = {
        .start = start, .kind = of, .count = count, .room = count, .device = start};
    add_block(block, maker);
    return block;
}

range heap_take(kind of, size_t count) {
    return take(heap.allocator == ANY ? (allocator)below(ANY) : heap.allocator, of, count,
                types[of].align);
}

static void release(const range *block, allocator maker) {
    void *bytes = (void *)block->start;
    const size_t size = room_end(block) - block->start;
    /* With no pointers left, a um block owns no other. */
    memset(bytes, maker == UM ? 0 : NOISE, size);
    heap_adopt(block->start, size);
    if (maker == MALLOC) free(bytes);
    if (maker == UM)
        REQUIRE(um_delete(bytes, .context = &settings[HOST]) == UM_OK, "%s", um_last_error());
}

bool heap_is_watched(const range *block) {
    for (size_t k = 0; k < WATCHED_BLOCKS; k++)
        if (heap.watched[k].start == block->start) return true;
    return false;
}

void heap_collect(const ranges *live) {
    size_t kept = 0;
    for (size_t k = 0; k < blocks.count; k++) {
        if (heap_is_watched(&blocks.at[k]) || overlapping(live, &blocks.at[k]) ||
            !may_host_free(&blocks.at[k])) {
            heap.makers[kept] = heap.makers[k];
            blocks.at[kept++] = blocks.at[k];
        } else {
            release(&blocks.at[k], heap.makers[k]);
        }
    }
    blocks.count = kept;
}

/* ---- What pulls make and release ---- */

static range *starting_at(ranges *list, uintptr_t start) {
    EACH(r, list) {
        if (r->start == start) return r;
    }
    return NULL;
}

bool heap_is_ums(const range *block) {
    const range *found = starting_at(&blocks, block->start);
    return found && heap.makers[found - blocks.at] == UM;
}

static bool take_stranger(uintptr_t start) {
    range *found = starting_at(&heap.strangers, start);
    if (found) *found = heap.strangers.at[--heap.strangers.count];
    return found;
}

static void remove_block(range *block) {
    if (!take_stranger(block->start)) {
        REQUIRE(is_deleted(block), "the live block %#zx has been released", block->start);
        ranges_add(&heap.released, *block);
    }
    tell("%#zx is released", block->start);
    blocks.count--;
    for (size_t k = (size_t)(block - blocks.at); k < blocks.count; k++) {
        blocks.at[k] = blocks.at[k + 1];
        heap.makers[k] = heap.makers[k + 1];
    }
}

/* It is an array of ints until it is welcomed. */
static void *allocate_for_um(size_t size) {
    heap.has_failed |= heap.allocations_left-- == 0;
    if (heap.has_failed) return NULL;
    const range block = take(heap.allocator < UM ? heap.allocator : (allocator)below(UM), INTS,
                             size / sizeof(int), size % 8 ? 4 : 8);
    ranges_add(&heap.strangers, block);
    return (void *)block.start;
}

static void release_for_um(void *start) {
    range *block = starting_at(&blocks, (uintptr_t)start);
    REQUIRE(block && !heap_is_ums(block), "%p has been released, but is no such block", start);
    release(block, heap.makers[block - blocks.at]);
    remove_block(block);
}

static size_t measure_for_um(void *start) {
    const range *block = starting_at(&blocks, (uintptr_t)start);
    REQUIRE(block && !heap_is_ums(block), "%p has been measured, but is no such block", start);
    return room_end(block) - block->start;
}

heap_hooks heap_pick_hooks(void) {
    heap.hooks.allocate = chance(heap.allocator == UM ? 20 : 75) ? allocate_for_um : NULL;
    heap.hooks.release = heap.hooks.allocate || chance(70) ? release_for_um : NULL;
    heap.hooks.block_size = heap.hooks.release && blocks.count % 2 ? measure_for_um : NULL;
    return heap.hooks;
}

void heap_begin_pull(bool may_fail) {
    heap.released.count = 0;
    heap.has_failed = false;
    heap.allocations_left = may_fail && chance(30) ? below(3) : SIZE_MAX;
}

bool heap_end_pull(void) {
    for (size_t k = blocks.count; k-- > 0;)
        if (heap.makers[k] == UM && um_count((void *)blocks.at[k].start) == 0)
            remove_block(&blocks.at[k]);
    return heap.has_failed;
}

bool heap_welcome(range block) {
    block.count = block.room;
    block.device = block.start;
    range *known = starting_at(&blocks, block.start);
    if (heap.hooks.allocate) {
        if (!known || room_end(known) != room_end(&block) || !take_stranger(block.start))
            return false;
        *known = block;
        return true;
    }
    if (known || um_count((void *)block.start) != block.room) return false;
    add_block(block, UM);
    return true;
}

void heap_verify_count(void) {
    REQUIRE(heap.strangers.count == 0, "nothing leads to %#zx, which .allocate has given",
            heap.strangers.at->start);
    size_t count = OTHER_UM_BLOCKS;
    for (size_t k = 0; k < blocks.count; k++) count += heap.makers[k] == UM;
    const size_t found = um_report_leaks(NULL);
    REQUIRE(found == count, "um has %zu blocks, not %zu", found, count);
}

bool heap_has_released(const range *r) {
    return overlapping(&heap.released, r);
}

bool heap_can_release(const range *block) {
    return !is_young(block->start) && (heap.hooks.release || heap_is_ums(block));
}

/* ---- The second thread ---- */

/* It naps, so that it cuts in at any point of a call even on one core. */
static void *count_visits(void *unused) {
    for (long visits = 0; HAS_SCOPES && !heap.should_stop; visits++) {
        for (const range *block = heap.watched; block < heap.watched + WATCHED_BLOCKS; block++) {
            Node *nodes = (Node *)block->start;
            for (size_t k = 0; k < block->count; k++)
                if (__atomic_exchange_n(&nodes[k].visits, visits + 1, __ATOMIC_SEQ_CST) != visits)
                    heap.has_lost_a_visit = true;
        }
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    }
    return unused;
}

range heap_begin(void) {
    static const char *const names[] = {"a tight pool", "a rounded pool", "malloc", "um", "all"};
    heap.allocator = chance(30) ? TIGHT_POOL : (allocator)below(ANY + 1);
    heap.should_stop = false;
    tell("blocks come from %s", names[heap.allocator]);
    for (size_t k = 0; k < WATCHED_BLOCKS; k++) {
        heap.watched[k] = heap_take(NODES, chance(50) ? 1 : 3);
        for (size_t n = 0; n < heap.watched[k].count; n++)
            ((Node *)heap.watched[k].start)[n].visits = 0;
    }
    REQUIRE(pthread_create(&heap.thread, NULL, count_visits, NULL) == 0, "no second thread");
    range root = heap.watched[below(WATCHED_BLOCKS)];
    const size_t skipped = below(root.count);
    root.start += skipped * sizeof(Node);
    root.count = root.room = 1 + below(root.count - skipped);
    return root;
}

void heap_end(void) {
    heap.should_stop = true;
    pthread_join(heap.thread, NULL);
    heap_verify();
    for (size_t k = 0; k < blocks.count; k++) release(&blocks.at[k], heap.makers[k]);
    blocks.count = heap.pool_used = 0;
}

void heap_adopt(uintptr_t address, size_t size) {
    side_write(HOST, address, (const void *)address, size);
}

static bool is_watched_counter(uintptr_t address) {
    for (const range *block = heap.watched; block < heap.watched + WATCHED_BLOCKS; block++)
        if (address >= block->start && address < room_end(block))
            return (address - block->start) % sizeof(Node) < sizeof(long);
    return false;
}

static void verify_bytes(uintptr_t address, uintptr_t end) {
    for (; address < end; address++) {
        /* A counter may change while it is compared, so each is left out before that. */
        if (is_watched_counter(address)) continue;
        uintptr_t stop = end;
        for (const range *block = heap.watched; block < heap.watched + WATCHED_BLOCKS; block++)
            for (uintptr_t node = block->start; node < room_end(block); node += sizeof(Node))
                if (node > address && node < stop) stop = node;
        address += side_mismatch(HOST, address, (const void *)address, stop - address);
        if (address == stop) continue;
        const range *block = live_at(&blocks, address);
        REQUIRE(block, "the host's free memory was written at %#zx", address);
        fail("the host's byte at %#zx, byte %zu of a %s, is %#x instead of %#zx", address,
             (address - block->start) % types[block->kind].size, types[block->kind].name,
             *(const unsigned char *)address, load(HOST, address, 1));
    }
}

void heap_verify(void) {
    REQUIRE(!heap.has_lost_a_visit, "the second thread's UM_HOST field was stored to");
    verify_bytes((uintptr_t)pool, (uintptr_t)pool + heap.pool_used);
    for (size_t k = 0; k < blocks.count; k++)
        if (heap.makers[k] >= MALLOC) verify_bytes(blocks.at[k].start, room_end(&blocks.at[k]));
}
