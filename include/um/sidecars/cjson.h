/* Describes cJSON's items. Any item can be a root, and brings its siblings with it. */
#ifndef UM_SIDECARS_CJSON_H
#define UM_SIDECARS_CJSON_H

#if __has_include(<cjson/cJSON.h>)
#include <cjson/cJSON.h>
#else
#include <cJSON.h>
#endif
#include <um/um.h>

#define UM_CJSON_OWNED_UNLESS_(flag, word) UM_IF((type & (flag)), word UM_BORROWED) UM_IF(1, word)

UM_TYPE(cJSON);
UM_FIELD(cJSON, next, UM_ONE);
/* Not a view: a root or a reference may lead into the middle of a list. */
UM_FIELD(cJSON, prev, UM_ONE UM_BORROWED);
UM_FIELD(cJSON, child, UM_CJSON_OWNED_UNLESS_(cJSON_IsReference, UM_ONE));
UM_FIELD(cJSON, valuestring, UM_CJSON_OWNED_UNLESS_(cJSON_IsReference, UM_STR));
UM_FIELD(cJSON, string, UM_CJSON_OWNED_UNLESS_(cJSON_StringIsConst, UM_STR));

#endif
