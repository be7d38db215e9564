// Prints what libum_watch knows of each form of new and delete, and fails if a form misbehaves.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>

extern "C" {
#include "watch/watch.h"
}
#pragma weak um_impl_watch_2

#ifdef OWN_OPERATORS
// Every other form must come here, or it would give free a pointer that malloc never made.
void *operator new(size_t size) {
    char *block = size >> 40 ? nullptr : static_cast<char *>(malloc(size + 16));
    return block ? block + 16 : throw std::bad_alloc();
}

void operator delete(void *block) noexcept {
    if (block) free(static_cast<char *>(block) - 16);
}
#endif

struct alignas(256) wide {
    char bytes[256];
};

static void show(const void *address) {
    const heap_block found = um_impl_watch_2()->find(static_cast<const char *>(address));
    char words[256];
    um_impl_watch_2()->describe(found.state == HEAP_LIVE ? found.made_by : found.freed_by, words,
                                sizeof words);
    printf("%zu bytes: %s\n", found.size, words);
}

// Each form, with the arguments that follow its first.
#define FORM(brackets, making, ending)                                                             \
    do {                                                                                           \
        void *volatile block = operator new brackets making;                                       \
        const char *start = static_cast<const char *>(block);                                      \
        mistakes += um_impl_watch_2()->find(start).state != HEAP_LIVE;                             \
        operator delete brackets ending;                                                           \
        mistakes += um_impl_watch_2()->find(start).state != HEAP_FREED;                            \
    } while (0)
#define FORMS(brackets)                                                                            \
    FORM(brackets, (64), (block));                                                                 \
    FORM(brackets, (64), (block, 64));                                                             \
    FORM(brackets, (64, std::nothrow), (block, std::nothrow));                                     \
    FORM(brackets, (64, align), (block, align));                                                   \
    FORM(brackets, (64, align), (block, 64, align));                                               \
    FORM(brackets, (64, align, std::nothrow), (block, align, std::nothrow))

static int try_every_form() {
    const std::align_val_t align{64};
    int mistakes = 0;
    FORMS();
    FORMS([]);
    return mistakes;
}

extern "C" int try_operators() {
    if (try_every_form() > 0) return 1;
    double *one = new double;
    int *many = new (std::nothrow) int[10];
    wide *aligned = new wide[2];
    const void *volatile all[] = {one, many, aligned};
    for (const void *each : all) show(each);
    delete one;
    delete[] many;
    delete[] aligned;
    for (const void *each : all) show(each);

    volatile size_t too_much = size_t{1} << 60;
    if (reinterpret_cast<uintptr_t>(all[2]) % alignof(wide) || new (std::nothrow) char[too_much])
        return 1;
    try {
        all[0] = new char[too_much];
    } catch (const std::bad_alloc &) {
        puts("caught");
        return 0;
    }
    return 1;
}

int main() {
    return try_operators();
}
