/* A world, and where kernels get it. */
#ifndef UM_BIRTHS_STAGE_H
#define UM_BIRTHS_STAGE_H

#include "support/assertions.h"
#include "world.um.h"

typedef enum Place { IN_DEFAULT_SPACE, IN_MIRROR, IN_MIRROR_OF_MALLOC, PLACES } Place;

typedef struct Stage {
    Place place;
    World *host, *given;
    int n; /* of slots; managed memory may be closed to the host while a kernel is pending */
} Stage;

/* Of the calls of .allocate and .release, and of Stamp's UM_FINI. */
typedef struct Tally {
    long allocated, released, finished;
    long fails_after; /* so many more allocations; negative for never */
    World *pulled;    /* a mirror that the hook tries to pull and to delete */
    size_t slack;     /* bytes past those asked for */
    enum { LEAVES_SCRATCH, DELETES_SCRATCH, TAKES_SCRATCH } hook;
} Tally;
extern Tally tally;

extern int token_ids; /* the sum of those that have had their UM_FINI */

void *counted_malloc(size_t size);
void counted_free(void *block);

/* With room enough for most tests, which is quicker to set up than the usual. */
Stage stage_open(Place place, int n);

/* Has a kernel delete all that the slots hold, and sees that nothing is left. */
void stage_close(Stage *done);

/* The call that brings the host up to date. */
um_status stage_wait(const Stage *of);

/* Blocks of .allocate's may have no spare elements that need an end, so there it lengthens the
 * stamps and the grids' arrays. */
void stage_use_spares(const Stage *of);

um_status stage_reserve(const Stage *of, size_t bytes);

/* Mirrors a yard with the counted allocator, and gives it a crate if it has none. */
Yard *yard_open(Yard *host);

/* Has a kernel delete the crate, and sees that the allocator has all its blocks back. */
void yard_close(Yard *mirror);

#define ACT(stage, action, amount)                                                                 \
    ASSERT_OK(um_launch(act, (stage).n, (stage).given, 0, action, amount))
#define ACT_ON(stage, slot, action, amount)                                                        \
    ASSERT_OK(um_launch(act, 1, (stage).given, slot, action, amount))
#define TEND(chore, n) ASSERT_OK(um_launch(tend, 1, mirror, chore, n))

/* As under NDEBUG: no check, and so no wait. */
#define LAUNCH_UNCHECKED(...) um_impl_launch_n_act(UM_HERE_, true, __VA_ARGS__)

/* Runs a block with a new `stage` for each place from the first on. */
#define FOR_PLACES(first, n)                                                                       \
    for (Stage stage = {first, NULL, NULL, 0};                                                     \
         stage.place < PLACES && (stage = stage_open(stage.place, n)).host;                        \
         stage_close(&stage), stage.place++)

/* The row holds 0, 1, 2 and so on, times the factor. */
void assert_row(const Row *row, int n, float factor);

#endif
