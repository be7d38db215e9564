/* Runs a kernel on a graph in every space of the build, and checks each value. */
#include <string.h>

#include "backend/survey.h"
#include "doctor.h"

enum { HEIGHT = 64, WIDTH = 1000, COUNT = HEIGHT * WIDTH, LARGE = 4 << 20 };

typedef enum finding { PASSED, NO_EFFECT, CALL_FAILED, WRONG_VALUES, HINT_LOST } finding;

static finding judge(const sample *table, unsigned times) {
    return sample_has_advanced(table, times) ? PASSED : WRONG_VALUES;
}

static finding try_in_place(sample *table) {
    if (um_check(table) || um_launch(sample_advance, COUNT, table) || um_sync()) return CALL_FAILED;
    return judge(table, 1);
}

/* Grows a row to a size that the device clears, and shrinks it again. */
static finding try_objects(sample *table) {
    unsigned *large = um_new_array_in(UM_SPACE_MANAGED, unsigned, LARGE);
    if (!large) return CALL_FAILED;
    const bool is_clear =
        large[0] == 0 && memcmp(large, large + 1, (LARGE - 1) * sizeof *large) == 0;
    if (um_delete(large)) return CALL_FAILED;
    for (int step = 0; step < 2; step++) {
        unsigned *moved = um_resize(table->rows[1].values, step == 0 ? LARGE : WIDTH);
        if (!moved) return CALL_FAILED;
        table->rows[1].values = moved;
    }
    return is_clear ? try_in_place(table) : WRONG_VALUES;
}

/* The kernel's ones must not land in the array that is made after the delete. */
static finding delete_under_kernel(um_space space) {
    int *go = um_new_in(UM_SPACE_PINNED, int);
    unsigned *doomed = um_new_array_in(space, unsigned, LARGE);
    bool has_failed = !go || !doomed || um_launch(sample_linger, 1, go, doomed);
    has_failed |= um_delete(doomed) != UM_OK;
    unsigned *fresh = um_new_array_in(space, unsigned, LARGE);
    if (go) *(volatile int *)go = 1;
    has_failed |= um_sync() || !fresh;
    const bool is_spoilt = !has_failed && fresh[0] != 0;
    has_failed |= um_delete(fresh) != UM_OK;
    if (um_delete(go) || has_failed) return CALL_FAILED;
    return is_spoilt ? WRONG_VALUES : PASSED;
}

static finding try_managed_delete(sample *table) {
    (void)table;
    return delete_under_kernel(UM_SPACE_MANAGED);
}

static finding try_pinned_delete(sample *table) {
    (void)table;
    return delete_under_kernel(UM_SPACE_PINNED);
}

/* um forgives a hint that the driver rejects, so each is read back. */
static finding try_hints(sample *table) {
    static const um_advice advices[] = {UM_READ_MOSTLY, UM_PREFER_HOST, UM_PREFER_DEVICE,
                                        UM_NO_ADVICE};
    const unsigned *row = table->rows[HEIGHT - 1].values;
    const size_t size = WIDTH * sizeof *row;
    const bool is_read = strcmp(um_backend(), "cuda") == 0 && survey_takes_hints();
    bool is_heard = is_read;
    for (size_t i = 0; i < sizeof advices / sizeof *advices; i++) {
        if (um_advise(table, UM_NO_ADVICE) || um_advise(table, advices[i]) ||
            um_prefetch(table, UM_TO_DEVICE) || um_launch(sample_advance, COUNT, table) ||
            um_sync())
            return CALL_FAILED;
        is_heard = is_heard && survey_finds_advice(row, size, advices[i]) &&
                   survey_finds_prefetch(row, size, UM_TO_DEVICE);
        if (um_prefetch(table, UM_TO_HOST) || um_sync()) return CALL_FAILED;
        is_heard = is_heard && survey_finds_prefetch(row, size, UM_TO_HOST);
        if (judge(table, (unsigned)i + 1) != PASSED) return WRONG_VALUES;
    }
    if (!is_read) return NO_EFFECT;
    return is_heard ? PASSED : HINT_LOST;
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
    static const char *const verdicts[] = {
        [PASSED] = "ok",
        [NO_EFFECT] = "do nothing here",
        [CALL_FAILED] = "FAILED: ",
        [WRONG_VALUES] = "FAILED: the values are wrong",
        [HINT_LOST] = "FAILED: the driver does not report the hints that um gave it"};
    printf("%s%s\n", verdicts[found], found == CALL_FAILED ? um_last_error() : "");
    return found <= NO_EFFECT;
}

bool run_self_test(void) {
    static const trial trials[] = {
        {"managed", UM_SPACE_MANAGED, try_in_place},
        {"managed objects", UM_SPACE_MANAGED, try_objects},
        {"managed clone", UM_SPACE_MANAGED, try_clone},
        {"managed delete", UM_SPACE_MANAGED, try_managed_delete},
        {"hints", UM_SPACE_MANAGED, try_hints},
        {"pinned", UM_SPACE_PINNED, try_in_place},
        {"pinned delete", UM_SPACE_PINNED, try_pinned_delete},
        {"device", UM_SPACE_PINNED, try_device},
        {"clone", UM_SPACE_PINNED, try_clone},
        {"mirror", UM_SPACE_PINNED, try_mirror},
    };
    printf("self-test:\n");
    bool is_well = true;
    for (size_t i = 0; i < sizeof trials / sizeof *trials; i++) is_well &= run_trial(&trials[i]);
    return is_well;
}
