/* What libum_watch records, against what the program asked for. */
#include <criterion/criterion.h>
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig.h"
#include "watch/watch.h"

#pragma weak um_impl_watch_2

enum { HUGE_BLOCK = 40 << 20 };

static heap_block find(const void *address) {
    return um_impl_watch_2()->find(address);
}

static bool is_recorded(const char *block, size_t size, size_t offset, heap_state state) {
    const heap_block found = find(block + offset);
    return found.state == state && found.start == block && found.size == size;
}

static void assert_made_by(const char *function, void *block, size_t size) {
    char words[256], expected[64];
    cr_assert(is_recorded(block, size, size / 2, HEAP_LIVE), "%s", function);
    um_impl_watch_2()->describe(find(block).made_by, words, sizeof words);
    (void)snprintf(expected, sizeof expected, "%s at records.c:", function);
    cr_assert(strncmp(words, expected, strlen(expected)) == 0, "%s", words);
    release(block);
    cr_assert(is_recorded(block, size, 0, HEAP_FREED), "%s", function);
}

Test(records, every_function_is_recorded_with_its_caller) {
    static const char *volatile text = "seven..";
    static void *volatile none;
    void *aligned = NULL;
    cr_assert(posix_memalign(&aligned, 256, 300) == 0 && (uintptr_t)aligned % 256 == 0);
    assert_made_by("posix_memalign", aligned, 300);
    assert_made_by("malloc", malloc((size_t)none), 0);
    assert_made_by("calloc", calloc(3, 7), 21);
    assert_made_by("realloc", realloc(none, 5), 5);
    assert_made_by("realloc", realloc(malloc(5000), 40), 40);
    assert_made_by("realloc", realloc(malloc(40), 5000), 5000);
    assert_made_by("aligned_alloc", aligned_alloc(64, 128), 128);
    assert_made_by("memalign", memalign(4096, 10), 10);
    assert_made_by("valloc", valloc(10), 10);
    assert_made_by("pvalloc", pvalloc(10), (size_t)getpagesize());
    assert_made_by("strdup", strdup(text), 8);
    assert_made_by("strndup", strndup(text, 3), 4);
}

#define TIMES_4(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__

/* Among so many, some want the same number. */
Test(records, a_thousand_callers_are_told_apart) {
    static bool is_taken[UINT16_MAX + 1];
    char *blocks[] = {TIMES_4(TIMES_4(TIMES_4(TIMES_4(TIMES_4(malloc(1))))))};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        const uint16_t number = find(blocks[i]).made_by;
        cr_assert(number != 0 && !is_taken[number], "%zu", i);
        is_taken[number] = true;
        release(blocks[i]);
    }
}

Test(records, every_way_to_free_is_recorded) {
    void (*sized)(void *, size_t) = NULL, (*aligned)(void *, size_t, size_t) = NULL;
    *(void **)&sized = dlsym(RTLD_DEFAULT, "free_sized");
    *(void **)&aligned = dlsym(RTLD_DEFAULT, "free_aligned_sized");
    char *blocks[] = {malloc(64), aligned_alloc(64, 64), malloc(64)};
    sized(blocks[0], 64);
    aligned(blocks[1], 64, 64);
    cr_assert(!resize(blocks[2], 0));
    for (int i = 0; i < 3; i++) cr_assert(is_recorded(blocks[i], 64, 0, HEAP_FREED), "%d", i);
    cr_assert(malloc_usable_size(NULL) == 0);
    cr_assert(find((const char *)-8).state == HEAP_UNKNOWN);
}

Test(records, a_failure_leaves_the_block_as_it_was) {
    static volatile size_t too_much = PTRDIFF_MAX;
    char *block = malloc(10);
    void *aligned = block;
    cr_assert(!malloc(too_much) && errno == ENOMEM);
    cr_assert(!calloc(too_much, 4) && !realloc(block, too_much));
    cr_assert(posix_memalign(&aligned, 3, 100) == EINVAL);
    cr_assert(is_recorded(aligned, 10, 0, HEAP_LIVE));
    errno = EDOM;
    release(aligned);
    cr_assert(errno == EDOM);
}

Test(records, a_block_that_grows_by_small_steps_seldom_moves) {
    char *block = NULL;
    size_t moves = 0;
    for (size_t size = 1; size <= 1 << 20; size += 16) {
        const uintptr_t before = (uintptr_t)block;
        block = realloc(block, size);
        cr_assert(block);
        moves += (uintptr_t)block != before;
    }
    cr_assert(moves < 40, "%zu", moves);
    free(block);
}

Test(records, a_second_free_is_named, .signal = SIGABRT) {
    void *block = malloc(10);
    release(block);
    stderr_begin();
    release(block);
}

Test(records, the_quarantine_gives_memory_back) {
    const char *first = NULL;
    bool is_reused = false;
    for (int i = 0; i < 100 && !is_reused; i++) {
        char *block = malloc(16 << 20);
        is_reused = first && find(first).state != HEAP_FREED;
        cr_assert(find(block).state == HEAP_LIVE);
        if (!first) first = block;
        release(block);
    }
    cr_assert(is_reused);
}

/* Frees the block, and gives a new one at its address. Blocks this large leave soonest. */
static int *take_address(int *block) {
    const uintptr_t address = (uintptr_t)block;
    release(block);
    for (int i = 0; i < 100; i++) {
        int *other = malloc(HUGE_BLOCK);
        if ((uintptr_t)other == address) return other;
        find((char *)other);
        release(other);
    }
    cr_skip_test("The allocator has not used the address again.");
    return NULL;
}

