/* Loops that allocate and free objects of 64 bytes. Each object carries its slot's number from its
 * allocation to its release, so two that overlap are noticed. */
#ifndef BENCH_OBJECTS_H
#define BENCH_OBJECTS_H

#include "graphs.um.h"

typedef enum allocator { WITH_UM, WITH_MALLOC } allocator;

/* How many are live at once: 10,000, or few under --tiny. */
size_t objects_live(void);

/* Allocates an object for each of n slots, or frees them in the same order. */
void objects_fill(allocator source, Object **slots, size_t n);
void objects_empty(allocator source, Object **slots, size_t n);

/* Fills and empties them so many times. */
void objects_cycle(allocator source, Object **slots, size_t n, size_t times);

/* Frees the object in a random slot and allocates another, so many times. */
void objects_replace(allocator source, Object **slots, size_t n, size_t times);

#endif
