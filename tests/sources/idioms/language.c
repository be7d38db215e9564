/* C's expressions and statements, most of which C++ refuses or reads otherwise. */
#include "idioms.um.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-*, misc-redundant-expression, clang-analyzer-deadcode.*) */

IDIOM(four_operations_are_not_fused) {
    const double product = t->x * t->y;
    REALS(t->x * t->y + t->n, t->x * t->x - t->y * t->y, t->x / t->y, 1 / t->y - product, t->x / 3);
}

IDIOM(float_operations) {
    const float x = (float)t->x, y = (float)t->y;
    REALS(x * y + x, x / y, x * 0.1, x * 0.1F - y, 1 / y);
}

IDIOM(subnormal_numbers) {
    const float small = FLT_MIN * (float)t->x / 64;
    REALS(small, small + small, small * 3, sqrtf(fabsf(small)), DBL_MIN * t->x / 64);
}

IDIOM(conversions) {
    const uint64_t large = UINT64_MAX - (uint64_t)t->n * 12345678901;
    REALS((double)large, (float)large, (float)t->x, (float)(16777217 + t->n));
    WHOLES((int)(t->x * 100), (signed char)(t->n * 7), (char)(t->n + 200), (unsigned)(t->x * t->x),
           (int64_t)(t->y * 1e15), (short)(t->n * 4099));
}

IDIOM(conversions_that_wrap) {
    const float single = (float)t->y;
    WHOLES((unsigned)(t->x * 10), (unsigned char)(t->x * 100), (int64_t)(uint64_t)(t->x * 10),
           (unsigned short)(single * 10), (signed char)(single * 100), (unsigned)(t->y * 1e12),
           (int64_t)(uint64_t)(t->x * t->x * 1e18));
}

IDIOM(integer_division) {
    const int n = t->n - 32;
    WHOLES(n / 5, n % 5, -n / 4, n >> 2, (unsigned)n / 7, INT64_MAX / (t->n + 1),
           1000 % (t->n + 1));
}

IDIOM(wide_integers) {
    const __uint128_t product = (__uint128_t)0x9e3779b97f4a7c15 * (UINT64_MAX - (unsigned)t->n);
    const __int128_t below = -(__int128_t)(product >> 3);
    WHOLES((int64_t)(product >> 64), (int64_t)product, (int64_t)(product % (1000003U + t->n)),
           (int64_t)(product / (t->n + 3)), (int64_t)(below / (t->n + 9)),
           (int64_t)(below % (t->n + 9)), (int64_t)(product << t->n >> 70));
}

IDIOM(bit_builtins) {
    const uint64_t bits = 0x0123456789abcdefU << t->n;
    WHOLES(__builtin_popcountll(bits), __builtin_clzll(bits), __builtin_ctzll(bits),
           (int64_t)__builtin_bswap64(bits), __builtin_ffs(t->n), __builtin_parityll(bits),
           (int64_t)(bits << 13 | bits >> 51), (int64_t)(bits << t->n | bits >> (-t->n & 63)),
           (uint32_t)bits << (t->n & 31) | (uint32_t)bits >> (-t->n & 31),
           __builtin_bswap16((uint16_t)(t->n * 999)));
}

IDIOM(overflow_builtins) {
    int sum;
    int64_t product;
    const int first = __builtin_add_overflow(INT32_MAX - 30, t->n, &sum);
    const int second = __builtin_mul_overflow(INT64_MAX / 30, t->n, &product);
    WHOLES(first, sum, second, product);
}

IDIOM(character_constants_are_ints) {
    WHOLES(sizeof 'a', sizeof(t->n > 0), sizeof(!t->n), '\xff', sizeof "abc");
}

IDIOM(enums_are_ints) {
    enum colour { RED, GREEN, BLUE } colour = t->n % 2;
    colour++;
    WHOLES(colour, sizeof RED, colour == BLUE);
}

IDIOM(void_pointers_convert) {
    void *any = t->real;
    double *reals = any;
    reals[t->n % 4] = t->x;
}

