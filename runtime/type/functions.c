#include "type/functions.h"

#include <pthread.h>
#include <string.h>

#include "base/exit.h"
#include "memory/memory.h"

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static um_module *modules;

static void forget_readers(void) {
    pthread_rwlock_init(&lock, NULL);
}

__attribute__((constructor(101))) static void prepare_modules(void) {
    pthread_atfork(NULL, NULL, forget_readers);
}

void um_impl_add_module(um_module *module) {
    pthread_rwlock_wrlock(&lock);
    module->next = modules;
    modules = module;
    pthread_rwlock_unlock(&lock);
    watch_for_exit(); /* which tells an exit from a dlclose */
}

void um_impl_remove_module(um_module *module) {
    pthread_rwlock_wrlock(&lock);
    um_module **link = &modules;
    while (*link != module) link = &(*link)->next;
    *link = module->next;
    pthread_rwlock_unlock(&lock);
    if (is_exiting) return;
    backend_forget_module(module);
    memory_forget_library(module);
}

static const char *name_in(const um_module *module, uintptr_t address) {
    for (size_t i = 0; i < module->function_count; i++)
        if ((uintptr_t)module->functions[i].address == address) return module->functions[i].name;
    return NULL;
}

const char *function_name(const um_module *module, uintptr_t address) {
    if (module) return name_in(module, address);
    const char *name = NULL;
    pthread_rwlock_rdlock(&lock);
    for (module = modules; module && !name; module = module->next) name = name_in(module, address);
    pthread_rwlock_unlock(&lock);
    return name;
}

um_any_fn *function_named(const char *name, bool *is_ambiguous) {
    um_any_fn *found = NULL;
    *is_ambiguous = false;
    pthread_rwlock_rdlock(&lock);
    for (const um_module *module = modules; module; module = module->next) {
        for (size_t i = 0; i < module->function_count; i++) {
            const um_function *function = &module->functions[i];
            if (strcmp(function->name, name) != 0) continue;
            *is_ambiguous |= found && found != function->address;
            found = function->address;
        }
    }
    pthread_rwlock_unlock(&lock);
    return found;
}