TidyTest(records, a_pull_spares_another_block_at_a_mirrored_address) {
    int *block = calloc(HUGE_BLOCK, 1);
    Row row = {VALUES, block + 1};
    Row *mirror = ASSERT_MADE(um_mirror(&row));
    row.v = (int *)resize(row.v - 1, HUGE_BLOCK - 8) + 1;
    ASSERT_OK(um_pull(mirror));
    int *other = take_address(row.v - 1);
    other[1] = 5;
    const char *words = "Row.v points to a block that was freed since the last push, and "
                        "another now has its address (malloc at records.c:";
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, words);
    ASSERT_FAILS(um_pull_part(mirror, &row, 1), UM_ERROR_DANGLING, words);
    ASSERT_FAILS(um_pull_part(mirror, other + 1, 1), UM_ERROR_DANGLING, words);
    ASSERT_OK(um_push_part(mirror, &row, 1));
    ASSERT_OK(um_pull(mirror));
    cr_assert(other[1] == 5);
    um_delete(mirror);
    free(other);
}

/* ---- Threads ---- */

enum { THREADS = 4, SLOTS = 256, STEPS = 20000 };

/* Threads take each other's blocks from here. A block starts with its size. */
static size_t *_Atomic slots[SLOTS];
static atomic_size_t mistakes;

static size_t random_size(unsigned *seed) {
    const unsigned bits = rand_r(seed) % 64 ? 11 : 19;
    return sizeof(size_t) + ((size_t)rand_r(seed) % (1 << bits) >> rand_r(seed) % 10);
}

static void *churn(void *seed) {
    for (int step = 0; step < STEPS; step++) {
        const size_t size = random_size(seed);
        size_t *block = atomic_exchange(&slots[rand_r(seed) % SLOTS], NULL);
        const size_t old_size = block ? *block : 0;
        if (block && step % 4 == 0)
            mistakes += !is_recorded((char *)block, old_size, rand_r(seed) % old_size, HEAP_LIVE);
        block = realloc(block, size);
        mistakes += old_size > 0 && *block != old_size;
        *block = size;
        free(atomic_exchange(&slots[rand_r(seed) % SLOTS], block));
    }
    return NULL;
}

Test(records, threads_and_forks_keep_them_right) {
    pthread_t threads[THREADS];
    unsigned seeds[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        seeds[i] = i;
        cr_assert(pthread_create(&threads[i], NULL, churn, &seeds[i]) == 0);
    }
    for (int i = 0; i < 10; i++) {
        char *block = malloc(100);
        const pid_t child = fork();
        if (child == 0) alarm(60);
        const bool was_live = is_recorded(block, 100, 99, HEAP_LIVE);
        release(block);
        if (child == 0) _exit(!was_live || !is_recorded(block, 100, 99, HEAP_FREED));
        int status = 1;
        cr_assert(waitpid(child, &status, 0) == child && status == 0);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    cr_assert(mistakes == 0);
}

static void *free_it(void *block) {
    release(block);
    return NULL;
}

Test(records, a_block_stays_freed_after_its_thread_has_ended) {
    char *block = malloc(100);
    pthread_t thread;
    cr_assert(pthread_create(&thread, NULL, free_it, block) == 0);
    pthread_join(thread, NULL);
    cr_assert(is_recorded(block, 100, 0, HEAP_FREED));
}

/* ---- glibc's main heap ---- */

/* Frees a block, and enough others of its size to push it out of the quarantine. */
static char *released_block(void) {
    char *blocks[200];
    for (int i = 0; i < 200; i++) blocks[i] = malloc(3000);
    for (int i = 0; i < 200; i++) release(blocks[i]);
    if (blocks[0] > (char *)sbrk(0) || getenv("OTHER_ALLOCATOR"))
        cr_skip_test("Only glibc's main heap is known past the quarantine.");
    return blocks[0];
}

Test(main_heap, a_block_is_known_as_freed_until_its_memory_is_used_again) {
    cr_assert(is_recorded(released_block(), 3000, 10, HEAP_FREED));
}

Test(main_heap, a_pointer_just_past_its_block_is_named) {
    if (getenv("OTHER_ALLOCATOR")) cr_skip_test("Other allocators' blocks may touch.");
    int *values = calloc(30000, sizeof *values);
    const Row row = {1, values + 30000};
    ASSERT_NO_COPY(&row, UM_ERROR_DANGLING, "Row.v points to the heap, where no block");
    free(values);
}

Test(main_heap, nothing_is_claimed_once_a_library_calls_glibc_directly) {
    const char *block = released_block();
    cr_assert(dlopen("libm.so.6", RTLD_LAZY | RTLD_DEEPBIND));
    cr_assert(find(block).state != HEAP_FREED);
}

TidyTest(main_heap, a_block_from_a_handle_of_glibc_draws_no_report) {
    void *glibc = dlopen("libc.so.6", RTLD_LAZY);
    void *(*allocate)(size_t, size_t) = NULL;
    *(void **)&allocate = dlsym(glibc, "calloc");
    const Row row = {10, allocate(10, sizeof(int))};
    um_delete(ASSERT_MADE(um_clone(&row)));
}

Test(main_heap, memory_from_sbrk_is_unknown) {
    released_block();
    char *own = sbrk(0);
    cr_assert(brk(own + 4096) == 0);
    cr_assert(find(own + 8).state == HEAP_UNKNOWN);
}
