#include "watch/quarantine.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

/* The long queue's limits. */
enum { MOST_BLOCKS = 1 << 20, MOST_BYTES = 256 << 20 };

/* A short queue holds so many blocks, or about so many bytes, or else one block. */
enum { SHORT_BLOCKS = 64, SHORT_BITS = 20 };

/* The small classes are glibc's, so that the block that leaves a queue suits the next malloc. From
 * HUGE_BITS on, glibc unmaps a freed block, and here it loses its pages. */
enum { SMALL_BITS = 10, SMALL_CLASSES = 65, HUGE_BITS = 25 };
enum { CLASS_COUNT = SMALL_CLASSES + HUGE_BITS - SMALL_BITS + 1 };

typedef struct held {
    void *block;
    record *record;
} held;

static void release(held oldest) {
    record_set_state(oldest.record, RECORD_RELEASED);
    next.free(oldest.block);
}

/* ---- The long queue ---- */

static pthread_mutex_t long_lock = PTHREAD_MUTEX_INITIALIZER;
static held long_queue[MOST_BLOCKS];
static size_t long_first, long_count, long_bytes;

static size_t weight(held of) {
    const size_t size = shape_size(record_shape(of.record));
    return size >> HUGE_BITS ? MOST_BYTES / 16 : size;
}

static void hold_long(held added) {
    pthread_mutex_lock(&long_lock);
    while (long_count == MOST_BLOCKS || long_bytes + weight(added) > MOST_BYTES) {
        const held oldest = long_queue[long_first++ % MOST_BLOCKS];
        long_count--;
        long_bytes -= weight(oldest);
        /* The allocator has locks of its own, which a fork takes in another order. */
        pthread_mutex_unlock(&long_lock);
        release(oldest);
        pthread_mutex_lock(&long_lock);
    }
    long_queue[(long_first + long_count++) % MOST_BLOCKS] = added;
    long_bytes += weight(added);
    pthread_mutex_unlock(&long_lock);
}

static void lock_long(void) {
    pthread_mutex_lock(&long_lock);
}

static void unlock_long(void) {
    pthread_mutex_unlock(&long_lock);
}

/* ---- The short queues ---- */

typedef struct short_queues {
    uint8_t oldest[CLASS_COUNT];
    held blocks[CLASS_COUNT][SHORT_BLOCKS];
} short_queues;

static _Thread_local short_queues *own_queues;
static _Thread_local bool has_had_queues;
static pthread_key_t thread_end;
static atomic_bool has_thread_end;

static void end_thread(void *ended) {
    short_queues *queues = ended;
    own_queues = NULL;
    for (size_t size_class = 0; size_class < CLASS_COUNT; size_class++)
        for (const held *each = queues->blocks[size_class];
             each < queues->blocks[size_class] + SHORT_BLOCKS && each->block; each++)
            hold_long(*each);
    next.free(queues);
}

__attribute__((constructor)) static void prepare(void) {
    has_thread_end = pthread_key_create(&thread_end, end_thread) == 0;
    pthread_atfork(lock_long, unlock_long, unlock_long);
}

/* NULL before this library's constructor, and once the thread is ending. */
__attribute__((noinline)) static short_queues *begin_thread(void) {
    if (has_had_queues || !has_thread_end) return NULL;
    has_had_queues = true;
    own_queues = next.calloc(1, sizeof *own_queues);
    pthread_setspecific(thread_end, own_queues);
    return own_queues;
}

static void hold_short(held added, size_t size) {
    short_queues *queues = own_queues ? own_queues : begin_thread();
    if (!queues) {
        release(added);
        return;
    }
    size_t size_class = (size + 7) / 16;
    size_t length = SHORT_BLOCKS;
    if (size_class >= SMALL_CLASSES) {
        const int bits = size >> HUGE_BITS ? HUGE_BITS : 63 - __builtin_clzl(size);
        size_class = SMALL_CLASSES + (size_t)(bits - SMALL_BITS);
        if (length << bits >> SHORT_BITS) length = bits < SHORT_BITS ? 1 << (SHORT_BITS - bits) : 1;
    }
    held *queue = queues->blocks[size_class];
    const size_t at = queues->oldest[size_class];
    const held oldest = queue[at];
    queue[at] = added;
    queues->oldest[size_class] = (uint8_t)((at + 1) & (length - 1));
    const held *coming = &queue[(at + 2) & (length - 1)];
    __builtin_prefetch(coming->block, 1);
    __builtin_prefetch(coming->record, 1);
    if (oldest.block) release(oldest);
}

static void drop_pages(char *block, size_t size) {
    const size_t page = (size_t)getpagesize();
    const size_t lead = -(uintptr_t)block % page;
    madvise(block + lead, (size - lead) / page * page, MADV_DONTNEED);
}

void quarantine_add(void *block, record *its, uint16_t call) {
    const int saved_errno = errno;
    const uint64_t shape = record_shape(its);
    atomic_store_explicit(&its->freed_by, call, memory_order_relaxed);
    record_set_state(its, RECORD_HELD);
    if (shape_size(shape) >> HUGE_BITS) drop_pages(block, shape_size(shape));
    if (shape_state(shape) == RECORD_SEEN)
        hold_long((held){block, its});
    else
        hold_short((held){block, its}, shape_size(shape));
    errno = saved_errno;
}
