/* Runs one scene of the troubleshooting guide. */
#include <stdio.h>
#include <string.h>

#include "scenes.h"

#define LIST_SCENE(name) {#name, name},
static const struct {
    const char *name;
    void (*run)(bool is_cured);
} scenes[] = {SCENES(LIST_SCENE)};

int main(int argc, char **argv) {
    const size_t count = sizeof scenes / sizeof *scenes;
    const bool is_cured = argc == 3 && strcmp(argv[2], "cured") == 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t i = 0; i < count && (argc == 2 || is_cured); i++) {
        if (strcmp(argv[1], scenes[i].name) != 0) continue;
        scenes[i].run(is_cured);
        return 0;
    }
    fprintf(stderr, "usage: troubleshooting SCENE [cured]\nscenes:");
    for (size_t i = 0; i < count; i++) fprintf(stderr, " %s", scenes[i].name);
    fprintf(stderr, "\n");
    return 2;
}
