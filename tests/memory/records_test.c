/* What blocks look like, and what is known of them. */
#include <stdlib.h>
#include <string.h>

#include <criterion/criterion.h>

#include "memory/blocks.h"
#include "memory/size_classes.h"

enum { SOME_ROLE = 7 };

Test(records, each_size_gets_the_least_class_that_holds_it) {
    for (size_t size = 1; size <= MAX_SLOT_SIZE; size++) {
        const unsigned class = size_class_of(size);
        assert(class < LARGE_CLASS && size_class_stride(class) >= size);
        assert(class == 0 || size_class_stride(class - 1) < size);
    }
}

static void check_found_throughout(block made) {
    const size_t offsets[] = {0, made.size / 2, made.size};
    for (size_t i = 0; i < 3; i++) {
        block found = {0};
        block_prefetch(made.start + offsets[i]);
        assert(block_find(made.start + offsets[i], &found) == BLOCK_LIVE);
        assert(found.start == made.start && found.size == made.size && found.record == made.record);
    }
}

Test(records, blocks_of_every_size_and_alignment_are_apart_and_found) {
    enum { MAX_BLOCKS = 2000 };
    static block made[MAX_BLOCKS];
    size_t count = 0;
    for (size_t size = 0; size < 40 * MIB; size += size / 4 + 7)
        for (size_t align = 1; align <= 4 * MIB; align *= size < 100 ? 2 : 64) {
            block_request request = request_for(size);
            request.align = align;
            assert(count < MAX_BLOCKS);
            const block one = made[count++] = allocate_as(request);
            assert(one.size == size && (uintptr_t)one.start % align == 0);
            const char *allocation = card_allocation_of(one.start);
            assert(allocation && allocation != one.start);
            assert(size == 0 || card_allocation_of(one.start + size - 1) == allocation);
        }
    for (size_t i = 0; i < count; i++) check_found_throughout(made[i]);
    for (size_t i = 0; i < count; i++) discard(made[i]);
    um_trim();
    cr_assert_eq(card.bytes, 0);
}

Test(records, every_slot_of_every_class_is_found) {
    for (unsigned class = 0; class < LARGE_CLASS; class ++)
        for (size_t i = 0; i < 1100; i++)
            check_found_throughout(allocate(size_class_stride(class) - 1));
}

Test(records, other_addresses_are_foreign_or_vacant) {
    const block made = allocate(64);
    const char *beyond = NULL;
    memset(&beyond, 0xff, sizeof beyond);
    block_prefetch(beyond);
    cr_assert_eq(state_at(beyond), BLOCK_FOREIGN);
    cr_assert_eq(state_at(NULL), BLOCK_FOREIGN);
    cr_assert_eq(state_at(&made), BLOCK_FOREIGN);
    cr_assert_eq(state_at(made.start + KIB), BLOCK_VACANT);
    cr_assert_eq(state_at(made.start + MIB), BLOCK_VACANT);
}

Test(records, a_deleted_block_keeps_copies_of_its_type_and_sites) {
    char name[] = "Node", file[] = "plugin/maker.c";
    um_type type = node_type;
    type.name = name;
    block_request request = request_for(48);
    request.type = &type;
    request.site.file = file;
    request.role = SOME_ROLE;
    const block made = allocate_as(request);
    cr_assert_eq(block_type(&made), &type);
    discard(made);
    memset(name, 0, sizeof name);
    memset(file, 0, sizeof file);
    type = (um_type){0};

    block found;
    cr_assert_eq(block_find(made.start + 5, &found), BLOCK_DELETED);
    cr_assert_eq(found.size, 48);
    cr_assert_eq(block_role_of(&found), SOME_ROLE);
    cr_assert_str_eq(block_type(&found)->name, "Node");
    cr_assert_eq(block_type(&found)->id, node_type.id);
    cr_assert_str_eq(block_made_at(&found).file, "maker.c");
    cr_assert_eq(block_made_at(&found).line, 10);
    cr_assert_str_eq(block_deleted_at(&found).file, "deleter.c");
    cr_assert_eq(block_deleted_at(&found).line, 20);
}

