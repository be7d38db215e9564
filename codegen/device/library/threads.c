/* A thread's indices, its variable arguments, and its failures. */
#include "gpu.h"

#include <stdarg.h>
#include <um/um.h>

#define AXES(name, in_ptx)                                                                         \
    unsigned name##_x(void) INSTRUCTION("read.ptx.sreg." in_ptx ".x");                             \
    unsigned name##_y(void) INSTRUCTION("read.ptx.sreg." in_ptx ".y");                             \
    unsigned name##_z(void) INSTRUCTION("read.ptx.sreg." in_ptx ".z");
AXES(thread, "tid")
AXES(threads, "ntid")
AXES(block, "ctaid")
AXES(blocks, "nctaid")

static INLINE unsigned threads_in_block(void) {
    return threads_x() * threads_y() * threads_z();
}

/* In a grid of any shape. See um_grid for the ticket. */
INLINE size_t um_device_first_index(volatile uint64_t *started, uint64_t ticket) {
    const unsigned thread = (thread_z() * threads_y() + thread_y()) * threads_x() + thread_x();
    const size_t block = (size_t)(block_z() * blocks_y() + block_y()) * blocks_x() + block_x();
    const size_t index = block * threads_in_block() + thread;
    if (index == 0 && started) *started = ticket;
    return index;
}

INLINE size_t um_device_stride(void) {
    return (size_t)(blocks_z() * blocks_y()) * blocks_x() * threads_in_block();
}

/* ---- Variable arguments ---- */

/* Stands for the buffer of the function that calls it. */
void *um_gpu_varargs(void);
void *(*const um_device_keep_varargs)(void) = um_gpu_varargs;

/* Says that the registers are used up, so that va_arg takes all from the buffer. */
INLINE void um_device_va_start(va_list *list, void *buffer) {
#if defined(__x86_64__)
    (*list)->gp_offset = 48;
    (*list)->fp_offset = 176;
    (*list)->overflow_arg_area = (*list)->reg_save_area = buffer;
#elif defined(__aarch64__)
    list->__gr_offs = list->__vr_offs = 0;
    list->__stack = list->__gr_top = list->__vr_top = buffer;
#else
    *list = buffer;
#endif
}

INLINE void um_device_va_copy(va_list *to, va_list *from) {
    __builtin_memcpy(to, from, sizeof *to);
}

/* ---- Failures ---- */

void um_gpu___assertfail(const char *text, const char *file, unsigned line, const char *function,
                         size_t char_size);

static char *last_words;
static enum { SILENT, SPEAKING, HEARD } speech;

void um_device_on_load(char *room) {
    last_words = room;
}

static size_t say(size_t at, const char *text) {
    for (; *text && at + 1 < UM_LAST_WORDS_; text++) last_words[at++] = *text;
    return at;
}

static void say_where(size_t at, const char *file, unsigned line) {
    char digits[12] = {0}, *first = digits + sizeof digits - 1;
    do *--first = (char)('0' + line % 10);
    while (line /= 10);
    say(say(say(say(at, "' failed at "), file), ":"), first);
}

/* The first thread to fail leaves its words. The others wait, or they would cut it short. */
static RARE _Noreturn void fail(const char *text, const char *file, unsigned line,
                                const char *function) {
    __typeof__(speech) expected = SILENT;
    if (__atomic_compare_exchange_n(&speech, &expected, SPEAKING, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED)) {
        if (file)
            say_where(say(say(0, "the assertion '"), text), file, line);
        else
            say(0, text);
        gpu_fence_with_host();
        if (file) um_gpu___assertfail(text, file, line, function, 1);
        *(volatile __typeof__(speech) *)&speech = HEARD;
    }
    while (*(volatile __typeof__(speech) *)&speech != HEARD) {
    }
    __builtin_trap();
}

_Noreturn void __assert_fail(const char *text, const char *file, unsigned line,
                             const char *function) {
    fail(text, file, line, function);
}

_Noreturn void abort(void) {
    fail("abort was called", NULL, 0, NULL);
}

_Noreturn void um_device_bad_call(void) {
    fail("a call through a pointer found no function of its type that the GPU has", NULL, 0, NULL);
}
