/* A part that some length reads is held against the whole graph. No other part pays for that. */
#include "readers.um.h"
#include "support/assertions.h"

enum { POSTS = 1000, LENGTH = 2 };

static int arrays[4][16], starts[2], store[3];
static float samples[2];
static Fence posts[POSTS];
static Column column = {arrays[0]};
static Sizes sizes;
static Farm farm = {.column = &column,
                    .sizes = &sizes,
                    .by_pointer = arrays[1],
                    .starts = starts,
                    .by_index = arrays[2],
                    .store = store,
                    .limit = &store[1],
                    .by_view = arrays[3],
                    .samples = samples,
                    .fence = posts};

static int *const lengths[] = {&farm.height, &sizes.cells, &starts[1], &store[2]};
static const char *const measured[] = {"column.v", "by_pointer", "by_index", "by_view"};

static Farm *mirror_farm(void) {
    for (int k = 0; k + 1 < POSTS; k++) posts[k].next = &posts[k + 1];
    for (int k = 0; k < 4; k++) *lengths[k] = LENGTH;
    return ASSERT_MADE(um_mirror(&farm));
}

TidyTest(readers, a_changed_length_is_not_pushed_without_what_it_measures) {
    Farm *mirror = mirror_farm();
    for (int k = 0; k < 4; k++) {
        ASSERT_OK(um_push_part(mirror, lengths[k], 1));
        *lengths[k] = 9;
        ASSERT_FAILS(um_push_part(mirror, lengths[k], 1), UM_ERROR_STALE, measured[k]);
        *lengths[k] = LENGTH;
        ASSERT_OK(um_pull(mirror));
        cr_assert_eq(*lengths[k], LENGTH);
    }
    ASSERT_OK(um_delete(mirror));
}

TidyTest(readers, a_length_beyond_the_room_of_what_it_measures_is_not_pulled) {
    Farm *mirror = mirror_farm();
    for (int k = 0; k < 4; k++) {
        int *on_device = ASSERT_MADE(um_device_address(mirror, lengths[k]));
        ASSERT_OK(um_launch(set_int, 1, on_device, 9));
        ASSERT_FAILS(um_pull_part(mirror, lengths[k], 1), UM_ERROR_LENGTH, measured[k]);
        cr_assert_eq(*lengths[k], LENGTH);
        ASSERT_OK(um_launch(set_int, 1, on_device, LENGTH - 1));
        ASSERT_OK(um_pull_part(mirror, lengths[k], 1));
        cr_assert_eq(*lengths[k], LENGTH - 1);
        ASSERT_OK(um_pull(mirror));
    }
    ASSERT_OK(um_delete(mirror));
}

