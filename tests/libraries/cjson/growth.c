/* cJSON: members that a kernel adds and deletes, which the library then prints and frees. */
#include <stdatomic.h>
#include <stdlib.h>

#include "growth.um.h"
#include "support/assertions.h"

enum { ENTRIES = 300 };

/* The library and the mirror share these. */
static atomic_long n_blocks;

static void *take(size_t size) {
    n_blocks++;
    return malloc(size);
}

static void give(void *block) {
    n_blocks--;
    free(block);
}

static cJSON *make_document(void) {
    cJSON *root = cJSON_CreateArray();
    for (int i = 0; i < ENTRIES; i++) {
        char text[100];
        snprintf(text, sizeof text, "{\"name\": \"n%d\", \"draft\": [1, {\"by\": \"me\"}]}", i);
        cJSON_AddItemToArray(root, ASSERT_MADE(cJSON_Parse(text)));
    }
    return root;
}

static void annotate_with_the_library(cJSON *root, int round) {
    for (int i = 0; i < ENTRIES; i++) {
        cJSON *entry = cJSON_GetArrayItem(root, i);
        cJSON *notes = cJSON_AddObjectToObject(entry, "notes");
        cJSON_AddStringToObject(notes, "about", entry->child->valuestring);
        cJSON_AddNumberToObject(notes, "round", round);
        cJSON *squares = cJSON_AddArrayToObject(notes, "squares");
        for (int k = 1; k <= i % 4; k++) cJSON_AddItemToArray(squares, cJSON_CreateNumber(k * k));
        cJSON_DeleteItemFromArray(entry, 1);
    }
}

static void assert_same_print(const cJSON *got, const cJSON *expected) {
    char *got_text = ASSERT_MADE(cJSON_Print(got));
    char *expected_text = ASSERT_MADE(cJSON_Print(expected));
    cr_assert_str_eq(got_text, expected_text);
    cJSON_free(got_text);
    cJSON_free(expected_text);
}

/* The rounds delete in turn what the library parsed, what a pull brought home, what has never left
 * the device, and what the library has added to since it came home. */
TidyTest(cjson, the_library_prints_and_frees_what_a_kernel_added) {
    cJSON_InitHooks(&(cJSON_Hooks){take, give});
    cJSON *root = make_document(), *expected = make_document();
    cJSON *mirror = ASSERT_MADE(um_mirror(root, .allocate = take, .release = give));
    for (int round = 1; round <= 4; round++) {
        if (round == 4) {
            cJSON_AddStringToObject(root->child->child->next, "seen", "on the host");
            ASSERT_OK(um_push(mirror));
        }
        ASSERT_OK(um_launch(json_annotate, ENTRIES, mirror, round));
        annotate_with_the_library(expected, round);
        if (round == 2) continue;
        ASSERT_OK(um_pull(mirror));
        assert_same_print(root, expected);
    }
    ASSERT_OK(um_delete(mirror));

    char *text = ASSERT_MADE(cJSON_PrintUnformatted(cJSON_GetArrayItem(root, 7)));
    cr_assert_str_eq(text, "{\"name\":\"n7\","
                           "\"notes\":{\"about\":\"n7\",\"round\":4,\"squares\":[1,4,9]}}");
    cJSON_free(text);
    cJSON_Delete(root);
    cJSON_Delete(expected);
    cr_assert_eq(n_blocks, 0, "%ld blocks are left", (long)n_blocks);
}
