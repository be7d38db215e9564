/* How C programs are put together: tables, several files, and pointers to functions. */
#include "idioms.um.h"

#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static const double coefficients[2][3] = {{1, 0.5, 0.25}, {3, 2, 1}};

IDIOM(constant_tables) {
    REALS(coefficients[t->n % 2][t->n % 3], primes_elsewhere[t->n % 6], "digits"[t->n % 7]);
}

static int unwritten[4] = {4, 3, 2, 1}, passed_on[3] = {7, 8, 9};
double unwritten_and_shared[100] = {[5] = 1.5, [63] = -2};

static int pick(int *from, int k) {
    return from[k];
}

IDIOM(unwritten_tables) {
    REALS(unwritten[t->n % 4], pick(passed_on, t->n % 3), unwritten_and_shared[t->n]);
}

static const char *days[] = {"Monday", "Tuesday", "Wednesday"};
const char *shared_names[] = {"alpha", "beta"};
struct {
    const char *name;
    double mass;
} elements[40] = {{"hydrogen", 1.008}, {"helium", 4.003}};

IDIOM(tables_of_strings) {
    WHOLES(days[t->n % 3][2], (int64_t)strlen(shared_names[t->n % 2]), elements[t->n % 2].name[1]);
    REALS(elements[t->n % 40].mass);
}

IDIOM(local_static_tables) {
    static int squares[] = {0, 1, 4, 9};
    static const char letters[] = "xyz";
    WHOLES(squares[t->n % 4], letters[t->n % 3], pick(squares, 2), __func__[t->n % 5]);
}

#if defined(UM_SOURCES_) || !defined(__clang__)
#define ROOT_OF_TWO sqrt(2.0)
#else
#define ROOT_OF_TWO M_SQRT2
#endif
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"
static const double root = ROOT_OF_TWO, roots[2] = {1, 3 * ROOT_OF_TWO};
#pragma GCC diagnostic pop

IDIOM(constants_that_gcc_computes) {
    REALS(root * t->x, roots[t->n % 2], roots[1] > 4 ? 1 : 2);
}

typedef struct link {
    int value;
    const struct link *next;
} link;
static const link last = {3, NULL}, middle = {2, &last}, first = {1, &middle};

IDIOM(linked_constants) {
    const link *at = &first;
    for (int k = t->n % 3; k > 0; k--) at = at->next;
    WHOLES(at->value, at == &last);
}

static int64_t letters_before(const char *text, int wanted) {
    const char *found = strchr(text, wanted);
    return found ? found - text : -1;
}

IDIOM(addresses_of_constants) {
    const link *const links[] = {&first, &middle, &last}, *chosen = links[t->n % 3];
    const double *row = coefficients[t->n % 2];
    WHOLES(chosen->next == links[2], chosen != &first, row + 2 - coefficients[t->n % 2],
           row == coefficients[1], (int64_t)((uintptr_t)row % sizeof *row),
           letters_before(t->n % 2 ? days[t->n % 3] : t->text, 'd'),
           strchr(shared_names[t->n % 2], 'a') - shared_names[t->n % 2]);
}

static const double usual[] = {0.5, 1.5, 2.5};

IDIOM(default_tables) {
    const double *at = usual, *end = usual + 3;
    if (t->n % 2) {
        at = t->real + 8;
        end = at + t->n % 5;
    }
    WHOLES(at == usual, end - at, t->real == usual);
    for (double *to = t->real; at != end;) *to++ = *at++ + t->x;
}

typedef struct integrand {
    double (*f)(double, const void *);
    const void *with;
} integrand;

/* clang-format off */
static double by_table(double x, const void *with) { return x * **(const double *const *)with; }
static double by_count(double x, const void *with) { return x * (double)*(const long *)with; }
static double ends_of(const integrand *of) { return of->f(1, of->with) + of->f(2, of->with); }
/* clang-format on */

IDIOM(callbacks_with_contexts) {
    const double *row = coefficients[t->n % 2];
    const long count = t->n;
    REALS(ends_of(&(integrand){by_table, &row}), ends_of(&(integrand){by_count, &count}));
}

static const struct state {
    char name[6];
    const struct state *on[2];
    int (*output)(int);
} states[] = {{"even", {&states[0], &states[1]}, default_rule},
              {"odd", {&states[1], &states[0]}, NULL}};

IDIOM(cyclic_constants) {
    const struct state *at = states;
    for (int bits = t->n; bits; bits /= 2) at = at->on[bits % 2];
    WHOLES(at->name[1], at->output ? at->output(t->n) : -1);
}

