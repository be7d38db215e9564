#include "show/names.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static um_type_list *lists;

static void lock_lists(void) {
    pthread_mutex_lock(&lock);
}

static void unlock_lists(void) {
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor(101))) static void prepare_lists(void) {
    pthread_atfork(lock_lists, unlock_lists, unlock_lists);
}

void um_impl_add_types(um_type_list *added) {
    lock_lists();
    added->next = lists;
    lists = added;
    unlock_lists();
}

void um_impl_remove_types(um_type_list *removed) {
    lock_lists();
    um_type_list **link = &lists;
    while (*link != removed) link = &(*link)->next;
    *link = removed->next;
    unlock_lists();
}

static const char *without_keyword(const char *name) {
    static const char *const keywords[] = {"struct ", "union "};
    for (size_t i = 0; i < sizeof keywords / sizeof *keywords; i++)
        if (strncmp(name, keywords[i], strlen(keywords[i])) == 0) return name + strlen(keywords[i]);
    return name;
}

/* Sets is_ambiguous if modules differ on it. */
static const um_type *type_named(const char *name, size_t length, bool *is_ambiguous) {
    const um_type *found = NULL;
    lock_lists();
    for (const um_type_list *each = lists; each; each = each->next)
        for (const um_type *const *type = each->types; *type; type++) {
            const char *own = without_keyword((*type)->name);
            if (strncmp(own, name, length) != 0 || own[length]) continue;
            *is_ambiguous |= found && found->fingerprint != (*type)->fingerprint;
            found = *type;
        }
    unlock_lists();
    return found;
}

um_status names_find_type(const char *spelling, const um_type **found, size_t *count) {
    if (!spelling) return fail(UM_ERROR_ARGUMENT, "the type is NULL; give the name of a struct");
    const char *name = without_keyword(spelling);
    const size_t length = strcspn(name, "[");
    if (name[length]) {
        char *end = NULL;
        *count = strtoull(name + length + 1, &end, 10);
        if (end == name + length + 1 || strcmp(end, "]") != 0 || *count >= UM_NO_COUNT_)
            return fail(UM_ERROR_ARGUMENT, "\"%s\" has no valid count; write it as in \"Row[4]\"",
                        spelling);
    }
    bool is_ambiguous = false;
    *found = type_named(name, length, &is_ambiguous);
    if (*found && !is_ambiguous) return UM_OK;
    return fail(UM_ERROR_ARGUMENT,
                is_ambiguous ? "\"%s\" names several described structs that differ; call the macro "
                               "from the program instead"
                             : "\"%s\" names no described struct; spell it as um's messages do",
                spelling);
}
