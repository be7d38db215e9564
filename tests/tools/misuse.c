/* Makes one mistake with um's memory, for a tool to catch; or makes all the same accesses rightly.
 *
 *   misuse list
 *   misuse kernel|host right|CASE */
#include <stdlib.h>
#include <string.h>

#include "misuse.um.h"

static bool is_in_kernel, is_wrong;

static void require(bool has_worked) {
    if (!has_worked) exit(2);
}

static void touch(int *address) {
    if (is_in_kernel)
        require(um_launch(poke, 1, (uintptr_t)address) == UM_OK && um_sync() == UM_OK);
    else
        *(volatile int *)address = 1;
}

/* Touches the last element, or the one after it; then deletes the block that they lie in. */
static void overrun(void *block, int *values, size_t count) {
    require(block);
    touch(&values[is_wrong ? count : count - 1]);
    require(um_delete(block) == UM_OK);
}

static void outlive(void *block, int *value) {
    require(block);
    if (!is_wrong) touch(value);
    require(um_delete(block) == UM_OK);
    if (is_wrong) touch(value);
}

/* Without a redzone, the next element would be the neighbour's first. */
static void overrun_array(um_space space, size_t count) {
    int *values = um_new_array_in(space, int, count);
    int *neighbour = um_new_array_in(space, int, count);
    overrun(values, values, count);
    require(um_delete(neighbour) == UM_OK);
}

static void overrun_small(void) {
    overrun_array(UM_SPACE_DEFAULT, 16);
}

static void overrun_odd(void) {
    overrun_array(UM_SPACE_DEFAULT, 3);
}

static void overrun_large(void) {
    overrun_array(UM_SPACE_DEFAULT, 1 << 14);
}

static void overrun_huge(void) {
    overrun_array(UM_SPACE_DEFAULT, 1 << 21);
}

static void overrun_device(void) {
    overrun_array(UM_SPACE_DEVICE, 16);
}

static void overrun_wide_element(void) {
    Wide *wide = um_new(Wide), *neighbour = um_new(Wide);
    require(wide && neighbour);
    touch(&wide[is_wrong].values[255]);
    require(um_delete(wide) == UM_OK && um_delete(neighbour) == UM_OK);
}

static void overrun_shrunk(void) {
    int *values = um_resize(um_new_array(int, 16), 15);
    overrun(values, values, 15);
}

static Pair *new_pair(void) {
    Pair *pair = um_new(Pair, .n = 16);
    require(pair);
    return pair;
}

static int *lower_of(Pair pair) {
    return (uintptr_t)pair.first < (uintptr_t)pair.second ? pair.first : pair.second;
}

static Pair *new_clone(void) {
    Pair *pair = new_pair(), *clone = um_clone(pair);
    require(clone && um_delete(pair) == UM_OK);
    return clone;
}

static void overrun_in_clone(void) {
    Pair *clone = new_clone();
    overrun(clone, lower_of(*clone), 16);
}

static void overrun_in_mirror(void) {
    Pair *pair = new_pair(), *mirror = um_mirror(pair);
    require(mirror && um_push(mirror) == UM_OK && um_pull(mirror) == UM_OK);
    overrun(mirror, lower_of(um_by_value(mirror)), 16);
    require(um_delete(pair) == UM_OK);
}

static void deleted_owned(void) {
    Pair *pair = new_pair();
    outlive(pair, pair->second);
}

static void deleted_device(void) {
    int *values = um_new_array_in(UM_SPACE_DEVICE, int, 16);
    outlive(values, values);
}

static void deleted_clone(void) {
    Pair *clone = new_clone();
    outlive(clone, clone->second);
}

static void deleted_mirror(void) {
    Pair *pair = new_pair(), *mirror = um_mirror(pair);
    require(mirror);
    outlive(mirror, um_by_value(mirror).second);
    require(um_delete(pair) == UM_OK);
}

/* A kernel makes the pair's arrays. */
static Pair *new_young_pair(int index) {
    Pair *pair = new_pair();
    require(um_reserve(NULL, 1 << 16) == UM_OK &&
            um_launch(make_and_poke, 1, pair, 16, index) == UM_OK && um_sync() == UM_OK);
    return pair;
}

static void overrun_young(void) {
    require(um_delete(new_young_pair(15 + is_wrong)) == UM_OK);
}

static void overrun_young_in_mirror(void) {
    Pair *pair = new_pair(), *mirror = um_mirror(pair);
    require(mirror && um_reserve(mirror, 1 << 16) == UM_OK);
    /* The last gets the room of the first, which was longer. */
    for (int length = 18; length >= 16; length--)
        require(um_launch(make_and_poke, 1, mirror, length, 15 + is_wrong) == UM_OK);
    require(um_pull(mirror) == UM_OK);
    require(um_delete(mirror) == UM_OK && um_delete(pair) == UM_OK);
}

static void deleted_young(void) {
    Pair *pair = new_young_pair(0);
    outlive(pair, pair->second);
}

static const struct {
    const char *name;
    void (*run)(void);
    bool is_on_device;
} cases[] = {
    {"overrun_small", overrun_small, false},
    {"overrun_odd", overrun_odd, false},
    {"overrun_large", overrun_large, false},
    {"overrun_huge", overrun_huge, false},
    {"overrun_wide_element", overrun_wide_element, false},
    {"overrun_shrunk", overrun_shrunk, false},
    {"overrun_in_clone", overrun_in_clone, false},
    {"overrun_device", overrun_device, true},
    {"overrun_in_mirror", overrun_in_mirror, true},
    {"deleted_owned", deleted_owned, false},
    {"deleted_clone", deleted_clone, false},
    {"deleted_device", deleted_device, true},
    {"deleted_mirror", deleted_mirror, true},
    {"overrun_young", overrun_young, true},
    {"overrun_young_in_mirror", overrun_young_in_mirror, true},
    {"deleted_young", deleted_young, false},
};

/* Right, but easily taken for a mistake. */
static void look_suspicious(void) {
    for (int i = 0; i < 20; i++) {
        int *values = um_new_array_in(UM_SPACE_DEVICE, int, 1 << 16);
        require(values && um_launch(poke, 1 << 16, (uintptr_t)values) == UM_OK);
        require(um_delete(values) == UM_OK);
    }
    for (int i = 0; i < 3000; i++) require(um_delete(new_pair()) == UM_OK);
    require(um_sync() == UM_OK && um_trim() > 0);

    static Pair *volatile keeper;
    keeper = new_pair();
    keeper->note = strdup("only a um block points here");
}

int main(int argc, char **argv) {
    const bool is_listing = argc == 2 && strcmp(argv[1], "list") == 0;
    require(is_listing || argc == 3);
    is_in_kernel = strcmp(argv[1], "kernel") == 0;
    is_wrong = !is_listing && strcmp(argv[2], "right") != 0;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (is_listing)
            printf("%s %s\n", cases[i].is_on_device ? "kernel" : "host", cases[i].name);
        else if (is_wrong ? strcmp(argv[2], cases[i].name) == 0
                          : is_in_kernel || !cases[i].is_on_device)
            cases[i].run();
    }
    if (!is_listing && !is_wrong) look_suspicious();
    return 0;
}
