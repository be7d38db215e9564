/* um-bench-churn WORK COUNT: a program that does little but allocate, for um-bench to run with and
 * without um-watch. It prints the seconds that the work took, and exits with 1 if a block has lost
 * its contents. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LIVE = 10000, THREADS = 8, ROW_STEPS = 100 };

static size_t count;

static uint32_t random_next(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(*state >> 32);
}

static void *or_exit(void *block) {
    if (!block) exit(EXIT_FAILURE);
    return block;
}

static void *replace(void *unused) {
    size_t **slots = or_exit(calloc(LIVE, sizeof *slots));
    uint64_t state = 1;
    for (size_t i = 0; i < count; i++) {
        const size_t slot = random_next(&state) % LIVE;
        if (slots[slot] && *slots[slot] != slot) exit(EXIT_FAILURE);
        free(slots[slot]);
        slots[slot] = or_exit(malloc(16 + random_next(&state) % 497));
        *slots[slot] = slot;
    }
    for (size_t slot = 0; slot < LIVE; slot++) free(slots[slot]);
    free(slots);
    return unused;
}

static void *replace_on_threads(void *unused) {
    pthread_t threads[THREADS];
    count /= THREADS;
    for (size_t i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, replace, NULL) != 0) exit(EXIT_FAILURE);
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return unused;
}

static void *free_at_once(void *unused) {
    for (size_t i = 0; i < count; i++) {
        size_t *volatile block = or_exit(malloc(64));
        *block = i;
        free(block);
    }
    return unused;
}

typedef struct node {
    struct node *next;
    size_t value;
} node;

static void *build_list(void *unused) {
    node *first = NULL;
    for (size_t i = 0; i < count; i++) {
        node *added = or_exit(malloc(sizeof *added));
        *added = (node){first, i};
        first = added;
    }
    for (size_t i = count; first;) {
        node *rest = first->next;
        if (first->value != --i) exit(EXIT_FAILURE);
        free(first);
        first = rest;
    }
    return unused;
}

static void *grow_rows(void *unused) {
    const size_t row_count = count / ROW_STEPS;
    size_t **rows = or_exit(calloc(row_count, sizeof *rows));
    for (size_t i = 0; i < row_count; i++) {
        for (size_t k = 0; k < ROW_STEPS; k++) {
            rows[i] = or_exit(realloc(rows[i], (k + 1) * sizeof **rows));
            rows[i][k] = i;
        }
    }
    for (size_t i = 0; i < row_count; i++) {
        if (rows[i][0] != i) exit(EXIT_FAILURE);
        free(rows[i]);
    }
    free(rows);
    return unused;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void *(*run)(void *);
    } works[] = {{"replace", replace},
                 {"threads", replace_on_threads},
                 {"once", free_at_once},
                 {"list", build_list},
                 {"grow", grow_rows}};
    for (size_t i = 0; argc == 3 && i < sizeof works / sizeof *works; i++) {
        if (strcmp(argv[1], works[i].name) != 0) continue;
        count = strtoul(argv[2], NULL, 10);
        const double start = seconds();
        works[i].run(NULL);
        printf("%.9f\n", seconds() - start);
        return EXIT_SUCCESS;
    }
    fputs("usage: um-bench-churn replace|threads|once|list|grow COUNT\n", stderr);
    return 2;
}
