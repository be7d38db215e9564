/* For check-sanitizer. With no argument it prints the line of a store; with one, that store strays.
 */
#include "stray.um.h"

#include <string.h>

static int set(int *value) {
    return (*value = 1) * __LINE__;
}

void mark(size_t i, int *values, size_t at) {
    values[i] = set(values + at);
}

int main(int count, char **arguments) {
    (void)arguments;
    if (strcmp(um_backend(), "cuda") != 0) return 77;
    int values[2] = {0}, *mirror = um_mirror(values, .count = 2);
    const size_t at = count > 1 ? (size_t)1 << 40 : 1;
    if (um_launch(mark, 1, mirror, at) || um_pull(mirror) || um_delete(mirror)) return 1;
    printf("%d\n", values[0]);
    return 0;
}
