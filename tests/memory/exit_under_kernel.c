/* Only a library has a generated file. Its end at exit is no dlclose, and waits for no kernel. */
#include "plugin.h"

int main(void) {
    return plugin_launch() != UM_OK;
}