/* A wild link shows that nothing looks at the rest. */
TidyTest(readers, what_no_length_reads_moves_with_no_look_at_the_rest) {
    Farm *mirror = mirror_farm();
    posts[POSTS / 2].next = (Fence *)8;
    farm.energy = 1;
    sizes.scale = 2;
    samples[1] = 3;
    for (int pass = 0; pass < 2; pass++) {
        ASSERT_OK(pass ? um_pull_part(mirror, &farm.energy, 1)
                       : um_push_part(mirror, &farm.energy, 1));
        ASSERT_OK(pass ? um_pull_part(mirror, &sizes.scale, 1)
                       : um_push_part(mirror, &sizes.scale, 1));
        ASSERT_OK(pass ? um_pull_part(mirror, samples, 2) : um_push_part(mirror, samples, 2));
        if (pass == 0) farm.energy = sizes.scale = samples[1] = 0;
    }
    cr_assert(farm.energy == 1 && sizes.scale == 2 && samples[1] == 3);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(readers, a_push_keeps_what_a_shared_array_leads_to_whichever_pointer_to_it_goes) {
    enum { SHARERS = 5 };
    static Herd shared[4], leaves[8];
    for (size_t k = 0; k < 4; k++) shared[k] = (Herd){1, &leaves[2 * k]};
    const Herd sharers[] = {{2, shared}, {4, shared}, {2, shared + 1}, {3, shared}, {3, shared}};
    for (int gone = 0; gone < 1 << SHARERS; gone++) {
        Herd roots[SHARERS];
        for (int k = 0; k < SHARERS; k++) roots[k] = sharers[k];
        Herd *mirror = ASSERT_MADE(um_mirror(roots, .count = SHARERS));
        for (int k = 0; k < SHARERS; k++)
            if (gone >> k & 1) roots[k] = (Herd){0};
        ASSERT_OK(um_push(mirror));
        for (int k = 0; k < SHARERS; k++)
            for (int n = 0; n < roots[k].n; n++)
                ASSERT_MADE(um_device_address(mirror, &roots[k].members[n].members->members));
        ASSERT_OK(um_pull(mirror));
        ASSERT_OK(um_delete(mirror));
    }
}

TidyTest(readers, a_context_that_lies_in_the_graph_is_read_as_the_other_side_will_have_it) {
    static int trees[8];
    Sizes *own = &(Sizes){.cells = 2};
    Orchard orchard = {own, trees};
    Orchard *mirror = ASSERT_MADE(um_mirror(&orchard, .context = own));
    int *cells = ASSERT_MADE(um_device_address(mirror, &own->cells));
    ASSERT_OK(um_launch(set_int, 1, um_device_address(mirror, &trees[3]), 7));
    ASSERT_OK(um_launch(set_int, 1, cells, 9));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_LENGTH, "Orchard.trees");
    ASSERT_FAILS(um_pull_part(mirror, own, 1), UM_ERROR_LENGTH, "Orchard.trees");
    ASSERT_OK(um_launch(set_int, 1, cells, 4));
    ASSERT_OK(um_pull(mirror));
    cr_assert(own->cells == 4 && trees[3] == 7);
    ASSERT_OK(um_pull(mirror));

    own->cells = 5;
    ASSERT_FAILS(um_push_part(mirror, &own->cells, 1), UM_ERROR_STALE, "Orchard.trees");
    ASSERT_OK(um_push_part(mirror, &own->scale, 1));
    ASSERT_OK(um_delete(mirror));
}

Census census, *latest_census = &census;
int hooves;

int count_hooves(void) {
    return hooves;
}

