#include <string.h>

#include "growth.um.h"

static char *copy_of(const char *text) {
    const size_t size = strlen(text) + 1;
    char *copy = um_new_array(char, size);
    if (copy) memcpy(copy, text, size);
    return copy;
}

/* The first child's prev leads to the last. */
static cJSON *append(cJSON *parent, const char *key, int type) {
    cJSON *item = parent ? um_new(cJSON, .type = type) : NULL;
    if (!item) return NULL;
    if (key) item->string = copy_of(key);
    if (parent->child) {
        item->prev = parent->child->prev;
        item->prev->next = item;
    } else {
        parent->child = item;
    }
    parent->child->prev = item;
    return item;
}

static void append_number(cJSON *parent, const char *key, int value) {
    cJSON *item = append(parent, key, cJSON_Number);
    if (item) item->valuedouble = item->valueint = value;
}

/* It is neither the first nor the last. */
static void delete_member(cJSON *member) {
    member->prev->next = member->next;
    member->next->prev = member->prev;
    member->next = NULL;
    um_delete(member);
}

UM_KERNEL void json_annotate(size_t i, cJSON *root, int round) {
    cJSON *entry = root->child;
    for (size_t k = 0; k < i; k++) entry = entry->next;
    cJSON *notes = append(entry, "notes", cJSON_Object);
    if (!notes) return;
    cJSON *about = append(notes, "about", cJSON_String);
    if (about) about->valuestring = copy_of(entry->child->valuestring);
    append_number(notes, "round", round);
    cJSON *squares = append(notes, "squares", cJSON_Array);
    for (int k = 1; k <= (int)(i % 4); k++) append_number(squares, NULL, k * k);
    delete_member(entry->child->next);
}