IDIOM(cxx_keywords) {
    const int new = t->n, class = 3, template = new *class, this = 1;
    WHOLES(template + this);
}

IDIOM(designators) {
    const struct {
        int a, list[6];
        struct {
            double x, y;
        } at;
    } made = {.at.y = t->y, .list = {[4] = t->n, 9, [1] = 2}, .a = 1};
    WHOLES(made.a, made.list[t->n % 6]);
    REALS(made.at.x, made.at.y);
}

static double sum_of(const double *terms, int count) {
    double sum = 0;
    while (count-- > 0) sum += *terms++;
    return sum;
}

IDIOM(compound_literals) {
    int *counter = &(int){t->n};
    ++*counter;
    REALS(sum_of((double[]){t->x, t->y, 3}, 1 + t->n % 3), *counter);
}

IDIOM(goto_past_initialisers) {
    int steps = 0, n = t->n + 1;
    if (n % 2) goto odd;
    int half = n / 2;
even:
    half = n / 2;
    n = half;
    steps++;
    if (n % 2 == 0) goto even;
odd:
    if (n == 1) goto done;
    n = 3 * n + 1;
    goto even;
done:
    WHOLES(steps);
}

IDIOM(switch_falls_through) {
    int rounds = (t->n + 4) / 4, sum = 0;
    switch ((t->n + 1) % 4) {
    case 0:
        do {
            sum += 1; /* fall through */
        case 3:
            sum *= 2; /* fall through */
        case 2:
            sum += 3; /* fall through */
        case 1:
            sum ^= 5;
        } while (--rounds > 0);
    }
    WHOLES(sum);
}

static int ackermann(int m, int n) {
    return m == 0 ? n + 1 : n == 0 ? ackermann(m - 1, 1) : ackermann(m - 1, ackermann(m, n - 1));
}

IDIOM(recursion) {
    WHOLES(ackermann(2, t->n / 2));
}

IDIOM(large_frame_with_recursion) {
    volatile double room[1500];
    for (int k = 0; k < 1500; k++) room[k] = k * t->x;
    REALS(ackermann(2, t->n / 4), room[t->n * 20], room[1499]);
}

static int male(int n);
static int female(int n) {
    return n ? n - male(female(n - 1)) : 1;
}
static int male(int n) {
    return n ? n - female(male(n - 1)) : 0;
}

IDIOM(mutual_recursion) {
    WHOLES(female(t->n / 2), male(t->n / 2));
}

static __attribute__((noinline)) void fill_grid(int rows, int columns, double grid[rows][columns]) {
    for (int r = 0; r < rows; r++)
        for (int c = 0; c < columns; c++) grid[r][c] = 10 * r + c + (double)sizeof *grid;
}

IDIOM(variable_length_parameters) {
    const int columns = 1 + t->n % 6;
    fill_grid(4, columns, (double(*)[columns])t->real);
}

static double through_scratch(int count, double x, int pick) {
    double powers[count];
    for (int k = 0; k < count; k++) powers[k] = k ? powers[k - 1] * x : 1;
    return powers[pick % count];
}

IDIOM(array_sized_by_inlining) {
    REALS(through_scratch(9, t->x, t->n), through_scratch(5, t->y, t->n));
}

static void add_three(double to[restrict static 3], const double from[const restrict static 3]) {
    for (int k = 0; k < 3; k++) to[k] += from[k];
}

IDIOM(static_array_parameters) {
    add_three(t->real, (const double[]){t->x, t->y, 1});
}

IDIOM(generic_selection) {
#define KIND(value) _Generic(value, int : 1, float : 2, double : 3, char * : 4, default : 5)
    WHOLES(KIND(t->n), KIND(t->x), KIND((float)t->x * 2), KIND(t->text), KIND('a'), KIND(t));
}

IDIOM(type_punning) {
    const union {
        double real;
        int64_t bits;
        unsigned char bytes[8];
    } both = {t->x};
    WHOLES(both.bits, both.bytes[t->n % 8]);
}

