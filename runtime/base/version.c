/* The library's version. */
#include <um/um.h>

#define TEXT(number) #number
#define DOTTED(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *um_version(void) {
    return DOTTED(UM_VERSION_MAJOR, UM_VERSION_MINOR, UM_VERSION_PATCH);
}
