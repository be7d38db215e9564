/* Takes a random graph and its mirror through hundreds of random steps, against a model.
 *
 * usage: test_sequences [-v] [-b] FIRST_SEED COUNT
 *
 * With -b, kernels also make and delete blocks. With -v it prints every store and call. A seed that
 * uses malloc's or um's blocks may fail only after the seeds that ran before it, since they decide
 * its addresses. */
#include <stdlib.h>
#include <string.h>

#include "births.h"
#include "calls.h"
#include "edits.h"
#include "graph.um.h"
#include "heap.h"
#include "mirror.h"
#include "mistakes.h"
#include "parts.h"

enum { STEPS = 300, SEEDS_FOR_ALL_EVENTS = 10 };

static void edit(side of, range scope) {
    if (chance(70)) edit_data(of, scope);
    for (size_t n = below(4); n > 0; n--) edit_shape(of, scope);
}

static void change_host_data(void) {
    edit_data(HOST, mirror.root);
}

static void reshape_host(void) {
    edit(HOST, mirror.root);
}

static void change_device_data(void) {
    edit_data(DEVICE, mirror.root);
}

static void relink_device(void) {
    edit(DEVICE, mirror.root);
}

static void edit_part(side of, const part *p) {
    if (has_part(of, p)) edit_data(of, p->range);
    for (size_t n = below(4); n > 0 && has_part(of, p); n--) edit_shape(of, p->range);
}

static void push_a_part(void) {
    part p = pick_part();
    edit_part(HOST, &p);
    push_part(&p);
}

static void pull_a_part(void) {
    part p = pick_part();
    edit_part(DEVICE, &p);
    pull_part(&p);
}

static void mirror_again(void) {
    delete_mirror();
    make_mirror();
}

static const struct step {
    const char *name;
    void (*take)(void);
    size_t weight;
} steps[] = {{"push", push_whole, 15},
             {"pull", pull_whole, 40},
             {"host data", change_host_data, 10},
             {"host reshape", reshape_host, 25},
             {"kernel data", change_device_data, 10},
             {"kernel relink", relink_device, 35},
             {"part push", push_a_part, 40},
             {"part pull", pull_a_part, 40},
             {"device address", ask_for_address, 6},
             {"mistake", make_mistake, 10},
             {"new mirror", mirror_again, 1}};

/* Little else succeeds while the host's graph is reshaped, so that is kept short. */
static const struct step *pick_step(void) {
    if (chance(45) && is_host_reshaped()) return &steps[0];
    size_t total = 0;
    for (size_t k = 0; k < COUNT_OF(steps); k++) total += steps[k].weight;
    const struct step *step = steps;
    for (size_t roll = below(total); roll >= step->weight; step++) roll -= step->weight;
    return step;
}

static void run_seed(unsigned long seed) {
    trial_begin(seed);
    trial_step("first mirror");
    mirror.root = heap_begin();
    edits_begin();
    make_mirror();
    for (size_t k = 0; k < STEPS; k++) {
        const struct step *step = pick_step();
        trial_step(step->name);
        step->take();
        if (has_births && chance(3)) reserve_room();
    }
    trial_step("end");
    delete_mirror();
    heap_end();
    sides_forget();
}

static void keep_quiet(um_status status, const char *message, void *user) {
    (void)status, (void)message, (void)user;
}

static bool parse(const char *text, unsigned long *number) {
    char *end = NULL;
    *number = strtoul(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end;
}

int main(int argc, char **argv) {
    const bool is_verbose = argc > 1 && strcmp(argv[1], "-v") == 0;
    has_births = argc > 1 + is_verbose && strcmp(argv[1 + is_verbose], "-b") == 0;
    unsigned long first = 0;
    unsigned long count = 0;
    if (argc != 3 + is_verbose + has_births || !parse(argv[argc - 2], &first) ||
        !parse(argv[argc - 1], &count) || count == 0) {
        fprintf(stderr, "usage: %s [-v] [-b] FIRST_SEED COUNT\n", argv[0]);
        return 2;
    }
    um_on_error(keep_quiet, NULL);
    mirror_open();
    trials_begin(is_verbose);
    for (unsigned long k = 0; k < count; k++) run_seed(first + k);
    mirror_close();
    REQUIRE(um_report_leaks(NULL) == 0, "um blocks are left");
    printf("seeds %lu to %lu hold on the %s back end:\n", first, first + count - 1, um_backend());
    const bool has_all = print_tallies(has_births ? EVENT_COUNT : BIRTHS);
    fflush(stdout);
    REQUIRE(has_all || count < SEEDS_FOR_ALL_EVENTS, "a kind of event never happened");
    return 0;
}