TidyTest(readers, a_global_that_lies_in_the_graph_is_read_as_the_other_side_will_have_it) {
    static int rows[4][8];
    census = (Census){2, 2};
    hooves = 2;
    Barn barn = {&census, &hooves, rows[0], rows[1], rows[2], rows[3]};
    Barn *mirror = ASSERT_MADE(um_mirror(&barn));
    int *heads = ASSERT_MADE(um_device_address(mirror, &census.heads));
    int *const counts[] = {heads, heads + 1, ASSERT_MADE(um_device_address(mirror, &hooves))};
    for (int length = 4; length < 6; length++) {
        for (int k = 0; k < 4; k++)
            ASSERT_OK(um_launch(set_int, 1, um_device_address(mirror, &rows[k][length - 1]), 7));
        for (int k = 0; k < 3; k++) ASSERT_OK(um_launch(set_int, 1, counts[k], length));
        ASSERT_OK(length == 4 ? um_pull(mirror) : um_pull_part(mirror, &barn, 1));
        cr_assert(census.heads == length && census.tails == length && hooves == length);
        for (int k = 0; k < 4; k++) cr_assert_eq(rows[k][length - 1], 7, "%d of %d", k, length);
        ASSERT_OK(um_pull(mirror));
    }
    hooves = 6;
    ASSERT_FAILS(um_push_part(mirror, &hooves, 1), UM_ERROR_STALE, "Barn.by_name");
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_launch(set_int, 1, heads, 9));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_LENGTH, "Barn.by_member");
    cr_assert_eq(census.heads, 5);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(readers, so_is_one_that_only_a_function_reads_or_that_nothing_has_read_so_far) {
    static int hay[8], shoes[8];
    Stall stall = {0, &hooves, hay};
    Stall *stall_mirror = ASSERT_MADE(um_mirror(&stall));
    ASSERT_OK(um_launch(set_int, 1, um_device_address(stall_mirror, &stall.is_open), 1));
    ASSERT_OK(um_launch(set_int, 1, um_device_address(stall_mirror, &hooves), 2));
    ASSERT_OK(um_launch(set_int, 2, um_device_address(stall_mirror, &hay[0]), 7));
    ASSERT_OK(um_pull(stall_mirror));
    cr_assert_eq(hay[1], 7);
    ASSERT_OK(um_delete(stall_mirror));

    Smithy smithy = {&hooves, shoes};
    Smithy *mirror = ASSERT_MADE(um_mirror(&smithy));
    ASSERT_OK(um_launch(set_int, 1, um_device_address(mirror, &hooves), 4));
    ASSERT_OK(um_launch(set_int, 4, um_device_address(mirror, &shoes[0]), 7));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(shoes[3], 7);
    hooves = 5;
    ASSERT_FAILS(um_push_part(mirror, &hooves, 1), UM_ERROR_STALE, "Smithy.shoes");
    hooves = 4;
    ASSERT_OK(um_launch(set_int, 1, um_device_address(mirror, &hooves), 3));
    ASSERT_OK(um_pull_part(mirror, &hooves, 1));
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
}

/* Has a kernel set `length`, which measures `values` with their room of 8. */
static void assert_is_read_as_a_length(void *mirror, int *length, int *values, const char *path) {
    int *on_device = ASSERT_MADE(um_device_address(mirror, length));
    const int before = *length;
    ASSERT_OK(um_launch(set_int, 1, on_device, 9));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_LENGTH, path);
    ASSERT_FAILS(um_pull_part(mirror, length, 1), UM_ERROR_LENGTH, path);
    cr_assert_eq(*length, before);
    ASSERT_OK(um_launch(set_int, 1, on_device, 6));
    ASSERT_OK(um_launch(set_int, 1, um_device_address(mirror, &values[5]), 7));
    ASSERT_OK(um_pull(mirror));
    cr_assert(*length == 6 && values[5] == 7);
    *length = 8;
    ASSERT_FAILS(um_push_part(mirror, length, 1), UM_ERROR_STALE, path);
    *length = 6;
}

