/* Threads that allocate, free each other's blocks and trim, all at once. It is a plain program,
 * since Criterion does not start under ThreadSanitizer. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "memory/blocks.h"

enum { THREADS = 8, SHELF = 512, ROUNDS = 20000 };

static char *_Atomic shelf[SHELF];

/* A slot that was handed out twice would show the other thread's size or line. */
static void take_down(const char *start) {
    if (!start) return;
    block found;
    assert(block_find(start, &found) == BLOCK_LIVE && found.start == start);
    assert(found.size == (size_t)block_made_at(&found).line * 16);
    discard(found);
}

static void *trade(void *seed) {
    for (unsigned round = 1; round <= ROUNDS; round++) {
        const int pick = rand_r(seed);
        const int line = round % 4000 == 0 ? 1 << 20 : round % 100 == 0 ? 4096 : pick % 16;
        block_request request = request_for((size_t)line * 16);
        request.site.line = line;
        take_down(atomic_exchange(&shelf[pick / 16 % SHELF], allocate_as(request).start));
        if (round % 7000 == 0) um_trim();
    }
    return NULL;
}

static void threads_free_each_others_blocks(void) {
    pthread_t threads[THREADS];
    unsigned seeds[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        seeds[i] = i;
        if (pthread_create(&threads[i], NULL, trade, &seeds[i]) != 0) abort();
    }
    for (unsigned i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    for (size_t i = 0; i < SHELF; i++) take_down(shelf[i]);
    um_trim();
    assert(card.bytes == 0);
}

static void *make_some(void *unused) {
    for (size_t i = 0; i < SHELF; i++) shelf[i] = allocate(KIB).start;
    return unused;
}

static void threads_that_come_and_go_leave_nothing_behind(void) {
    for (int round = 0; round < 200; round++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, make_some, NULL) != 0) abort();
        pthread_join(thread, NULL);
        for (size_t i = 0; i < SHELF; i++) {
            block found;
            assert(block_find(shelf[i], &found) == BLOCK_LIVE);
            discard(found);
        }
    }
    assert(card.bytes <= 8 * MIB);
}

static _Atomic bool is_over;

static void *churn_until_over(void *unused) {
    while (!is_over) {
        const block_request request = request_for(64);
        char *start =
            block_allocate_quickly(request.site, request.type, 64, request.space, 0, true);
        block made;
        if (!start || !block_find_start(start, ROLE_ARRAY, &made)) made = allocate(64);
        assert(made.size == 64 && !block_mark(&made, true));
        discard(made);
    }
    return unused;
}

/* Each pause lets the other thread win its heap's bias back. */
static void threads_break_in_on_one_that_had_a_heap_to_itself(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, churn_until_over, NULL) != 0) abort();
    for (int round = 0; round < 200; round++) {
        usleep(1000);
        um_trim();
    }
    is_over = true;
    pthread_join(thread, NULL);
    um_trim();
    assert(card.bytes == 0);
}

int main(void) {
    threads_break_in_on_one_that_had_a_heap_to_itself();
    threads_free_each_others_blocks();
    threads_that_come_and_go_leave_nothing_behind();
    return 0;
}
