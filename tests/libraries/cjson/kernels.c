#include "json.um.h"

static UM_FUNCTION int is_same_text(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return *a == *b;
}

static UM_FUNCTION cJSON *member_of(const cJSON *object, const char *key) {
    cJSON *member = object->child;
    while (!is_same_text(member->string, key)) member = member->next;
    return member;
}

/* Backwards, from the tail that the head's prev leads to. */
UM_KERNEL void json_look_up(size_t i, const cJSON *root, Language *languages) {
    const cJSON *head = member_of(root, "639-3")->child, *entry = head->prev;
    while (!is_same_text(member_of(entry, "alpha_3")->valuestring, languages[i].code)) {
        if (entry == head) return;
        entry = entry->prev;
    }
    const char *name = member_of(entry, "name")->valuestring;
    for (size_t k = 0; name[k] && k + 1 < sizeof languages->name; k++)
        languages[i].name[k] = name[k];
}

/* The member is neither the first nor the last. */
static UM_FUNCTION void move_to_end(cJSON *object, cJSON *member) {
    member->prev->next = member->next;
    member->next->prev = member->prev;
    member->next = NULL;
    member->prev = object->child->prev;
    member->prev->next = member;
    object->child->prev = member;
}

UM_KERNEL void json_edit(size_t i, cJSON *root, size_t workers) {
    size_t position = 0;
    for (cJSON *entry = root->child->child; entry; entry = entry->next) {
        if (position++ % workers != i) continue;
        cJSON *name = member_of(entry, "name");
        char *c = name->valuestring;
        for (; *c && *c != ' '; c++)
            if (*c >= 'a' && *c <= 'z') *c = (char)(*c - 'a' + 'A');
        *c = '\0';
        move_to_end(entry, name);
    }
}
