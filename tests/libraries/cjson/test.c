/* cJSON: a chain of 7,910 items, back pointers, strings, references, and a kernel's edits. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "json.um.h"
#include "libraries/copies.h"

static cJSON *load_languages(void) {
    FILE *file = ASSERT_MADE(fopen(data_path("iso_639-3.json"), "r"));
    char *text = NULL;
    size_t room = 0;
    cr_assert_gt(getdelim(&text, &room, '\0', file), 0);
    cJSON *root = ASSERT_MADE(cJSON_Parse(text));
    cr_assert_gt(cJSON_GetArraySize(root->child), 7000);
    free(text);
    fclose(file);
    return root;
}

static char *text_of(const cJSON *entry, const char *key) {
    return ASSERT_MADE(cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(entry, key)));
}

/* cJSON_Compare ignores the order of members, which printing shows. */
static void assert_same_json(const cJSON *got, const cJSON *expected) {
    cr_assert(cJSON_Compare(got, expected, true));
    char *got_text = cJSON_PrintUnformatted(got), *expected_text = cJSON_PrintUnformatted(expected);
    cr_assert(strcmp(got_text, expected_text) == 0);
    free(got_text);
    free(expected_text);
}

CopyTest(cjson, keys_are_looked_up_as_the_library_does) {
    enum { FOUND = 12 };
    cJSON *root = load_languages();
    const int last = cJSON_GetArraySize(root->child) - 1;
    Language expected[FOUND + 1] = {[FOUND] = {.code = "q0q"}};
    Language *languages = NEW_ARRAY(Language, FOUND + 1);
    for (int i = 0; i < FOUND; i++) {
        const cJSON *entry = cJSON_GetArrayItem(root->child, i * last / (FOUND - 1));
        snprintf(expected[i].code, sizeof expected->code, "%s", text_of(entry, "alpha_3"));
        snprintf(expected[i].name, sizeof expected->name, "%s", text_of(entry, "name"));
    }
    for (int i = 0; i <= FOUND; i++)
        memcpy(languages[i].code, expected[i].code, sizeof expected->code);
    cJSON *copy = COPY(kind, root);
    cJSON_Delete(root);
    RUN(json_look_up, FOUND + 1, copy, languages);
    for (int i = 0; i <= FOUND; i++) cr_assert_str_eq(languages[i].name, expected[i].name);
    DELETE(languages, copy);
}

static void edit_with_the_library(cJSON *root) {
    cJSON *entry = NULL;
    cJSON_ArrayForEach(entry, root->child) {
        char *name = text_of(entry, "name");
        name[strcspn(name, " ")] = '\0';
        for (char *c = name; *c; c++) *c = (char)toupper((unsigned char)*c);
        cJSON_AddItemToObject(entry, "name", cJSON_DetachItemFromObject(entry, "name"));
    }
}

CopyTest(cjson, edits_of_strings_and_links_equal_those_of_the_library) {
    enum { WORKERS = 32 };
    cJSON *root = load_languages(), *expected = load_languages();
    edit_with_the_library(expected);
    cr_assert_not(cJSON_Compare(root, expected, true));
    cJSON *copy = COPY(kind, root);
    RUN(json_edit, WORKERS, copy, WORKERS);
    const cJSON *edited = EDITED(kind, copy, root);
    assert_same_json(edited, expected);
    cr_assert_str_eq(edited->child->child->child->prev->string, "name");
    DELETE(copy);
    cJSON_Delete(expected);
    cJSON_Delete(root);
}

TidyTest(cjson, a_push_follows_what_the_library_changed) {
    cJSON *root = load_languages(), *mirror = ASSERT_MADE(um_mirror(root));
    cJSON_DeleteItemFromArray(root->child, 0);
    cJSON_AddItemToArray(root->child, cJSON_Parse("{\"alpha_3\": \"q0q\", \"name\": \"Added\"}"));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_STALE);
    ASSERT_OK(um_push(mirror));
    cJSON_Delete(root);

    Language *languages = NEW_ARRAY(Language, 2);
    languages[0] = (Language){.code = "aaa"};
    languages[1] = (Language){.code = "q0q"};
    RUN(json_look_up, 2, mirror, languages);
    cr_assert_str_eq(languages[0].name, "");
    cr_assert_str_eq(languages[1].name, "Added");
    DELETE(languages, mirror);
}

CopyTest(cjson, references_and_constant_strings_come_through_unchanged) {
    cJSON *list = cJSON_Parse("[1, [true, null], \"three\"]"), *root = cJSON_CreateObject();
    cJSON_AddItemToObjectCS(root, "literal", cJSON_CreateStringReference("in read-only memory"));
    cJSON_AddItemToObject(root, "tail", cJSON_CreateArrayReference(list->child->next));
    cJSON_AddItemReferenceToObject(root, "whole", list);
    cJSON *expected = cJSON_Duplicate(root, true), *copy = COPY(kind, root);
    const cJSON *got = EDITED(kind, copy, root);
    assert_same_json(got, expected);
    cr_assert_eq(cJSON_GetObjectItem(got, "tail")->child->prev,
                 cJSON_GetObjectItem(got, "whole")->child);
    DELETE(copy);
    cJSON_Delete(expected), cJSON_Delete(root), cJSON_Delete(list);
}

TidyTest(cjson, delete_frees_what_the_library_would) {
    cJSON *shared = ASSERT_MADE(um_new(cJSON, .type = cJSON_True));
    cJSON *root = ASSERT_MADE(um_new(cJSON, .type = cJSON_Array));
    cJSON_AddItemToArray(root,
                         um_new(cJSON, .type = cJSON_String, .valuestring = um_strdup("own")));
    cJSON_AddItemToArray(root,
                         um_new(cJSON, .type = cJSON_Array | cJSON_IsReference, .child = shared));
    ASSERT_OK(um_check(root));
    DELETE(root);
    ASSERT_LIVE(1);
    DELETE(shared);
}

static void *take_bytes(size_t size) {
    return um_new_array(char, size);
}

static void give_bytes(void *block) {
    um_delete(block);
}

TidyTest(cjson, a_graph_from_the_hooks_goes_to_a_kernel_and_is_freed_either_way) {
    cJSON_InitHooks(&(cJSON_Hooks){take_bytes, give_bytes});
    cJSON *root = load_languages();
    Language *language =
        ASSERT_MADE(um_new(Language, .code[0] = 'd', .code[1] = 'e', .code[2] = 'u'));
    RUN(json_look_up, 1, root, language);
    cr_assert_str_eq(language->name, "German");
    ASSERT_OK(um_delete(language));
    ASSERT_OK(um_delete(root));
    ASSERT_LIVE(0);
    cJSON_Delete(load_languages());
}