IDIOM(bit_fields) {
    volatile struct {
        int low : 3;
        unsigned middle : 11, flag : 1;
        __extension__ int64_t wide : 40;
    } fields = {t->n, (unsigned)t->n * 77, 1, -t->n * INT64_C(1000000007)};
    fields.middle += 2000;
    WHOLES(fields.low, fields.middle, fields.flag, fields.wide, sizeof fields);
}

typedef struct run {
    int64_t first;
    unsigned a : 16, b : 16, c : 16, d : 16, e : 16;
    int64_t last;
} run;
static const struct {
    run empty[2];
    int after;
} runs = {.after = 7};
run shared_runs[2] = {{.e = 1}, {.e = 2, .last = 3}};

static __attribute__((noinline)) int64_t end_of(const run *given) {
    const run copy = *given;
    return copy.last + copy.e;
}

IDIOM(long_runs_of_bit_fields) {
    run *two = (run *)t->written;
    two[t->n % 2] = (run){1, 2, 3, 4, 5, (unsigned)t->n, 9};
    const int *volatile after = &runs.after;
    WHOLES(end_of(&two[t->n % 2]), two[1].e, shared_runs[1].last, shared_runs[t->n % 2].e, *after);
    memset(t->written + 18, 0, 6); /* the padding */
    memset(t->written + 50, 0, 6);
}

IDIOM(packed_structs) {
    struct __attribute__((packed)) record {
        char tag;
        double value;
        int count;
    } *records = (struct record *)t->written;
    records[t->n % 4] = (struct record){'r', t->x, t->n};
    records[t->n % 4].value *= t->y;
}

IDIOM(anonymous_members) {
    struct {
        union {
            struct {
                double x, y;
            };
            double axis[2];
        };
    } point = {.x = t->x, .y = t->y};
    REALS(point.axis[t->n % 2]);
}

IDIOM(flexible_array_members) {
    struct list {
        int count;
        double items[];
    } *list = (struct list *)t->real;
    list->items[t->n % 5] = t->x;
    WHOLES(sizeof *list);
}

typedef struct matrix {
    double at[3][3];
} matrix;

static __attribute__((noinline)) matrix doubled_diagonal(matrix given) {
    for (int k = 0; k < 3; k++) given.at[k][k] *= 2;
    return given;
}

IDIOM(structs_by_value) {
    const matrix first = {{{t->x}, {1, t->y}, {2, 3, t->n}}}, second = doubled_diagonal(first);
    REALS(first.at[t->n % 3][t->n % 3], second.at[t->n % 3][t->n % 3], second.at[2][1]);
}

typedef struct rgb {
    unsigned char r, g, b;
} rgb;
typedef struct float3s {
    float x, y, z;
} float3s;

static __attribute__((noinline)) rgb rotated(rgb colour) {
    return (rgb){colour.g, colour.b, colour.r};
}

static __attribute__((noinline)) float3s scaled(float3s v, signed char by, _Bool flips) {
    return (float3s){v.x * by, v.y * by, flips ? -v.z : v.z};
}

IDIOM(small_structs_by_value) {
    const rgb colour = rotated((rgb){(unsigned char)t->n, 200, 7});
    const float3s v = scaled((float3s){(float)t->x, 1, 2}, (signed char)(t->n - 32), t->n & 1);
    REALS(colour.r, colour.g, colour.b, v.x, v.y, v.z);
}

typedef struct label {
    char bytes[11];
} label;

static rgb traced(rgb colour, int depth) {
    if (depth == 0) return colour;
    const rgb behind = traced(rotated(colour), depth - 1);
    return (rgb){behind.g, (unsigned char)(behind.b + colour.r), behind.r};
}

static label stirred(label given, int depth) {
    given.bytes[depth] += 3;
    if (depth == 0) return given;
    label made = stirred(given, depth - 1);
    made.bytes[10] ^= given.bytes[8];
    return made;
}