static const struct __attribute__((packed)) unit {
    char power;
    const char *name;
} units[] = {{3, "kilo"}, {6, "mega"}, {9, "giga"}};

IDIOM(packed_constants) {
    WHOLES(units[t->n % 3].power, units[t->n % 3].name[t->n % 4]);
}

static _Thread_local int in_each_thread[2] = {4, 5};

IDIOM(unwritten_thread_locals) {
    static _Thread_local int own[2] = {6, 7};
    WHOLES(in_each_thread[t->n % 2], own[t->n % 2]);
}

static int renamed = 1;
extern int other_name __attribute__((alias("renamed")));

__attribute__((constructor)) static void set_by_other_name(void) {
    other_name = 5;
}

IDIOM(static_written_by_an_alias) {
    WHOLES(renamed);
}

IDIOM(calls_across_files) {
    REALS(mix_elsewhere(t->x));
}

static const double weight = 8;
static double mix(double x) {
    return x * weight;
}

IDIOM(statics_of_one_name) {
    REALS(mix(t->x), mix_elsewhere(t->x));
}

IDIOM(inline_definitions) {
    WHOLES(inline_square(t->n));
}

static double cube(double x) {
    return x * x * x;
}

static __attribute__((noinline)) double simpson(double (*f)(double), double a, double b) {
    return (b - a) / 6 * (f(a) + 4 * f((a + b) / 2) + (*f)(b));
}

IDIOM(callbacks) {
    REALS(simpson(cube, t->x, t->y), simpson(t->n % 2 ? mix : mix_elsewhere, t->x, t->y));
}

/* clang-format off */
static int plus(int a, int b) { return a + b; }
static int times(int a, int b) { return a * b; }
/* clang-format on */

static const struct operation {
    char sign;
    int (*apply)(int, int);
    void (*release)(void *); /* which no kernel calls */
} operations[] = {{'+', plus, free}, {'*', times, free}};

IDIOM(tables_of_functions) {
    const struct operation *chosen = &operations[t->n % 2];
    WHOLES(chosen->sign, chosen->apply(t->n, 5), chosen->apply == times, (intptr_t)chosen->apply,
           (intptr_t)chosen->release);
}

typedef struct box {
    int sides[9];
} box;

/* clang-format off */
static box grown(box given) { given.sides[8]++; return given; }
static box shrunk(box given) { given.sides[8]--; return given; }
/* clang-format on */

IDIOM(structs_through_pointers) {
    const box first = {{[8] = t->n}}, second = (t->n % 2 ? grown : shrunk)(first);
    WHOLES(first.sides[8], second.sides[8]);
}

static int weighed(int factor, ...) {
    va_list values;
    va_start(values, factor);
    const int first = va_arg(values, box).sides[8];
    const double second = va_arg(values, double);
    va_end(values);
    return factor * first + (int)second;
}
int (*weigh)(int, ...) = weighed;

IDIOM(variable_arguments_through_pointers) {
    WHOLES(weigh(3, (box){{[8] = t->n}}, t->x));
}

IDIOM(library_functions_by_pointer) {
    double (*const roundings[])(double) = {floor, ceil, fabs};
    REALS(roundings[t->n % 3](t->x));
}

int default_rule(int n) {
    return n + 100;
}

IDIOM(constructed_objects) {
    Whole whole;
    const um_status made = um_construct(&whole, .id = t->n, .parts[1].weight = 1);
    WHOLES(made, whole.id, whole.count, whole.parts[t->n % 2].rule(t->n), um_destruct(&whole));
    REALS(whole.parts[0].weight, whole.parts[1].weight);
}

IDIOM(atomics_on_locals) {
    atomic_int counter = t->n;
    _Atomic double total = t->x;
    float least = 0;
    int expected = 5;
    counter += 2;
    total += t->y;
    const int swapped = atomic_compare_exchange_strong(&counter, &expected, -1);
    um_atomic_min(&least, (float)t->x);
    REALS(total, least, counter, swapped, expected);
}

IDIOM(narrow_atomics) {
    short *halves = (short *)t->whole;
    char *byte = &t->written[t->n], expected = 0;
    const int swapped =
        __atomic_compare_exchange_n(byte, &expected, -100, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    const char before = __atomic_fetch_sub(byte, 50, __ATOMIC_ACQ_REL);
    __sync_fetch_and_or(&halves[t->n % 7], (short)-t->n);
    const int after = __atomic_nand_fetch(&halves[t->n % 7], 0x0f0f, __ATOMIC_RELAXED);
    REALS(swapped, before, after, __atomic_load_n(byte, __ATOMIC_ACQUIRE));
}
