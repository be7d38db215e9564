/* Runs a kernel on a graph in every space of the build, and checks each value. */
#include "doctor.h"

enum { HEIGHT = 64, WIDTH = 1000, COUNT = HEIGHT * WIDTH };

typedef enum finding { PASSED, CALL_FAILED, WRONG_VALUES } finding;

static finding judge(const sample *table, unsigned times) {
    return sample_has_advanced(table, times) ? PASSED : WRONG_VALUES;
}

static finding try_in_place(sample *table) {
    if (um_check(table) || um_launch(sample_advance, COUNT, table) || um_sync()) return CALL_FAILED;
    return judge(table, 1);
}

static finding try_hints(sample *table) {
    if (um_advise(table, UM_PREFER_DEVICE) || um_prefetch(table, UM_TO_DEVICE) ||
        um_launch(sample_advance, COUNT, table) || um_advise(table, UM_NO_ADVICE) ||
        um_prefetch(table, UM_TO_HOST) || um_sync())
        return CALL_FAILED;
    return judge(table, 1);
}

/* Takes a row to the device and back, over the zeros that the host has put in its place. */
static finding try_device(sample *table) {
    unsigned *row = table->rows[1].values;
    unsigned *away = um_new_array_in(UM_SPACE_DEVICE, unsigned, WIDTH);
    bool has_failed = !away || um_launch(sample_copy, WIDTH, away, row) || um_sync();
    if (!has_failed) {
        for (size_t x = 0; x < WIDTH; x++) row[x] = 0;
        has_failed = um_launch(sample_copy, WIDTH, row, away) || um_sync();
    }
    return um_delete(away) || has_failed ? CALL_FAILED : judge(table, 0);
}

static finding try_clone(sample *table) {
    sample *clone = um_clone(table);
    const finding found = clone ? try_in_place(clone) : CALL_FAILED;
    if (um_delete(clone)) return CALL_FAILED;
    return found == PASSED ? judge(table, 0) : found;
}

static finding try_mirror(sample *table) {
    sample *mirror = um_mirror(table);
    if (!mirror) return CALL_FAILED;
    sample_advance_here(table);
    const bool has_failed =
        um_push(mirror) || um_launch(sample_advance, COUNT, mirror) || um_pull(mirror);
    return um_delete(mirror) || has_failed ? CALL_FAILED : judge(table, 2);
}

bool begin_row(const char *name, um_space space) {
    const bool is_built = space != UM_SPACE_MANAGED || UM_MANAGED;
    printf("  %-18s%s", name, is_built ? "" : "not in this build (UM_MANAGED=OFF)\n");
    fflush(stdout);
    return is_built;
}

typedef struct trial {
    const char *name;
    um_space space;
    finding (*run)(sample *table);
} trial;

static bool run_trial(const trial *trial) {
    if (!begin_row(trial->name, trial->space)) return true;
    sample *table = sample_make(trial->space, HEIGHT, WIDTH);
    finding found = table ? trial->run(table) : CALL_FAILED;
    if (um_delete(table)) found = CALL_FAILED;
    if (found == PASSED)
        printf("ok\n");
    else
        printf("FAILED: %s\n", found == WRONG_VALUES ? "the values are wrong" : um_last_error());
    return found == PASSED;
}

bool run_self_test(void) {
    static const trial trials[] = {
        {"managed", UM_SPACE_MANAGED, try_in_place}, {"hints", UM_SPACE_MANAGED, try_hints},
        {"pinned", UM_SPACE_PINNED, try_in_place},   {"device", UM_SPACE_PINNED, try_device},
        {"clone", UM_SPACE_PINNED, try_clone},       {"mirror", UM_SPACE_PINNED, try_mirror},
    };
    printf("self-test:\n");
    bool is_well = true;
    for (size_t i = 0; i < sizeof trials / sizeof *trials; i++) is_well &= run_trial(&trials[i]);
    return is_well;
}
