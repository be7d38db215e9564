/* Kernels on cJSON's items: an array of objects whose members are strings. */
#ifndef LIBRARIES_JSON_H
#define LIBRARIES_JSON_H

#include <um/sidecars/cjson.h>

typedef struct Language {
    char code[4], name[80];
} Language;
UM_TYPE(Language);

/* Fills in the name for a code, if the table has it. */
UM_KERNEL void json_look_up(size_t i, const cJSON *root, Language *languages UM_LEN(UM_N));

/* In every entry: capitalises the name, cuts it at its first space, and moves it to the end. The
 * workers take the entries in turn. */
UM_KERNEL void json_edit(size_t i, cJSON *root, size_t workers);

#endif
