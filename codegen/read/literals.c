#include "read/literals.h"

#include "base/strings.h"

#include <ctype.h>

static char *past(char *at, const char *closing) {
    char *found = strstr(at, closing);
    return found ? found + strlen(closing) : at + strlen(at);
}

static char *past_quoted(char *at) {
    const char quote = *at++;
    while (*at && *at != quote && *at != '\n') at += 1 + (*at == '\\' && at[1]);
    return at + (*at == quote);
}

/* 1'000 becomes 1000 and a space. */
static char *past_number(char *at) {
    char *to = at;
    for (; is_name_byte(*at) || *at == '.' || (*at == '\'' && is_name_byte(at[1])); at++)
        if (*at != '\'') *to++ = *at;
    memset(to, ' ', (size_t)(at - to));
    return at;
}

/* R"(text)" becomes "" and blanks. */
static char *past_name(char *start) {
    char *at = start;
    while (is_name_byte(*at)) at++;
    if (*at != '"' || !is_listed(substring(start, (size_t)(at - start)), " R LR uR UR u8R "))
        return at;
    const size_t length = strcspn(at + 1, "( \n");
    if (at[1 + length] != '(') return at;
    char *end = past(at, format(")%.*s\"", (int)length, at + 1));
    for (at = start; at < end; at++)
        if (*at != '\n') *at = at < start + 2 ? '"' : ' ';
    return end;
}

static char *in_c(char *text) {
    for (char *at = text; *at;)
        at = starts_with(at, "//")         ? past(at, "\n")
             : starts_with(at, "/*")       ? past(at + 2, "*/")
             : *at == '"' || *at == '\''   ? past_quoted(at)
             : isdigit((unsigned char)*at) ? past_number(at)
             : is_name_byte(*at)           ? past_name(at)
                                           : at + 1;
    return text;
}

bool hide_cxx_literals(parser *from, CXTranslationUnit parsed, user_file_list all) {
    file_list changed = {0};
    for (size_t k = 0; k < all.count; k++) {
        size_t size = 0;
        const char *contents = clang_getFileContents(parsed, all.at[k].file, &size);
        const char *text = in_c(substring(contents, size));
        if (strncmp(text, contents, size) != 0) LIST_ADD(changed, (file){all.at[k].path, text, 0});
    }
    if (changed.count == 0) return false;
    LIST_ADD_ALL(changed, from->overrides);
    from->overrides = changed;
    return true;
}
