/* Picks one word out of all that a description has. */
#include <string.h>

#include "type/type.h"

/* Words are parted by spaces, outside brackets and literals. */
static const char *end_of_word(const char *at) {
    int depth = 0;
    for (char quote = 0; *at && (depth > 0 || *at != ' '); at++) {
        if (quote && *at == '\\')
            at++;
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else if (!quote)
            depth += (*at == '(') - (*at == ')');
    }
    return at;
}

written_word type_word(const um_type *type, const char *name) {
    for (const char *at = type->words; at && *at;) {
        const char *end = end_of_word(at);
        if (strncmp(at, name, strlen(name)) == 0) return (written_word){(int)(end - at), at};
        at = end + (*end == ' ');
    }
    return (written_word){0, ""};
}

const char *type_room_name(const um_type *link) {
    static const char *const shapes[UM_KIND_FUNCTION + 1] = {
        [UM_KIND_ONE] = "UM_ONE", [UM_KIND_STR] = "UM_STR", [UM_KIND_UNTIL] = "UM_UNTIL"};
    if (link->capacity) return "UM_CAP";
    return shapes[link->kind] ? shapes[link->kind] : "UM_LEN";
}
