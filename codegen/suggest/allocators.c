#include "suggest/allocators.h"

#include "base/strings.h"
#include "model/names.h"

static term *words(terms *in, const char *text) {
    return term_of(in, (term){.kind = TERM_WORDS, .name = text});
}

/* A wrapper may also take an alignment, an old size, flags or its caller's line. */
static term *bytes_asked(terms *in, const code *call, const char *name, term_list arguments) {
    term_list integers = {0};
    term *sized = NULL;
    for (size_t k = 0; k < arguments.count; k++) {
        if (call->parts.at[k]->type != CATEGORY_INTEGER) continue;
        LIST_ADD(integers, arguments.at[k]);
        if (term_has(arguments.at[k], TERM_SIZEOF)) sized = arguments.at[k];
    }
    if (integers.count == 1) return integers.at[0];
    if (integers.count == 2 && (strstr(name, "calloc") || strstr(name, "array")))
        return term_operation(in, "*", integers.at[0], integers.at[1]);
    if (!sized || sized->kind != TERM_SIZEOF) return sized;
    if (integers.count != 2 || strstr(name, "align")) return NULL;
    term *count = integers.at[integers.at[0] == sized];
    if (count->kind == TERM_NUMBER && count->number != 1) return NULL;
    return term_operation(in, "*", count, sized);
}

term *allocator_result(terms *in, const code *call, term_list arguments, bool has_body) {
    const char *name = name_folded(call->name);
    if (ends_with(name, "strlen") && arguments.count == 1) {
        term length = {.kind = TERM_STRLEN};
        length.number = (long long)arguments.at[0]->serial;
        return term_of(in, length);
    }
    if (call->type != CATEGORY_POINTER) return NULL;
    if (call->target.is_character && (strstr(name, "strdup") || strstr(name, "strndup")))
        return words(in, "UM_STR");
    if (name_is_one_of(name, " dlopen opendir gzopen ")) return words(in, "UM_HOST");
    if ((!call->target.is_void && !call->target.is_character) ||
        (!strstr(name, "alloc") && !strstr(name, "memalign")))
        return NULL;
    term *bytes = bytes_asked(in, call, name, arguments);
    if (!bytes) return NULL;
    /* An alloc(n) may be a constructor, whose n is no bytes. */
    const bool is_in_bytes =
        term_has(bytes, TERM_SIZEOF) ||
        (!has_body && name_ends_in(name, " malloc calloc realloc memalign alignedalloc "));
    return is_in_bytes ? term_block(in, bytes) : NULL;
}

term *allocator_output(terms *in, const code *call, term_list arguments) {
    if (name_is_one_of(call->name, " cudaMalloc cudaMallocAsync cudaMallocPitch "))
        return words(in, "UM_DEVICE");
    if (name_is_one_of(call->name, " asprintf vasprintf ")) return words(in, "UM_STR");
    if (name_is_one_of(call->name, " cudaMallocManaged cudaMallocHost cudaHostAlloc "))
        return term_block(in, arguments.at[1]);
    return equal(call->name, "posix_memalign") ? term_block(in, arguments.at[arguments.count - 1])
                                               : NULL;
}