TidyTest(readers, so_is_a_context_that_is_a_number_in_an_array) {
    static int levels[2] = {0, 2}, grain[8];
    Silo *mirror = ASSERT_MADE(um_mirror((&(Silo){levels, grain}), .context = &levels[1]));
    assert_is_read_as_a_length(mirror, &levels[1], grain, "Silo.grain");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(readers, so_is_what_a_um_host_pointer_leads_to) {
    static int milk[8];
    Quota quota = {2};
    Dairy dairy = {&quota, &quota, milk};
    Dairy *mirror = ASSERT_MADE(um_mirror(&dairy));
    assert_is_read_as_a_length(mirror, &quota.litres, milk, "Dairy.milk");
    ASSERT_OK(um_delete(mirror));

    /* The device has the pointer as it was. */
    quota.litres = 2;
    milk[5] = 0;
    dairy.on_file = &(Quota){2};
    mirror = ASSERT_MADE(um_mirror(&dairy));
    dairy.on_file = &quota;
    assert_is_read_as_a_length(mirror, &quota.litres, milk, "Dairy.milk");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(readers, so_is_what_a_context_leads_to_in_a_large_graph) {
    static char grass[2 << 20];
    static int widths[2][4] = {{0, 2}, {0, 8}}, flowers[8];
    Meadow meadow = {sizeof grass, grass, widths[0], widths[1], flowers, &flowers[1]};
    Meadow *mirror = ASSERT_MADE(um_mirror(&meadow, .context = &meadow));
    assert_is_read_as_a_length(mirror, &widths[0][1], flowers, "Meadow.flowers");
    ASSERT_OK(um_launch(swap_widths, 1, mirror));
    ASSERT_OK(um_launch(set_int, 1, um_device_address(mirror, &flowers[7]), 7));
    ASSERT_OK(um_pull(mirror));
    cr_assert(meadow.widths == widths[1] && flowers[7] == 7 && meadow.tallest == &flowers[1]);
    ASSERT_OK(um_delete(mirror));
}

int dozens(int count) {
    return 12 * count;
}

TidyTest(readers, a_const_function_leaves_parts_cheap) {
    static int eggs[12];
    for (int k = 0; k + 1 < POSTS; k++) posts[k].next = &posts[k + 1];
    Coop coop = {1, eggs, samples, posts};
    Coop *mirror = ASSERT_MADE(um_mirror(&coop));
    posts[POSTS / 2].next = (Fence *)8;
    ASSERT_OK(um_push_part(mirror, samples, 2));
    ASSERT_OK(um_delete(mirror));
}

int fill_of(const Trough *trough) {
    return trough->width * trough->depth;
}

TidyTest(readers, a_function_reads_its_structs_fields_and_the_hosts_own) {
    static int water[8];
    Trough trough = {2, 1, water};
    Trough *mirror = ASSERT_MADE(um_mirror(&trough));
    ASSERT_OK(um_launch(set_int, 1, um_device_address(mirror, &trough.depth), 100));
    assert_is_read_as_a_length(mirror, &trough.width, water, "Trough.water");
    ASSERT_OK(um_delete(mirror));
}

Quota usual_quota = {2};
int small_pond[8], *chosen_count;

TidyTest(readers, an_address_of_the_graph_is_the_hosts_beside_one_that_is_not) {
    static int counts[2] = {2, 2}, fish[8], frogs[8];
    chosen_count = &counts[0];
    Pond pond = {1, NULL, &usual_quota, counts, small_pond, fish, frogs};
    Pond *mirror = ASSERT_MADE(um_mirror(&pond));
    assert_is_read_as_a_length(mirror, &pond.depth, small_pond, "Pond.water");
    assert_is_read_as_a_length(mirror, &usual_quota.litres, fish, "Pond.fish");
    chosen_count = &counts[1];
    ASSERT_OK(um_launch(set_int, 1, um_device_address(mirror, &counts[1]), 9));
    ASSERT_FAILS(um_pull_part(mirror, &counts[1], 1), UM_ERROR_LENGTH, "Pond.frogs");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(readers, an_element_finds_its_index_and_a_view_its_base_through_the_context) {
    static int widths[2] = {1, 2}, plants[2][4], bed[8];
    Strip strips[2] = {{plants[0], &bed[1]}, {plants[1], &bed[8]}};
    Garden garden = {widths, strips, bed}, outside = garden;
    for (int k = 0; k < 2; k++) {
        Garden *mirror = ASSERT_MADE(um_mirror(&garden, .context = k ? &outside : &garden));
        ASSERT_OK(um_launch(set_int, 1, um_device_address(mirror, &plants[1][1]), 7 + k));
        ASSERT_OK(um_pull(mirror, .part = strips));
        ASSERT_OK(um_pull_part(mirror, &strips[1], 1));
        ASSERT_OK(um_pull(mirror));
        cr_assert(plants[1][1] == 7 + k && strips[1].tallest == &bed[8]);
        ASSERT_OK(um_delete(mirror));
    }
    outside.widths = ASSERT_MADE(um_new_array(int, 2));
    ASSERT_OK(um_delete(outside.widths));
    ASSERT_REFUSED(um_mirror(&garden, .context = &outside), UM_ERROR_DANGLING, "strips[0].plants");
}
