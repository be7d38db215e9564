#include "base/crash_text.h"

#include "base/error.h"

void crash_text_add(crash_text *out, const char *words) {
    while (*words && out->length + 1 < sizeof out->chars) out->chars[out->length++] = *words++;
}

void crash_text_add_number(crash_text *out, uint64_t number) {
    char digits[sizeof "18446744073709551615"] = "";
    char *first = digits + sizeof digits - 1;
    do {
        *--first = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    crash_text_add(out, first);
}

void crash_text_add_site(crash_text *out, um_site site) {
    crash_text_add(out, site_file(site));
    crash_text_add(out, ":");
    crash_text_add_number(out, (uint64_t)site.line);
}