Test(records, another_type_at_an_old_address_is_not_taken_for_the_old_one) {
    um_type type = byte_type;
    block_request request = request_for(8);
    request.type = &type;
    const block first = allocate_as(request);
    type = (um_type){.name = "double", .size = 8, .align = 8, .id = 3};
    const block second = allocate_as(request);
    cr_assert_str_eq(block_type(&first)->name, "char");
    cr_assert_str_eq(block_type(&second)->name, "double");
}

Test(records, many_sites_stay_apart) {
    static const char *const files[] = {"a.c", "b.c"};
    block_request request = request_for(8);
    for (int i = 0; i < 40000; i++) {
        request.site = (um_site){files[i % 2], i / 2 % 5000};
        request.type = i / 10000 % 2 ? &node_type : &byte_type;
        const block made = allocate_as(request);
        assert(block_made_at(&made).line == request.site.line);
        assert(strcmp(block_made_at(&made).file, request.site.file) == 0);
        assert(block_type(&made)->id == request.type->id);
    }
}

Test(records, attachments_and_marks_belong_to_one_block) {
    attachment attached = {0};
    block_request request = request_for(64);
    request.role = SOME_ROLE;
    request.attached = &attached;
    const block clone = allocate_as(request), plain = allocate(64);
    cr_assert_eq(block_attachment(&clone), &attached);
    cr_assert_null(block_attachment(&plain));
    cr_assert_not(block_mark(&clone, true));
    cr_assert_not(block_mark(&plain, false));
    cr_assert(block_mark(&clone, false));
    cr_assert_not(block_mark(&clone, true));
    cr_assert_eq(block_role_of(&clone), SOME_ROLE);
    discard(clone);
    cr_assert_null(block_attachment(&clone));
}

Test(records, links_and_bulk_share_no_allocation) {
    block_request request = request_for(64);
    request.type = &node_type;
    cr_assert_neq(card_allocation_of(allocate_as(request).start),
                  card_allocation_of(allocate(64).start));
}

Test(records, a_block_is_resized_in_place_only_within_its_slot) {
    if (memory_has_tool()) cr_skip_test("under a tool every block moves");
    block made = allocate(1000), tiny = allocate(15), found;
    cr_assert(block_resize(&made, 1023));
    cr_assert_not(block_resize(&made, 1024));
    cr_assert_not(block_resize(&made, 100));
    cr_assert_eq(block_find(made.start, &found), BLOCK_LIVE);
    cr_assert_eq(found.size, 1023);
    cr_assert(block_resize(&tiny, 0));
    for (size_t size = 0; size < 100 * KIB; size += 1 + size / 50) {
        const block one = allocate(size);
        assert(block_can_resize(&one, size));
    }
}

Test(records, the_gpu_tool_knows_exactly_what_may_be_used) {
    card.has_tool = true;
    attachment attached = {0};
    block_request request = request_for(256);
    request.attached = &attached;
    block first = allocate_as(request);
    const block second = allocate_as(request), empty = allocate(0);
    cr_assert_gt(second.start, first.start + first.size);
    cr_assert_eq(card.tool_bytes, 512);
    cr_assert_not(block_resize(&first, 255));

    const span parts[] = {{0, 16}, {32, 0}, {64, 100}};
    block_restrict(&first, parts, 3);
    cr_assert_eq(card.tool_bytes, 256 + 116);
    block_restrict(&first, NULL, 0);
    cr_assert_eq(card.tool_bytes, 256);
    block_expose(&first);
    cr_assert_eq(card.tool_bytes, 512);
    card.mallocs_left = 1;
    block_restrict(&first, parts, 3);
    cr_assert_eq(card.tool_bytes, 512);
    block_restrict(&second, parts, 3);

    discard(first), discard(second), discard(empty);
    cr_assert_eq(card.tool_regions, 0);
    um_trim();
    cr_assert_eq(card.tool_heaps, 0);
}

/* An attribute on a typedef aligns a struct without padding it. */
Test(records, a_lone_struct_keeps_an_alignment_that_its_size_lacks) {
    block_request request = request_for(48);
    request.align = 32;
    request.is_lone = true;
    for (int i = 0; i < 2; i++) cr_assert_eq((uintptr_t)allocate_as(request).start % 32, 0);
}
