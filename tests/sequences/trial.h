/* One seed's run: its random numbers, its counts, and how it reports. */
#ifndef SEQUENCES_TRIAL_H
#define SEQUENCES_TRIAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* From now on a crash also names the seed and the step. */
void trials_begin(bool is_verbose);
void trial_begin(unsigned long seed);
void trial_step(const char *name);

uint64_t random_bits(void);
size_t below(size_t limit);
bool chance(unsigned percent);

/* Prints a line of the step's story, if asked to. */
__attribute__((format(printf, 1, 2))) void tell(const char *format, ...);

/* Names the seed and the step, and ends the process. */
__attribute__((format(printf, 1, 2))) _Noreturn void fail(const char *format, ...);
#define REQUIRE(condition, ...) ((condition) ? (void)0 : fail(__VA_ARGS__))

#define EVENTS(X)                                                                                  \
    X(HOST_EDITS, "host edits")                                                                    \
    X(KERNEL_EDITS, "kernel edits")                                                                \
    X(PUSHES, "pushes")                                                                            \
    X(PULLS, "pulls")                                                                              \
    X(RELINKED_PULLS, "pulls of changed links")                                                    \
    X(STALE_PULLS, "stale pulls")                                                                  \
    X(PART_PUSHES, "part pushes")                                                                  \
    X(RESHAPED_PART_PUSHES, "part pushes of a new shape")                                          \
    X(REFUSED_PART_PUSHES, "refused part pushes")                                                  \
    X(PART_PULLS, "part pulls")                                                                    \
    X(RELINKED_PART_PULLS, "part pulls of changed links")                                          \
    X(REFUSED_PART_PULLS, "refused part pulls")                                                    \
    X(MISTAKES, "refused mistakes")                                                                \
    X(KEPT_ADDRESSES, "kept device addresses")                                                     \
    X(BIRTHS, "blocks made by kernels")                                                            \
    X(HOMECOMINGS, "blocks brought home")                                                          \
    X(FAILED_ALLOCATIONS, "pulls whose .allocate failed")                                          \
    X(DELETIONS, "blocks deleted by name")                                                         \
    X(OWNED_DELETIONS, "blocks deleted with their owner")                                          \
    X(RELEASES, "blocks released by a pull")                                                       \
    X(PART_RELEASES, "blocks released by a part pull")                                             \
    X(UNDONE_DELETIONS, "deletions undone by a part push")

#define EVENT_ENUMERATOR(name, text) name,
typedef enum event { EVENTS(EVENT_ENUMERATOR) EVENT_COUNT } event;

void tally(event happened);

/* Returns whether each kind of event before `end` has happened. */
bool print_tallies(event end);

#endif
