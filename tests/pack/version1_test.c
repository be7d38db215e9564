/* The stored image of version 1, and the bytes that equal graphs give. */
#include <stdlib.h>

#include "trips.h"

static image stored_image(void) {
    const char *path = getenv("UM_TEST_IMAGE");
    cr_assert(path, "UM_TEST_IMAGE must name version1.um");
    FILE *file = fopen(path, "rb");
    cr_assert(file, "cannot open %s", path);
    image stored = {lasting(4096, 0), 0};
    stored.size = fread(stored.bytes, 1, 4096, file);
    fclose(file);
    return stored;
}

static void assert_arrays(const Archive *archive) {
    cr_assert(archive->n_rows == 4 && archive->shared == &archive->widths[2]);
    cr_assert(archive->rows[0][1] == 1 && archive->rows[2][0] == 200 &&
              archive->rows[2][19] == 219);
    cr_assert(archive->rows[1] != NULL && archive->rows[3] == NULL);
    cr_assert(archive->sparse[1].index == 10 && archive->sparse[1].value == 1.5);
    cr_assert(archive->sparse[2].index == -1);
    cr_assert(archive->end == archive->begin + 2 && archive->limit == archive->begin + 6);
    cr_assert(archive->begin[0] == -1 && archive->begin[1] == INT64_MAX && archive->begin[5] == 0);
    cr_assert(archive->used[0] == 11 && archive->used[1] == 12 && archive->used[2] == 0);
}

static void assert_archive(const Archive *archive) {
    cr_assert_str_eq(archive->title, "version 1");
    assert_arrays(archive);
    const Shelf *first = archive->shelves, *second = first->next;
    cr_assert(first != second && second->next == first && second->archive == archive);
    cr_assert(first->mark == 'a' && second->low == 5 && second->high == 101);
    cr_assert(first->tickets == second->tickets && first->tickets[2] == 9);

    const Choice *choices = archive->choices;
    cr_assert(choices[0].as.number == 2.5 && choices[4].kind == 0 && choices[4].as.word == NULL);
    cr_assert_str_eq(choices[1].as.word, "word");
    cr_assert_str_eq(choices[2].as.note->text, "note");
    cr_assert(choices[2].as.note->room == 10 && choices[2].as.note->text[9] == 0);
    cr_assert(archive->rules[0] == negated && !archive->rules[1] && archive->rules[2] == doubled);
    cr_assert(archive->handle == NULL && archive->uploaded == NULL);
}

TidyTest(version1, still_opens) {
    const image stored = stored_image();
    Archive *archive = UNPACKED(Archive, stored);
    assert_archive(archive);
    ASSERT_OK(um_check(archive));
    ASSERT_OK(um_delete(archive));
}

TidyTest(version1, is_what_its_graph_packs_to_whatever_lies_in_the_dead_bytes) {
    const int fillers[] = {0, 0x5A, 0xFF};
    for (int i = 0; i < 3; i++)
        ASSERT_SAME_IMAGE(PACKED(archive_make(lasting, fillers[i]), ), stored_image());
}

/* Each block lies below the last, 8 bytes off any better alignment. */
static void *falling(size_t size, int filler) {
    static _Alignas(256) char arena[1 << 13];
    static size_t left = sizeof arena;
    left -= size / 16 * 16 + 32;
    return memset(arena + left + 8, filler, size);
}

TidyTest(version1, is_the_same_wherever_its_graph_lies) {
    ASSERT_SAME_IMAGE(PACKED(archive_make(falling, 0x33), ), stored_image());
}

static char *um_blocks[32];
static size_t um_block_count;

static void *from_um(size_t size, int filler) {
    um_blocks[um_block_count] = (char *)ASSERT_MADE(um_new_array(int64_t, (size + 7) / 8));
    return memset(um_blocks[um_block_count++], filler, size);
}

TidyTest(version1, is_the_same_from_blocks_of_um_that_touch) {
    Archive *archive = archive_make(from_um, 0x77);
    archive->uploaded = NULL;
    ASSERT_SAME_IMAGE(PACKED(archive, ), stored_image());
    Archive *arrived = TRIP(Archive, archive);
    assert_archive(arrived);
    ASSERT_OK(um_delete(arrived));
    for (size_t i = 0; i < um_block_count; i++) ASSERT_OK(um_delete(um_blocks[i]));
}

static void assert_null(const Archive *archive) {
    cr_assert_null(archive);
}

static void count_error(um_status status, const char *message, void *count) {
    cr_assert_eq(status, UM_ERROR_FORMAT, "%s", message);
    ++*(size_t *)count;
}

TidyTest(version1, is_refused_when_cut_anywhere_or_with_any_bit_flipped) {
    const image stored = stored_image();
    size_t errors = 0;
    um_on_error(count_error, &errors);
    for (size_t size = 0; size < stored.size; size++)
        assert_null(um_unpack(Archive, memcpy(lasting(size, 0), stored.bytes, size), size));
    for (size_t bit = 0; bit < 8 * stored.size; bit++) {
        stored.bytes[bit / 8] ^= 1 << bit % 8;
        assert_null(um_unpack(Archive, stored.bytes, stored.size));
        if (bit / 8 >= FINGERPRINT_AT) ASSERT_HOLDS(um_last_error(), "damaged");
        stored.bytes[bit / 8] ^= 1 << bit % 8;
    }
    cr_assert_eq(errors, 9 * stored.size);
}

TidyTest(version1, with_a_changed_byte_and_a_right_checksum_is_refused_or_sound) {
    const image stored = stored_image();
    size_t errors = 0;
    um_on_error(count_error, &errors);
    for (size_t bit = 0; bit < 8 * (stored.size - CHECKSUM_SIZE); bit++) {
        stored.bytes[bit / 8] ^= 1 << bit % 8;
        Archive *archive = um_unpack(Archive, image_seal(stored).bytes, stored.size);
        stored.bytes[bit / 8] ^= 1 << bit % 8;
        if (!archive) continue;
        ASSERT_OK(um_check(archive));
        ASSERT_OK(um_delete(archive));
    }
    cr_assert(errors > stored.size && errors < 8 * (stored.size - CHECKSUM_SIZE));
}