IDIOM(small_structs_in_recursion) {
    const rgb colour = traced((rgb){(unsigned char)t->n, 200, 7}, t->n % 5);
    const label made = stirred((label){"0123456789"}, t->n % 11);
    WHOLES(colour.r, colour.g, colour.b, made.bytes[0], made.bytes[9], made.bytes[10]);
}

static double sum_list(const char *kinds, va_list values) {
    double sum = 0;
    for (; *kinds; kinds++)
        sum = 2 * sum + (*kinds == 'i'   ? va_arg(values, int)
                         : *kinds == 'd' ? va_arg(values, double)
                         : *kinds == 's' ? *va_arg(values, char *)
                         : *kinds == 'v' ? va_arg(values, float3s).z
                                         : va_arg(values, matrix).at[1][1]);
    return sum;
}

static double sum_twice(const char *kinds, ...) {
    va_list values, again;
    va_start(values, kinds);
    va_copy(again, values);
    const double sum = sum_list(kinds, values) + sum_list(kinds, again);
    va_end(again);
    va_end(values);
    return sum;
}

IDIOM(variable_arguments) {
    REALS(sum_twice("idsdi", t->n, t->x, t->text, (float)t->y, (char)-3), sum_twice(""),
          sum_twice("vmi", (float3s){1, 2, (float)t->x}, (matrix){{{0}, {0, t->y}}}, t->n));
}

/* clang-format off */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wdeprecated-non-prototype"
static double old_product(a, b) double a; int b; { return a * b; }
#pragma GCC diagnostic pop
/* clang-format on */

IDIOM(old_style_definitions) {
    REALS(old_product(t->x, t->n));
}

IDIOM(statement_expressions) {
    REALS(__extension__({
        __typeof__(t->x) a = t->x, b = t->y;
        a > b ? a : b;
    }));
}

IDIOM(alignment) {
    _Alignas(64) volatile char line[64] = {0};
    line[t->n] = 1;
    WHOLES((int64_t)((uintptr_t)line % 64), _Alignof(max_align_t), sizeof(long double), line[3]);
}

IDIOM(bool_conversion) {
    const _Bool of_real = t->x / 100, of_whole = t->n & 48, of_pointer = t;
    WHOLES(of_real, of_whole, of_pointer);
}

IDIOM(vector_types) {
    typedef float four __attribute__((vector_size(16)));
    const four a = {(float)t->x, (float)t->y, 3, 4}, b = a * a + a;
    REALS(b[0], b[1], b[t->n % 4]);
}

#define PARTS(z) creal(z), cimag(z)

IDIOM(complex_products) {
    double complex z = t->x + t->y * I;
    const double complex w = t->y - t->n * I;
    z *= w;
    REALS(PARTS(z), PARTS(z * z + w), PARTS(-z * t->x), z == w);
}

IDIOM(complex_quotients) {
    const double complex z = t->x + t->y * I, w = t->y + (t->n - 30) * 0.1 * I;
    REALS(PARTS(z / w), PARTS(1 / z), PARTS(z / t->y), PARTS(z * 1e300 / (w * 1e305)),
          PARTS(z * 1e-310 / (w * 1e-300)));
}

IDIOM(complex_floats) {
    const float complex z = (float)t->x + (float)t->y * I, w = (float)t->y + (float)t->n * I;
    REALS(PARTS(z * w), PARTS(z / w), PARTS(z - w));
}

IDIOM(complex_infinities) {
    const double complex z = t->x + t->y * I, zero = z - z;
    const double complex endless = __builtin_complex(t->x * INFINITY, t->y * NAN);
    REALS(PARTS(endless * z), PARTS(z / zero), PARTS(z / endless), PARTS(endless / z));
}

/* NOLINTEND(bugprone-*, misc-redundant-expression, clang-analyzer-deadcode.*) */

/* ---- For programs.c ---- */

const short primes_elsewhere[6] = {2, 3, 5, 7, 11, 13};
extern int inline_square(int n);

static const double weight = 0.25;
static double mix(double x) {
    return x * weight;
}

double mix_elsewhere(double x) {
    return mix(x) + 1;
}
