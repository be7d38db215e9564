"""C in the KERNELS that nvcc would give another meaning, or another layout."""

import os
import re
import subprocess
import unittest

from scratch import CC, INCLUDE, NVCC, ROOT, UM, UMGEN, Result, Scratch

HEADER = "#pragma once\n" + UM + """
typedef struct S { int n; long big; float f; double d; double _Complex z, *zs UM_LEN(n); } S;
UM_KERNEL void k(size_t i, S *s);
"""
OPENING = '#include "x.um.h"\n#include <complex.h>\n#include <math.h>\n#include <stdlib.h>\n'
CELLS = "#pragma once\n" + UM + """
typedef struct Law Law;
struct Law { int id; const char *name UM_HOST; long weights[3]; const Law *next UM_HOST; };
typedef struct Cell {
    int n, (*f)(int), (*more[2])(int);
    void (*hook)(struct Cell *, const Law *);
    uintptr_t bits;
    const char *name UM_HOST;
    const Law *law UM_HOST UM_DEFAULT(NULL);
    Law own;
} Cell;
extern UM_CONSTANT const Law PLASTIC;
UM_FUNCTION const char *name_of(Law law);
UM_FUNCTION int twice(int x);
typedef struct Titled { const char *title; int (*f)(int) UM_DEFAULT(twice); } Titled;
UM_FIELD(Titled, title, UM_HOST UM_DEFAULT("untitled"));
typedef struct Owner { Titled *part UM_ONE UM_ALLOC; } Owner;
typedef struct Hooked { const char *name UM_HOST; } Hooked;
UM_FUNCTION int begin(Hooked *hooked);
UM_TYPE(Hooked, UM_INIT(begin));
UM_KERNEL void k(size_t i, Cell *c, Law given);
"""
LAWS = """#include <string.h>
#ifdef __CUDACC__ /* which has none of these itself */
__device__ void *memmove(void *, const void *, size_t);
__device__ char *strchr(const char *, int);
__device__ size_t strlen(const char *);
#endif
UM_CONSTANT const Law ELASTIC = {0, "elastic"};
UM_CONSTANT static const Law LAWS[] = {{0, "first", {1}, &LAWS[1]}, {1, "second", {2}, LAWS}};
"""
BRANCHES = """#ifdef __cplusplus
#include <cuda/std/complex>
typedef cuda::std::complex<double> number;
typedef bool flag;
#define COMPLEX number
#define RESTRICT __restrict__
#define INLINE __forceinline__
#define YES true
#define IS_C 0
#define IN_C(x)
#define ATOMIC
#define PRODUCT(a, b) multiply(a, b)
#define CAST(T, x) static_cast<T>(x)
#else
typedef double _Complex number;
typedef int flag;
#define COMPLEX double _Complex
#define RESTRICT restrict
#define INLINE __attribute__((always_inline)) inline
#define YES 1
#define IS_C 1
#define IN_C(x) x
#define ATOMIC _Pragma("omp atomic")
#define PRODUCT(a, b) ((a) * (b))
#define CAST(T, x) ((T)(x))
#endif
typedef struct Mixed { number either; double _Complex plain; } Mixed;
"""
CHOICES = """#if __STDC_VERSION__ >= 201112L
#define STEPS 8
#define SAME 2
#define HALF(x, by) ((x) >> (by))
typedef double real;
#else
#define STEPS 4
#define SAME (1 + 1)
#define HALF(x, by) ((x) / 2)
typedef float real;
#endif
enum { FIRST, LAST = STEPS, BEYOND };
"""


class Traps(Scratch):
    def setUp(self) -> None:
        super().setUp()
        self.write("x.h", HEADER)

    def test_complex_arithmetic_and_openmp_are_errors_for_a_gpu(self) -> None:
        self.write("k.c", OPENING + """UM_FUNCTION void end(int *n) { *n = 0; }
UM_FUNCTION void scale(S *s) { s->z *= 2; } //! complex
UM_KERNEL void k(size_t i, S *s) {
    scale(s);
    double _Complex zero = 0, known[2] = {1, -0.5}, unknown = s->d; //! complex
#pragma omp simd
    for (int n = 0; n < 2; n++) {
#pragma omp atomic //! nvcc ignores OpenMP's pragmas
        s->n++;
    }
    __attribute__((cleanup(end))) int n = 1; //! nvcc never calls a cleanup function
    s->zs[i] *= s->z; //! complex numbers, and the kernel with it; list this file under SOURCES
    s->z = s->zs[0] + 1; //! complex
    s->z = -s->z; //! complex
    s->n = s->z == s->zs[1]; //! complex
    s->d = cabs(s->z); //! complex
    s->z = -s->d * s->zs[0]; //! complex
    s->z = s->d; //! complex
    *(float _Complex *)s->zs = s->z; //! complex
    s->zs[i] = *s->zs;
    __real__ s->z = __imag__ s->zs[i];
    s->n = sizeof(s->z * s->z);
#pragma omp atomic //! nvcc ignores OpenMP's pragmas
    s->n++;
#ifdef __CUDA_ARCH__
    atomicAdd(&s->n, 1);
#else
#pragma omp atomic
    s->n++;
    s->z *= 2;
#endif
}
""")
        self.assert_said("k.c", "error", self.refuse("x.h", "-k", "k.c", "--cuda"))
        result = self.execute(UMGEN, INCLUDE, "x.h", "-k", "k.c")
        self.assertEqual(result.returncode, 0)
        self.assert_said("k.c", "warning", result.stderr)

    def assert_warned(self, text: str, *arguments: str) -> str:
        self.write("k.c", OPENING + text)
        result = self.execute(UMGEN, INCLUDE, "x.h", "-k", "k.c", "--cuda", *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assert_said("k.c", "warning", result.stderr)
        return result.stderr

    def test_what_the_gpu_may_never_run_only_draws_a_warning(self) -> None:
        self.assert_warned("""UM_FUNCTION void on_host(S *s) { s->z *= 2; } //! complex
UM_KERNEL void k(size_t i, S *s) {}
""")
        for opening in "#ifdef __cplusplus\n#else", "#ifndef __cplusplus":
            self.assert_warned(f"""UM_KERNEL void k(size_t i, S *s) {{
{opening}
    s->z *= 2; //! complex
#endif
}}
""")

    def test_an_unrelated_branch_for_c_leaves_them_errors(self) -> None:
        self.write("for_c.h", "double half(double x);\n#define REAL double\n")
        self.write("k.c", OPENING + BRANCHES + """#ifndef __cplusplus
#include "for_c.h"
#endif
static INLINE UM_FUNCTION void scale(double complex *RESTRICT z, flag by) { *z *= by; } //! complex
static UM_FUNCTION double complex widen(double d) { return d; } //! complex
static UM_FUNCTION void by_table(S *s) { s->z += 1; } //! complex
UM_CONSTANT static void (*const TABLE[])(S *) = {by_table};
UM_KERNEL void k(size_t i, S *s) {
    Mixed *mixed = (Mixed *)s;
#ifdef __cplusplus
    s->n = int(s->d);
#else
    s->n = (int)s->d;
#endif
    scale(&s->z, CAST(int, YES));
    TABLE[0](s);
    s->z = widen(s->d);
    REAL *real = &s->d;
    mixed->plain *= YES * half(*real); //! complex
    if (s->n == YES) s->d = cabs(s->z); //! complex
    const double complex copy = mixed->plain, twice = 2 * copy; //! complex
    struct { union { int n; } a, b; double complex z; } listed = {1, 2, s->d}; //! complex
#pragma omp atomic //! OpenMP
    s->n++;
    s->n = CAST(int, s->d);
}
""")
        self.assert_said("k.c", "error", self.refuse("x.h", "-k", "k.c", "--cuda"))

    def test_a_branch_for_c_that_bears_on_them_makes_them_warnings(self) -> None:
        self.write("for_c.h", "typedef float _Complex included;\n")
        self.assert_warned(BRANCHES + """#if !IS_C
#define cimag(z) __imag__(z)
__device__ double creal(double _Complex z);
#else
#include "for_c.h"
#define ENDS __attribute__((cleanup(end)))
#undef conj
UM_FUNCTION void only_in_c(S *s) { s->z *= 2; } //! complex
#endif
#define TWICE(z) PRODUCT(z, 2)
typedef number alias;
static UM_FUNCTION void deeper(S *s) { s->z *= 2; } //! complex
static UM_FUNCTION void called_in_c(S *s) { deeper(s); }
static UM_FUNCTION void picked_in_c(S *s) { s->z *= 2; } //! complex
static UM_FUNCTION number widen(double d) { return d; } //! complex
static UM_FUNCTION void take(number z) {}
static UM_FUNCTION void end(int *n) {}
UM_KERNEL void k(size_t i, S *s) {
    Mixed *mixed = (Mixed *)s, made[1] = {s->d}; //! complex
    mixed->either *= 2; //! complex
    alias a = s->d; //! complex
    __auto_type b = a;
    b = -b; //! complex
    COMPLEX c = {0};
    c += 1; //! complex
    *(included *)s *= 2; //! complex
    widen(1);
    take(s->d); //! complex
    s->z = TWICE(s->z); //! complex
    IN_C(s->z *= 2); //! complex
    IN_C(called_in_c(s));
    if (IS_C) s->z *= 2; //! complex
    s->d = creal(s->z); //! complex
    s->d = cimag(s->z); //! complex
    s->z = conj(s->z); //! complex
    ENDS int scoped = 1; //! cleanup
    ATOMIC //! OpenMP
    s->n++;
#pragma omp atomic //! OpenMP
    IN_C(s->n++);
    void (*f)(S *) = NULL;
#if __STDC_VERSION__
    only_in_c(s); //! other code
    f = picked_in_c;
    __attribute__((cleanup(end))) int n = 1; //! cleanup
#pragma omp atomic //! OpenMP
    s->n++;
#endif
    if (f) f(s);
#ifdef __cplusplus
    return;
#endif
    s->z *= 2; //! complex
}
""")

    def test_a_header_for_cxx_alone_may_replace_the_library(self) -> None:
        self.assert_warned("""#ifdef __cplusplus
#include "own_cabs.h"
#endif
UM_KERNEL void k(size_t i, S *s) { s->d = cabs(s->z); } //! complex
""")

    def test_a_branch_that_nvcc_may_choose_otherwise_makes_them_warnings(self) -> None:
        self.assert_warned("""static UM_FUNCTION void tally(S *s) {
#ifdef __CUDA_ARCH__
    atomicAdd(&s->n, 1);
    return;
#endif
#pragma omp atomic //! OpenMP
    s->n++;
}
UM_KERNEL void k(size_t i, S *s) {
    tally(s);
#ifdef _OPENMP
#pragma omp atomic //! OpenMP
    s->n++;
#else
    um_atomic_add(&s->n, 1);
#endif
#if __CUDA_ARCH__ < 800
    s->z *= 2; //! complex
#endif
#ifndef CUDART_VERSION
    s->z *= 2; //! complex
#endif
#if __GNUC__ > 4
#pragma omp atomic //! OpenMP
#endif
    s->n++;
#ifdef __cplusplus
#pragma omp atomic //! OpenMP
    s->n++;
#ifndef __CUDA_ARCH__
#pragma omp atomic
    s->n++;
#endif
#endif
}
""")

    def test_a_branch_with_nothing_in_their_place_leaves_them_errors(self) -> None:
        self.write("k.c", OPENING + """#ifdef _OPENMP
#define ATOMIC _Pragma("omp atomic")
#else
#define ATOMIC
#endif
#ifdef __CUDACC__
static __host__ __device__ int both(S *s) { s->z *= 2; return 0; } //! complex
static __device__ __forceinline__ void on_gpu(S *s) {
#pragma omp atomic //! OpenMP
    s->d += sqrt(s->f);
}
#endif
UM_KERNEL void k(size_t i, S *s) {
#if __CUDA_ARCH__ >= 600
    both(s);
    on_gpu(s);
#endif
#ifdef _OPENMP
#pragma omp atomic //! OpenMP
#endif
    s->n++;
    ATOMIC //! OpenMP
    s->n++;
}
""")
        said = self.refuse("x.h", "-k", "k.c", "--cuda")
        self.assert_said("k.c", "error", said)
        self.assertNotIn("warning", said)

    def test_a_cu_file_reaches_the_functions_that_its_kernels_call(self) -> None:
        scale = "UM_FUNCTION void scale(S *s) { s->z *= 2; } //! complex\n"
        self.write("k.c", OPENING + scale)
        self.write("y.h", HEADER + "static inline " + scale)
        self.write("own.cuh", "#define STEP step(s)\n__device__ void step(S *s) { scale(s); }\n")
        for text, severity in (("UM_GLOBAL void g(S *s) { STEP; }", "error"),
                               ("UM_GLOBAL void g(S *s) { um_call(f); /* scale(s) */ }", "warning"),
                               ("void on_host(S *s) { scale(s); }", "warning")):
            self.write("own.cu", '#include "own.cuh"\n' + text)
            for name, inputs in ("k.c", ("x.h", "-k", "k.c")), ("y.h", ("y.h",)):
                result = self.execute(UMGEN, INCLUDE, *inputs, "-k", "own.cu", "--cuda",
                                      "--depfile", "x.d")
                self.assert_said(name, severity, result.stderr)
        self.assertIn("own.cuh", self.read("x.d"))

    def test_a_kernel_that_a_header_defines_is_checked(self) -> None:
        self.assert_errors("""static inline UM_KERNEL void k(size_t i, double _Complex *z) {
    z[i] *= 2; //! complex
}
""", "--cuda")

    def test_a_headers_function_that_only_sources_call_is_not_checked(self) -> None:
        self.write("x.h", HEADER + """static inline UM_FUNCTION void scale(S *s) { s->z *= 2; }
static inline UM_FUNCTION void shift(S *s) { s->z += 2; } //! complex
""")
        self.write("k.c", OPENING + "void k(size_t i, S *s) { scale(s); }\n")
        self.write("own.cu", "UM_GLOBAL void g(S *s) { shift(s); }\n")
        result = self.execute(UMGEN, INCLUDE, "x.h", "-s", "k.c", "-k", "own.cu")
        self.assert_said("x.h", "warning", result.stderr)

    def test_openmp_in_what_a_cu_kernel_calls_is_an_error(self) -> None:
        self.write("own.cu", """#include <vector>
#define BOTH __host__ ON_GPU
#define ON_GPU __device__
#define ATOMIC _Pragma("omp atomic") //! OpenMP
#define PARALLEL _Pragma("omp parallel for")
__device__ int counter, table[] = {1, 2};
__device__ void declared(S *s);
template <class T> BOTH __attribute__((noinline)) auto add(T *p) -> decltype(*p) {
#pragma omp atomic //! nvcc ignores OpenMP's pragmas in a kernel
    return ++*p;
}
struct Tally {
    int n;
    __device__ Tally(S *s) : n{0} {
#pragma omp critical //! OpenMP
        s->n++;
    }
};
UM_GLOBAL void __launch_bounds__(32) g(S *s) {
    add<int>(&s->n);
    Tally(s).n;
    ATOMIC s->n++;
#if __CUDACC_VER_MAJOR__ > 12
    if (s->n) {
#else
    if (s->d) {
#endif
#pragma unroll
#pragma omp simd
        for (int omp = 0; omp < 2; omp++) printf("omp atomic");
    }
#if !defined(__CUDA_ARCH__)
#pragma omp atomic
#elif 0
#pragma omp atomic
#endif
    s->n++;
}
__host__ void add(std::vector<S> &all) {
#pragma omp parallel for
    for (S &s : all) s.n++;
}
void on_host(S *s) {
    each([=] __device__ (int i) {
#pragma omp atomic //! OpenMP
        s->n++;
    }, 2);
    PARALLEL
    for (int k = 0; k < 2; k++) s[k].n++;
}
""")
        said = self.refuse("x.h", "-k", "own.cu", "--cuda")
        self.assert_said("own.cu", "error", said)
        self.assertNotIn("warning", said)
        result = self.execute(UMGEN, INCLUDE, "x.h", "-k", "own.cu")
        self.assert_said("own.cu", "warning", result.stderr)

    def test_openmp_that_a_cu_kernel_may_never_meet_is_a_warning(self) -> None:
        self.write("own.cu", """#define PRAGMA(...) _Pragma(#__VA_ARGS__)
UM_FUNCTION void sum(S *s) {
#pragma omp parallel for //! OpenMP
    for (int k = 0; k < 2; k++) s[k].n++;
}
__global__ void g(S *s) {
    int sum = 0;
    PRAGMA(omp atomic) //! OpenMP
    s->n++;
#ifndef __cplusplus
#pragma omp atomic //! OpenMP
    s->n++;
#endif
#ifdef __CUDA_ARCH__
    return;
#endif
#pragma omp atomic //! OpenMP
    s->n++;
}
""")
        result = self.execute(UMGEN, INCLUDE, "x.h", "-k", "own.cu", "--cuda")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assert_said("own.cu", "warning", result.stderr)

    def test_complex_operands_in_a_cu_kernel_are_errors(self) -> None:
        self.write("x.h", HEADER + "typedef float _Complex wave;\n"
                   "struct Field { S *cells UM_ONE; wave corners[2]; };\n")
        self.write("own.cu", """#include <cuda/std/complex>
using number = cuda::std::complex<double>;
__device__ wave twice(wave w) { return 2 * w; } //! complex
__global__ void g(S *__restrict__ s, const struct Field &field, _Complex double *z) {
    s->z = s->z * s->zs[threadIdx.z * 2]; //! nvcc drops arithmetic on C's complex numbers
    if (s->n) s[1].zs[s->n] += 1; //! complex
    wave pair[2] = {twice(field.corners[0])};
    pair[1] = -pair[0]; //! complex
    s->n = field.cells->z == field.corners[1]; //! complex
    *z /= 2; //! complex
    {
        float3 *s = 0;
        double z = s->z * 2;
        z *= z;
    }
    s->z -= *z; //! complex
    s->z = *(s->zs + 1);
    z[0] = *z;
    s->d = __real__ s->z * __imag__ *z + sizeof(s->z * s->z) + (&s->z + 1 - z) * s->d;
    (number &)s->z *= ((number *)s->zs)[0] * sizeof(S);
    *(wave *)z = pair[0];
}
void on_host(S *s) { s->z *= 2; }
""")
        said = self.refuse("x.h", "-k", "own.cu", "--cuda")
        self.assert_said("own.cu", "error", said)
        self.assertNotIn("warning", said)

    def test_what_is_complex_only_in_c_is_no_operand_in_a_cu_kernel(self) -> None:
        self.write("x.h", HEADER + BRANCHES)
        self.write("own.cu", """__global__ void g(Mixed *m, number *n) {
    m->either *= *n * 2;
    NV_IF_TARGET(NV_IS_HOST, (m->plain *= (2);)) //! complex
    if constexpr (IS_C) m->plain *= 2; //! complex
}
""")
        result = self.execute(UMGEN, INCLUDE, "x.h", "-k", "own.cu", "--cuda")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assert_said("own.cu", "warning", result.stderr)

    def test_a_long_macro_and_many_functions_behind_a_pointer_take_little_memory(self) -> None:
        functions = "".join(f"""UM_FUNCTION int *f{k}(int *p, void *all) {{
    const F f = *(F *)all;
    p[{k}]++;
    return um_call(f, um_call(f, p + {k}, all), all);
}}
""" for k in range(60))
        self.write("k.c", OPENING + f"""#define TABLE {"1, " * 20000}
UM_CONSTANT const int table[] = {{TABLE}};
typedef int *(*F)(int *, void *);
UM_FUNCTION int *same(int *p, void *all) {{ return p; }}
{functions}
UM_KERNEL void k(size_t i, S *s) {{ s->n = *f0(&s->n, s) - *f1(&s->n, s); }} //! leaves open
""")
        unwatched = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"}
        with subprocess.Popen([UMGEN, INCLUDE, "x.h", "-k", "k.c"], cwd=self.folder, text=True,
                              stderr=subprocess.PIPE, env=unwatched) as umgen:
            assert umgen.stderr
            self.assert_said("k.c", "warning", umgen.stderr.read())
            self.assertLess(os.wait4(umgen.pid, 0)[2].ru_maxrss, 700_000)  # KiB

    def test_a_static_may_be_compared_unless_the_host_can_come_by_its_address(self) -> None:
        self.write("x.h", CELLS)
        names = "KEPT", "SET", "GOT", "LINKED", "PASSED"
        self.assert_warned("".join(f"UM_CONSTANT static const Law {n} = {{1}};\n" for n in names)
                           + """UM_CONSTANT const Law PLASTIC = {.next = &LINKED};
UM_CONSTANT const long WEIGHTS[3] = {1, 2, 3};
UM_FUNCTION const Law *get(void) { return &GOT; }
#ifndef __CUDACC__
void enrol(const Law *law);
void set(Cell *c) { c->law = &SET, enrol(&PASSED); }
#endif
#define IS_DEFAULT(name) (c->law ? c->law : &name) == &name
UM_KERNEL void k(size_t i, Cell *c, Law given) {
    c->n = c->law == &KEPT;
    const long *weights = i ? WEIGHTS : c->own.weights;
    for (const long *at = weights; at != weights + 3;) c->n += *at++;
    c->n = weights == WEIGHTS; //! the constant WEIGHTS
""" + "".join(f"    c->n = IS_DEFAULT({n}); //! the constant {n}\n" for n in names[1:]) + "}\n")

    def test_a_copy_of_deeply_nested_structs_is_followed_as_a_whole(self) -> None:
        self.assert_warned("typedef struct { const char *a, *b; } T0;\n" + "".join(
            f"typedef struct {{ T{n} a, b; }} T{n + 1};\n" for n in range(24)) + """
UM_KERNEL void k(size_t i, S *s) {
    T24 own;
    *(const char **)&own = "text";
    *(T24 *)s = own; //! a string literal
}
""")

    def test_an_address_of_the_gpus_own_must_not_meet_shared_memory(self) -> None:
        self.write("x.h", CELLS)
        self.write("other.c", """#include "x.um.h"
UM_CONSTANT const Law PLASTIC = {1, "plastic"};
UM_FUNCTION const char *name_of(Law law) { return law.name; }
UM_FUNCTION int twice(int x) { return 2 * x; }
""")
        said = self.assert_warned(LAWS + """#define IS(a, b) ((a) == (b))
#define SET(a, b) (*(a) = (b))
struct view { const char *text; size_t n; };
static UM_FUNCTION int same(const void *a, const void *b) { return a == b; } //! k -> is_x -> same)
static UM_FUNCTION int is_x(const void *p) { return same(p, &ELASTIC); }
static UM_FUNCTION void fail(Cell all[], const char *why) { all->name = why; } //! a string literal
static UM_FUNCTION struct view view_of(const char *text) { return (struct view){text, 1}; }
static UM_FUNCTION void copy(void *to, const void *from, size_t n) {
    while (n--) ((char *)to)[n] = ((const char *)from)[n]; //! a string literal
}
static UM_FUNCTION void move(void *to, const void *from) { memmove(to, from, 8); } //! stores
static UM_FUNCTION const Law *last(const Law *at, int n) { return n ? last(at->next, n - 1) : at; }
UM_FUNCTION void by_pointer(Cell *c, const Law *law) { c->law = law; } //! the constant PLASTIC
UM_FUNCTION int begin(Hooked *hooked) { return !(hooked->name = "new"); } //! k -> begin)
UM_KERNEL void k(size_t i, Cell *c, Law given) {
    c->n = c->law == &ELASTIC; //! with what may be the address of the constant ELASTIC, which for
    c->n = &PLASTIC != c[i].law; //! list this file under SOURCES
    c->n = IS(given.next, LAWS + 1); //! the constant LAWS
    c->n = c->law - LAWS; //! compares
    c->n = (uintptr_t)c->law - (uintptr_t)LAWS; //! compares
    c->n = c->bits == (uintptr_t)&ELASTIC; //! compares
    c->n = c->name == LAWS[i].next->name; //! a string literal
    c->n = &twice == c->more[1]; //! the function twice
    c->n = same(LAWS, &ELASTIC) + is_x(c->law);
    c->name = "diverged"; //! stores, where the host may read it,
    c->name = __func__; //! a string literal
    c->f = i ? twice : NULL; //! the function twice
    c->law = c->law ?: last(LAWS, 1); //! the constant LAWS
    c->law = ({ const Law *const law = (i++, &ELASTIC); law; }); //! the constant ELASTIC
    c->name = view_of("text").text; //! a string literal
    c->name = name_of(PLASTIC); //! a string literal
    c->name = strchr(LAWS[i].name, 'a'); //! a string literal
    c->bits ^= (uintptr_t)LAWS[i].name % 61; //! a string literal
    c->n = c[(uintptr_t)LAWS >> 40].n; //! makes a number of
    c->own = LAWS[i]; //! stores
    c->law = (const Law *)malloc(sizeof(Law)); //! a block of the GPU's malloc
    SET(&c->law, &ELASTIC); //! stores
    memcpy((void *)&c->own, &ELASTIC, sizeof ELASTIC); //! a string literal
    fail(c, "diverged");
    copy(&c->own, &ELASTIC, sizeof ELASTIC);
    move(&c->own, &ELASTIC);
    const Law *stack[4] = {c->law}, **top = stack + i, ***handle = &top;
    *top++ = &ELASTIC;
    c->law = (*handle)[-1]; //! the constant ELASTIC
    struct { int : 2; char word[4]; union { const Law *law; long bits; }; struct view v[2]; } flat =
        {"abc", &ELASTIC, c->name, 1, "second"}, named = {.v = {[1] = {.text = "one"}}};
    c->bits = flat.bits; //! the constant ELASTIC
    c->name = flat.v[1].text; //! a string literal
    c->name = named.v[1].text; //! a string literal
    static const Law *const unnamed = &(const Law){2};
    c->law = unnamed; //! a compound literal
    Law *block = (Law *)malloc(1 << 20);
    while (i--) block = (Law *)block->weights, block->name = "far";
    c->name = block->name; //! a string literal
    static int count;
    c->n = count++; //! may store to the variable count, of which the host and the GPU each have
    c->n = c->f(1); //! write um_call
    um_call(c->hook, c, &PLASTIC);
    Titled titled;
    um_construct(&titled);
    c->n = titled.f == twice; //! the function twice
    c->name = titled.title; //! what title has for a default
    um_delete(um_new(Owner)); //! what title has for a default
    um_delete(um_new(Hooked));
#ifdef __CUDA_ARCH__
    atomicExch(&c->bits, (uintptr_t)LAWS); //! the constant LAWS
    c[threadIdx.x].n = c->law == LAWS; //! the constant LAWS
#endif
}
""", "-k", "other.c")
        self.assertRegex(said, r"k\.c:\d+:\d+: note: is_x is reached from here")

    def test_an_address_is_followed_through_a_number_of_any_type(self) -> None:
        self.assert_warned("""#include <string.h>
union pun { const char *text; double d; double _Complex z; struct { unsigned low, high; } half; };
static UM_FUNCTION double boxed(const char *text) { union pun u = {text}; return u.d; }
UM_KERNEL void k(size_t i, S *s) {
    const char *text = "text";
    union pun u = {text}, back;
    double copied, cast = (double)(uintptr_t)text;
    memcpy(&copied, &text, sizeof copied);
    s->d = boxed(text); //! a string literal
    s->d = copied; //! a string literal
    s->d = *(double *)&text; //! a string literal
    s->big = (long)cast; //! a string literal
    s->z = u.z; //! a string literal
    s->n = u.half.high; //! a string literal
    back.d = copied;
    s->n = back.text == (const char *)s->zs; //! compares
#ifdef __CUDA_ARCH__
    s->d = __longlong_as_double((long)text); //! a string literal
#endif
    struct { int n; const char *name; float f; double d; } law = {1, text, 2, 3}, same = law;
    s->d = same.d * same.f + same.n + *same.name + (s->d < same.d);
}
""")

    def test_an_address_is_followed_through_any_library_function(self) -> None:
        self.write("system/box.h", """UM_FUNCTION const char *skip(const char *p);
UM_FUNCTION struct halves { int high, low; } split(long bits);
static inline UM_FUNCTION long box(const char *p) { return (long)p; }
""")
        self.assert_warned("""#include <box.h>
UM_CONSTANT static const struct { const char *name; double weight; } LAWS[] = {{"first", 1}};
UM_FUNCTION double in_cu_file(S *s, const char *why, const void *law, double x);
UM_KERNEL void k(size_t i, S *s) {
    const union { const char *text; double d; long bits; } u = {"text"};
    double whole, plain;
    int power;
    s->d = fabs(u.d); //! a string literal
    s->d = ldexp(frexp(u.d, &power), 3); //! a string literal
    s->n = power; //! a string literal
    s->d = fma(1, s->d, copysign(u.d, 1)); //! a string literal
    s->big = llround(__builtin_fmax(0, (double)u.bits)); //! a string literal
    s->big = split(u.bits).low; //! a string literal
    __builtin_memcpy(&s->d, &u.d, sizeof u.d); //! a string literal
    modf(u.d, &s->d); //! a string literal
    modf(u.d, &whole);
    s->d = whole; //! a string literal
    s->big = box(u.text); //! a string literal
    s->big = (long)skip(u.text); //! a string literal
#ifdef __CUDA_ARCH__
    s->big = __shfl_sync(~0U, u.bits, 0); //! a string literal
    s->big = __ldg((const long *)&LAWS[i].name); //! a string literal
    __stcg(&s->big, u.bits); //! a string literal
    s->d = __ldg(&LAWS[i].weight);
#endif
    s->d = fabs(LAWS[i].weight) + modf(*u.text, &plain) + split(s->big).low + *skip(u.text);
    s->d = plain + in_cu_file(s, u.text, LAWS, LAWS[i].weight);
    printf("%s %ld", (char *)s->zs, u.bits);
}
""", "-isystem", "system")

    def test_a_double_beside_an_address_is_not_taken_for_it(self) -> None:
        self.assert_warned("""#include <string.h>
typedef struct Metal { const char *name; double density; } Metal;
UM_CONSTANT static const Metal IRON = {"iron", 7.9};
static UM_FUNCTION void copy(void *to, const void *from, size_t size) { memcpy(to, from, size); }
UM_KERNEL void k(size_t i, S *s) {
    Metal own;
    double punned;
    copy(&own, &IRON, sizeof own);
    copy(&punned, &IRON, sizeof punned);
    s->d = own.density + *(const double *)((const char *)&IRON + offsetof(Metal, density));
    s->d = punned; //! string literal
}
""")

    def test_addresses_that_stay_in_the_kernel_draw_no_warning(self) -> None:
        self.write("x.h", CELLS)
        text = LAWS + """#include <assert.h>
#define REQUIRE(p) assert(p && "is set")
#define OR(a, b) ((a) ? (a) : (b))
struct parser { const char *at; char word[8]; const Law *law, *given; long n; };
static UM_FUNCTION long sum(const long *at, const long *end) {
    return at < end ? *at + sum(at + 1, end) : 0;
}
static UM_FUNCTION void set(const Law **to, const Law *law) { *to = law; }
static UM_FUNCTION int weigh(Law law) { law.name = "own"; return law.weights[law.id] * *law.name; }
UM_FUNCTION int twice(int x) { return 2 * x; }
UM_FUNCTION void for_the_host(Cell *c) { c->f = twice; } //! (reached by for_the_host)
UM_KERNEL void k(size_t i, Cell *c, Law given) {
    const Law *own, *law = OR(c->law, LAWS);
    const long *weights = i ? ELASTIC.weights : c->own.weights;
    set(&own, LAWS + i);
    set(&c->law, c->law + 1);
    REQUIRE(c->name);
    printf("%s %p\\n", own->name, (const void *)own);
    c->n = (own == &ELASTIC) + (own - LAWS) + (law == LAWS) + (own != NULL) + (c->law && own);
    c->bits = sum(weights, weights + c->n) + LAWS[c->bits].weights[i] + "abc"[i] + sizeof LAWS;
    c->n = weigh(c->own) + weigh(*own) + strlen(own->name) + (_Bool)own + (uintptr_t)own % 8;
    c->n = ((uintptr_t)own % 64 == 0) + !own;
    struct parser p = {"text", "word", .law = own, c->law, 1}, copy = p;
    for (char *to = p.word; *p.at;) *to++ = *p.at++;
    c->law = copy.given;
    c->bits = copy.n + p.word[i];
    c->own = given;
    memcpy(c->own.weights, own->weights, sizeof own->weights);
    memcpy(&c->bits, p.word, 8);
    int (*f)(int) = twice;
    c->n = f(1) + (f == twice) + um_call(twice, 1) + um_call(c->f, 1);
    c->f = c->more[0];
    um_atomic_add(&c->n, own->id);
    um_delete(um_new(Cell, .n = own->id));
#ifndef __CUDA_ARCH__
    c->law = &ELASTIC;
#endif
}
"""
        self.assert_warned(text.replace("//!", "//"))
        self.write("own.cu", "")
        self.assert_warned(text, "-k", "own.cu")

    def test_addresses_are_followed_where_the_calls_are_too_many_to_tell_apart(self) -> None:
        self.write("x.h", CELLS)
        self.assert_warned(
            "UM_FUNCTION void f0(Cell *c, const char *p) { c->name = p; } //! a string literal\n"
            + "".join(f"UM_FUNCTION void f{n + 1}(Cell *c, const char *p) "
                      f"{{ f{n}(c, c->name); f{n}(c, p); }}\n" for n in range(40))
            + 'UM_KERNEL void k(size_t i, Cell *c, Law given) { f40(c, "deep"); }\n')

    def test_what_cxx_types_or_orders_otherwise_draws_a_warning(self) -> None:
        self.assert_warned("""#ifdef __CUDACC__
#include <cuda/std/atomic>
#endif
#include <stdio.h>
enum side { LEFT, MIDDLE, RIGHT };
struct empty {};
struct __attribute__((scalar_storage_order("big-endian"))) packet { int n; };
struct key { unsigned long id : 40; };
static UM_FUNCTION void step(int *seed) { *seed *= 3; }
static UM_FUNCTION int draw(int *seed) { step(seed); return *seed; }
static UM_FUNCTION int peek(int *seed) { int n[1]; struct key own; return own.id = n[0] = *seed; }
static UM_FUNCTION int turn(int seed[1]) { return seed[0]++; }
static UM_FUNCTION int twice(int seed[1]) { return hypot(turn(seed), turn(seed)); } //! leaves open
static UM_FUNCTION int next(S *s) { return s->n++; }
UM_KERNEL void k(size_t i, S *s) {
    const enum side side = (enum side)s->n;
    s->d = side - 1; //! this enum is unsigned in C, and an int for nvcc
    s->n = (side - MIDDLE) * 3 / 2; //! this enum
    s->n = side > -1; //! this enum
    s->big = -side; //! this enum
    s->d = (int)side - 1;
    s->d = (side + 1) / 2 + (side - 1U < 2) + (side < RIGHT) + (side - 1 == 0);
    s->n = side - 1;
    s->n = (side + 3 - 1) % 3 + (RIGHT - side) / 2;
    s->n = (MIDDLE - side) / 2; //! this enum
    s->n = sizeof('a'); //! an int in C, and narrower for nvcc
    s->n = sizeof(i ? (char)1 : (char)2); //! an int in C
    __auto_type count = !i; //! an int in C
    s->n = sizeof(struct empty); //! an empty struct
    s->n = sizeof(char) + sizeof *s + sizeof(i ? 1 : 2) + sizeof(-s->n);
    s->d = floor(s->f) / 3 + 1; //! nvcc does this arithmetic in float
    s->d = -floor(s->f) / 3; //! nvcc does this arithmetic in float
    s->d = (i ? fabs(s->f) : s->f) / 3; //! nvcc does this arithmetic in float
#define THIRD(x) ((x) / 3)
    s->d = THIRD(floor(s->f)); //! nvcc does this arithmetic in float
    s->f = floor(s->f) / 3;
    s->d = floor(s->f) / 3.0 + (fabs(s->f) * 2 < 1);
    s->n = printf("x"); //! printf does not tell
    (void)printf("x");
    s->d = hypot(draw(&s->n), draw(&s->n)); //! in an order that C leaves open
    s->d = hypot(peek(&s->n), peek(&s->n));
    s->d = hypot(draw(i + &s->n), draw(i + &s->n)); //! in an order that C leaves open
    s->d = hypot(draw(&s->n), peek(&s->n)); //! in an order that C leaves open
    s->d = hypot(next(s), draw(&s->n)); //! in an order that C leaves open
    s[peek(&s->n)].d = draw(&s->n); //! draw may change what another operand uses
    s[draw(&s->n)].d = draw(&s->n); //! another operand
    s->n = ((struct packet *)s)->n; //! the GPU has no scalar_storage_order
    s->big = ((struct key *)s)->id << 30; //! for GCC this bit-field has a type of 40 bits
}
""", "--cc", "gcc")

    def test_a_negative_number_beside_an_enum_draws_a_warning(self) -> None:
        self.assert_warned("""enum side { LEFT, MIDDLE, RIGHT };
enum wide { TOP = 0x80000000 };
enum sign { MINUS = -1 };
#define HALF(x) (x - ONE) / 2
#define LESS(a, b) ((a) < (b))
#define ONE 1
UM_CONSTANT const int LOW = -1, HIGH = 1;
UM_KERNEL void k(size_t i, S *s) {
    const enum side side = (enum side)s->n;
    struct { unsigned bits : 3; unsigned char byte; } own = {1, 2};
    int n = s->n, m = 0, lent = 0, *p = &lent, count = 0, copy;
    m--, count += 2, copy = count + 1;
    s->n = n < side; //! this enum
    s->n = side >= s->n; //! this enum
    s->n = m / side; //! this enum
    s->n = (lent + side) % 3; //! this enum
    s->n = (side | *p) >> 1U; //! this enum
    s->big = n * side; //! this enum
    s->d = i ? side : n; //! this enum
    s->big = ~side; //! this enum
    s->big = side / 2 - own.bits; //! this enum
    s->n = LOW < side; //! this enum
    n %= side; //! this enum
    int part = 0;
    __real__ part = -1, s->n = part < side; //! this enum
    s->n = HALF(side); //! this enum
    s->n = LESS(n, side); //! this enum
    for (int a = -1; a < side; a++) s->n++; //! this enum
    for (int a = 2; a >= 0; a--) a -= 2, s->n += a < side; //! this enum
    for (int a = 0; a < side; a++)
        for (int b = a + 1; b <= side; b += 2) s->big += a * 3 + b % side;
    for (int a = n; a >= 0; --a) s->n += LESS(a, side);
    s->n = (n == side) + (n >> side) + (side >> n) + (n < (int)side) + (n < (enum wide)n);
    s->n = (copy < side) + ((n & 3) < side) + (own.byte < side) + (HIGH < side) + (!n < side);
    s->n = n + side + HALF((int)side) + (n < (enum sign)n) + (n + 1U < side);
    s->big = (side << 2) + (i ? side : 1) + (unsigned)n;
}
""")

    def test_the_type_of_a_comparison_draws_a_warning(self) -> None:
        self.assert_warned("""typedef __typeof__(1 < 2) flag; //! an int in C
UM_CONSTANT const int SIZE = sizeof(!1); //! an int in C
int on_host = sizeof(!1);
#define BOTH(a, b) (a && b)
#define SAME_TYPE(a, b) (void)sizeof(&(a) == &(b))
UM_KERNEL void k(size_t i, S *s) {
    __typeof__(i < 2) a = 5; //! an int in C
    __typeof__(BOTH(i, a)) b[2]; //! an int in C
    s->n = (__typeof__(!i))s->n; //! an int in C
    s->n = sizeof(BOTH(i, a)); //! an int in C
    s->n = sizeof(i, a || i); //! an int in C
    __typeof__(a + 1) c = (i < 2), d[(1 < 2)];
    s->n = (__typeof__(a))(i < 2);
    SAME_TYPE(a, c);
}
""")

    def test_a_call_that_changes_another_operand_draws_a_warning(self) -> None:
        self.write("x.h", HEADER + """
typedef struct List { int n, width, calls, scratch, v[8]; struct List *next UM_HOST; } List;
UM_FUNCTION int append(List *list);
""")
        self.write("other.c", '''#include "x.um.h"
UM_FUNCTION int append(List *list) { int *n = &list->n; return ++*n; }''')
        self.assert_warned("""#include <string.h>
struct view { List *list; };
#define F static UM_FUNCTION int
static UM_FUNCTION int *at(List *list, int k) { return list->v + k; }
F width(List *list) { list->calls++; list->scratch = list->width; return list->scratch; }
F size(const List *list) { return list->n; }
F put(List *list, int k) { return *at(list, k) = 1; }
F by_view(struct view view) { List *list; list = view.list; return append(list); }
F deep(List *list) { return list ? deep(list->next) + append(list) : 0; }
F wipe(List *list) { memset(list, 0, sizeof *list); return 0; }
F take(int *n) { return __atomic_fetch_add(n, 1, 0); }
F noted(List *list, int k) { um_atomic_add(&list->calls, 1); return k; }
F ticket(List *list) { return um_atomic_add(&list->n, 1); }
F pair(int a, int b) { return a - b; }
UM_KERNEL void k(size_t i, S *s) {
    List *list = (List *)s->zs, *same = list, *other = list, own = *list;
    struct view view = {list};
    int v[8], n = 0;
    other++;
    v[list->n] = append(list); //! append may change what another operand uses
    v[same->n] += deep(list); //! deep may change
    v[own.n++] = size(&own); //! size may use what another operand changes
    n = list->v[2] - put(list, n); //! put may change
    n = by_view(view) * view.list->n; //! by_view may change
    n = pair(list[i].width, wipe(list + i)); //! what another argument uses
    n = pair(n, take(&n)); //! take may change
    n = append(list) << 8 | append(list); //! append may change
    n = pair(append(list), width(list)) + list->width;
    n = append(list) + append(list) + append(list);
    n = width(list) - width(list) + noted(list, 1) / noted(list, 2);
    v[list->n] = ticket(list); //! ticket may change
    v[list->n] = um_atomic_add(&list->n, 1); //! an atomic call may change
    v[other->n] = append(list) + own.n + list->next->n + list[1].n + sizeof list->n;
    list->n += append(list);
    n = list[i - 1].n + append(&list[i]);
    n = append(list) && list->n;
    um_atomic_add(&v[append(list) & 7], 1);
    um_atomic_add(&v[append(list) & 7], list->n); //! append may change
    n = pair(append(list), (__typeof__(append(list)))1) - (__typeof__(list->n)){1};
}
""", "-k", "other.c")

    def test_the_order_is_followed_through_function_pointers_and_choices(self) -> None:
        self.assert_warned("""#define F UM_FUNCTION int
typedef struct Ops { int (*step[2])(int *), (*look)(const int *); } Ops;
F draw(int *seed) { return ++*seed; }
F peek(int *seed) { return *seed; }
F look(const int *seed) { return *seed; }
static F pair(int a, int b) { return a - b; }
static F by(const Ops *ops, int *seed) { return um_call(ops->step[0], seed); }
static F either(int *a, int *b) { return draw(*a ? a : b); }
static UM_FUNCTION int *larger(int *a, int *b) { if (*a > *b) return a; return b; }
UM_KERNEL void k(size_t i, S *s) {
    const Ops *ops = (const Ops *)s->zs;
    int a = 1, b = 2, c = 3, d = 4, *picked = i ? &a : &b, (*own)(int *) = &peek;
    s->n = pair(um_call(ops->step[i], &a), a); //! a call through a pointer may change
    s->n = um_call(ops->step[0], &a) + um_call(ops->step[1], &a); //! leaves open
    s->n = by(ops, &a) - a; //! by may change
    s->n = um_call(draw, &a) - a; //! leaves open
    s->n = (i ? draw : peek)(&a) - a; //! leaves open
    s->n = pair(draw(i ? &a : &b), a); //! draw may change
    s->n = pair(draw(i > 1 ? picked : &c), b); //! draw may change
    s->n = draw(&b) - *picked; //! draw may change
    s->n = either(&a, &b) - b; //! either may change
    s->n = draw(larger(&a, &b)) - b; //! draw may change
    s->n = um_call(ops->step[0], &a) + um_call(ops->step[0], &a);
    s->n = um_call(ops->look, &a) - a + um_call(ops->step[0], &b);
    s->n = um_call(peek, &a) - (*own)(&a) - a;
    s->n = pair(draw(i > 1 ? picked : &c), d) + either(&s->n, &s->n);
}
""")

    def test_a_private_headers_macro_draws_a_warning_in_a_later_file(self) -> None:
        self.write("both.h", "#pragma once\n#define SHARED 3\n")
        self.write("own.h", "#pragma once\n#define TWICE(x) x\n#define GONE 1\n#undef GONE\n"
                   + "".join(f"#define {name} 4\n" for name in "FAST STEPS SAME SET rate".split()))
        self.write("first.c", '#include "both.h"\n#include "own.h"\n')
        self.write("first.cu", "#define TILE 8\ntemplate <class T> struct Tile {};\n")
        self.write("k.c", """#include "both.h"
#ifdef FAST //! FAST is here as own.h has left it
#endif
#ifndef STEPS
#define STEPS 8
#endif
#ifndef SAME
#define SAME 4
#endif
#undef SET
#define SET 8
enum { GONE, TWICE = SHARED + SET + SAME + STEPS }; //! STEPS is here
enum { rate }; //! rate is here
#if TILE //! TILE is here as first.cu
#endif
""")
        result = self.execute(UMGEN, INCLUDE, "x.h", "-k", "first.c", "-k", "first.cu", "-k", "k.c")
        self.assert_said("k.c", "warning", result.stderr)

    def said_after_system_headers(self, text: str, *flags: str) -> str:
        self.write("first.c", "".join(f"#include <{name}.h>\n"
                                      for name in ("sys/param", "complex", "tgmath")))
        self.write("k.c", text)
        result = self.execute(UMGEN, INCLUDE, "x.h", "-k", "first.c", "-k", "k.c", "--", *flags)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assert_said("k.c", "warning", result.stderr)
        return result.stderr

    def test_a_system_macro_that_only_nvcc_has_draws_a_warning(self) -> None:
        self.write("x.h", HEADER + """enum { NBBY = 3, NGROUPS };
UM_FUNCTION int roundup(int a, int b);
#ifndef PATH_MAX
#define PATH_MAX 80
#endif
struct Path { char text[PATH_MAX]; }; //! PATH_MAX is here as limits.h has left it
""")
        said = self.said_after_system_headers("""#include "x.um.h"
#include <fcntl.h>
#ifndef NOFILE
#define NOFILE 1234
#endif
#if !defined(M_PI) /* of the headers
                      that nvcc always reads */
#define M_PI 3.14159265358979323846
#define M_E 2.7
#endif
#ifndef O_NOATIME
#define O_NOATIME 0
#endif
#ifndef MAX
#define MAX(a, b) (a > b ? a : b)
#endif
#ifndef CANBSIZ
#define CANBSIZ 1
#define MIN(a, b) (((a) ? (b) : (a)) ? (a) : (b))
#define M_PI_2 1.57079632679489661923f
#define SMALL 1
#endif // as in sys/*.h
#define GROUPS (NGROUPS + 1) //! NGROUPS is here
#define HAS_LINKS (MAXSYMLINKS > 0)
#if HAS_LINKS //! HAS_LINKS is here not as in C
#endif
#if 0
#elif defined \\
    NCARGS //! NCARGS is here
#endif
#ifdef unix //! unix is here not as in C
#endif
#ifdef _GNU_SOURCE //! _GNU_SOURCE is here not as in C
#endif
#ifndef DEV_BSIZE //! DEV_BSIZE is here
#define DEV_BSIZE 512
enum { OWN_SIZE };
#endif
UM_KERNEL void k(size_t i, S *s) {
    s->n = NOFILE; //! NOFILE is here as param.h has left it
    s->n = NOFILE + NBBY; //! NBBY is here
    s->n = roundup(s->n, 2); //! roundup is here
    s->d = M_PI * M_E; //! M_E is here as math.h has left it
    s->n = O_NOATIME; //! O_NOATIME is here
    s->n = 2 * MAX(s->n & 1, 2); //! MAX is here
    s->n = MIN(1, 2); //! MIN is here
    s->d = M_PI_2; //! M_PI_2 is here
    s->n = SMALL; //! SMALL is here not as in C
    s->d = M_LN2; //! M_LN2 is here
}
""", "-DM_LN2=0.7")
        self.assert_said("x.h", "warning", said)

    def test_a_macro_whose_name_is_joined_draws_a_warning(self) -> None:
        self.write("x.h", HEADER + """#define EACH(X) X(GROUPS) X(BBY) X(OWN)
#define ENTRY(name) N##name,
enum { EACH(ENTRY) };
""")
        said = self.said_after_system_headers("""#include "x.um.h"
#ifndef PATH_MAX
#define PATH_MAX 80
#endif
#ifndef NAME_MAX
#define NAME_MAX 255
#endif
#ifndef M_PI_2
#define M_PI_2 1.57
#endif
#ifndef PIPE_BUF
#define PIPE_BUF 1
#endif
#define OWN_MAX 3
#define MOST(kind) kind##_MAX
#define JOIN(a, b) a##b
#define GLUE(a, b) JOIN(a, b)
#define HALF GLUE(GLUE(M_, PI_), TWO)
#define TWO 2
#define LATER JOIN
#define PICK_1(kind) JOIN(kind, _INPUT)
#ifndef MAX_INPUT
#define MAX_INPUT 1
#endif
#define SUM(a, b) (a + b)
UM_KERNEL void k(size_t i, S *s) {
    s->n = MOST(OWN) + MOST(NAME) + JOIN(N, OWN);
    s->n = MOST( //! PATH_MAX is here
        PATH);
    s->d = HALF; //! M_PI_2 is here as math.h has left it
    s->n = JOIN(N, BBY); //! NBBY is here as param.h has left it
    s->n = LATER(N, GROUPS); //! NGROUPS is here
    s->n = JOIN(PICK_, 1)(MAX); //! MAX_INPUT is here
    const int PIPE = 1, _BUF = SUM(PIPE, _BUF);
}
#define NOTHING
NOTHING
""", "-std=c11")
        self.assertNotIn("x.h:", said)

    def test_a_system_macro_that_changes_nothing_draws_no_warning(self) -> None:
        self.write("guarded.h", "#ifndef GUARD\n#define GUARD\nenum { ONCE };\n#endif\nint n;\n")
        self.write("x.h", HEADER + '#include "guarded.h"\n')
        self.assertEqual("", self.said_after_system_headers("""#define _DEFAULT_SOURCE
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "x.um.h"
#include "guarded.h"
#ifndef MIN
#define MIN(x, y) \\
((x) < (y) ? (x) : (y))
#endif
#ifndef M_PI
#define M_PI (3.141592653589793)
#endif
#ifndef NOFILE
#ifdef _WIN32
#define NOFILE 1
#else
#define NOFILE 2
#endif
#endif
#
#if !defined(__cplusplus) && defined(LINK_MAX)
#error
#endif
#ifndef LINK_MAX
#define LINK_MAX 5
#endif
#ifndef isnan
#define isnan(x) ((x) != (x))
#endif
#ifndef CLOCK_MONOTONIC
#include <time.h>
#endif
#undef MAX
#define MAX(NBBY, b) (NBBY + b)
#define TOP INT_MAX
#if defined(NCARGS) && NCARGS < 0
int too_few = NOFILE;
#endif
UM_KERNEL void k(size_t i, S *s) {
    int I = 1, complex = 2, howmany = 3, NBBY_ = 4;
#define MANY (howmany + 1)
    s->d = MIN(I, complex) * M_PI + MAX(MANY, NBBY_) + LINK_MAX + isnan(s->d);
#ifdef __CUDA_ARCH__
    s->n = INT_MAX;
#endif
}
""", "-std=c11"))
        self.said_after_system_headers("""#define _XOPEN_SOURCE 700
#include <math.h>
#ifndef M_PI
#define M_PI 3.14
#endif
UM_CONSTANT const double TURN = 2 * M_PI;
""", "-std=c11")

    def test_what_a_predefined_macro_chooses_draws_a_warning(self) -> None:
        self.write("x.h", HEADER + CHOICES + """
static inline UM_FUNCTION int steps(void) { return STEPS; } //! predefine differently
#ifdef __CUDACC__
static __device__ int for_c_file(void) { return STEPS; } //! another value
static __device__ int for_cu_file(void) { return STEPS; } //! another value
#endif
struct Expanded { int n UM_DEFAULT(STEPS + FIRST); };
struct Named { int n UM_DEFAULT(LAST); }; //! another value
enum { HIDDEN = STEPS };
#define HIDING (HIDDEN + 1)
struct Hidden { int n UM_DEFAULT( //! another value
    HIDING); };
""")
        self.write("own.cu", """#if __STDC_VERSION__
#define OWN 1
#endif
template <class T> __global__ void g(T *p) {
    *p = SAME + OWN + for_cu_file();
    *p = STEPS; //! (__STDC_VERSION__
    *p = BEYOND; //! another value
    *p = HALF(*p, 1); //! another value
    real r = 1; //! another value
}
""")
        said = self.assert_warned("""#define TEXT(x) #x
#define TEXT_OF(x) TEXT(x)
#define JOIN(a, b) a##b
#ifdef __cplusplus
#define SIDE 1
#else
#define SIDE 2
#endif
#if !defined(bool)
#define bool int
#endif
#ifndef signbit
#define signbit(x) ((x) < 0)
#endif
#if defined I
#define PARTS 2
#else
#define PARTS 1
#endif
UM_CONSTANT const int TABLE[] = {1, STEPS}; //! or list this file under SOURCES
UM_FUNCTION long year(void) { return __STDC_VERSION__ / 100; } //! another value
UM_FUNCTION void only_in_c(S *s) {
#ifdef __STDC_VERSION__
    s->n++; //! other code
#endif
}
UM_FUNCTION void only_for_nvcc(S *s) {
#ifdef __STRICT_ANSI__
    s->n++; //! other code
#endif
}
UM_KERNEL void k(size_t i, S *s) {
    s->n = SAME + STEPS / 16 + FIRST;
    s->n = i * STEPS; //! another value
    s->n = JOIN(ST, EPS); //! another value
    s->n = LAST; //! another value
    s->n = HALF(s->n, 1); //! other code
    s->n = SIDE; //! __cplusplus
    s->n = sizeof(real); //! another value
    s->d = (real)s->d; //! another value
    s->n = TEXT_OF(__STDC_VERSION__)[i]; //! another value
    bool is_odd = s->n & 2; //! another value
    int room[STEPS]; //! another value
    s->n = signbit(s->d); //! signbit
    s->n = PARTS; //! another value
    s->n = ({ s->big++; STEPS; }); //! another value
#ifdef __CUDA_ARCH__
    s->n = for_c_file();
#endif
#if defined __FAST_MATH__ && !defined __STDC_NO_VLA__
    s->d = 0.1 * s->d; //! __FAST_MATH__
#else
    s->d = s->d / 10;
#endif
#ifdef _OPENMP
    s->n = 8; //! _OPENMP
#else
    s->n = 1;
#endif
}
""", "-k", "own.cu", "--", "-ffast-math", "-fopenmp")
        self.assert_said("x.h", "warning", said)
        self.assert_said("own.cu", "warning", said)

    def test_what_only_clang_has_draws_a_warning_unless_nvcc_uses_clang(self) -> None:
        self.write("cc", '#!/bin/sh\necho "#define __clang__ 1"\n')
        (self.folder / "cc").chmod(0o755)
        text = """UM_KERNEL void k(size_t i, S *s) {
    s->n = __GNUC__ > 4; //! __GNUC__
#ifdef __clang__
    s->n = 1; //! __clang__
#else
    s->n = 2;
#endif
}
"""
        self.assert_warned(text, "--cc", "./cc")
        self.assert_warned(text.replace("//!", "//"), "--cc", "./cc", "--nvcc-flag=-ccbin=clang++")

    def test_a_predefined_macro_that_only_chooses_a_spelling_draws_no_warning(self) -> None:
        self.write("system/library.h", CHOICES.replace("SAME", "OWN"))
        self.write("x.h", HEADER + """#include <assert.h>
#if defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#define RESTRICT restrict
#define INLINE inline
#define BOOL _Bool
#define YES ((_Bool)1)
#define ALIGNED _Alignas(16)
#define ALIGNMENT(T) _Alignof(T)
#define CHECK(c) _Static_assert(c, #c)
#define CHECK_HERE(c) _Static_assert(c, #c)
#define CHECK_ONCE(c) _Static_assert(c, #c)
#define HERE __func__
#define UNROLLED _Pragma("unroll")
#define ASSUME(c) __builtin_assume(c)
#define FALL __attribute__((fallthrough))
#define SHOW(x) _Generic(x, int: 1)
typedef long long wide;
static inline int on_host(void) { return 1; }
#else
#define RESTRICT
#define INLINE __inline__
#define BOOL int
#define YES 1
#define ALIGNED __attribute__((aligned(16)))
#define ALIGNMENT(T) offsetof(struct { char c; T t; }, t)
#define CHECK(c) extern char checked[(c) ? 1 : -1]
#define CHECK_HERE(c) do { (void)sizeof(char[(c) ? 1 : -1]); } while (0)
#define CHECK_ONCE(c)
#define HERE __FUNCTION__
#define UNROLLED
#define ASSUME(c) do { if (!(c)) __builtin_unreachable(); } while (0)
#define FALL ((void)0)
typedef long wide;
static inline int on_host(void) { return 2; }
#endif
#if defined(__cplusplus) || __STDC_VERSION__ >= 199901L
#define MODERN 1
#else
#define MODERN 0
#endif
#ifdef __cplusplus
#define IS_CXX 1
#define NONE nullptr
#elif __STDC_VERSION__ >= 201112L
#define NONE NULL
#endif
#ifdef __cplusplus
#define NEEDS_LINKAGE 1
#endif
#if NEEDS_LINKAGE
extern "C" {
#endif
#if __STDC_VERSION__ > 210000L || defined(__STDC_NO_ATOMICS__) || IS_CXX > 1
#define LATER 1
#else
#define LATER 0
#endif
#if IS_CXX || __STDC_VERSION__ >= 199901L
#define EITHER 1
#else
#define EITHER 0
#endif
#if NEEDS_LINKAGE
}
#endif
""")
        self.write("own.cu", "__global__ void g(BOOL *RESTRICT p) { CHECK(1); *p = YES; }\n"
                   "static INLINE __device__ wide f() { ALIGNED int n = 0; CHECK_HERE(1); }\n")
        self.assertEqual("", self.assert_warned("""#include <library.h>
#ifdef I
#undef I
#endif
#ifndef isnan
#define isnan(x) ((x) != (x))
#endif
#define IS_ON true
static INLINE UM_FUNCTION BOOL is_set(const int *RESTRICT n) { return *n != 0; }
UM_KERNEL void k(size_t i, S *RESTRICT s) {
    CHECK(sizeof(int) == 4);
    CHECK_HERE(1);
    CHECK_ONCE(1);
    ALIGNED wide big = ALIGNMENT(double) + MODERN + LATER + EITHER + STEPS;
    BOOL flag = is_set(&s->n), other = YES, last = 0;
    if (flag && !other) last = i > 2 && !isnan(s->d);
    assert(s->zs != NONE);
    printf("%s", HERE);
    um_delete(um_new(S, .n = last));
#ifdef _OPENMP
#pragma omp simd
#endif
    for (int n = 0; n < 2; n++) s->big += big;
    ASSUME(s->n > 0);
    UNROLLED for (int I = 0; I < 2; I++) s->big += I;
    switch (s->n) { case 1: s->n++; FALL; default: s->n++; }
#if defined IS_ON && IS_ON == true && defined __bool_true_false_are_defined
    s->n++;
#endif
#if __STDC_VERSION__ && !defined(__CUDA_ARCH__)
    s->n = SHOW(on_host());
#endif
}
""", "-k", "own.cu", "--", "-isystem", "system", "-O2", "-fopenmp"))

    def test_a_files_macros_end_with_it(self) -> None:
        self.write("x.h", HEADER + "#define SIDE 2\n")
        self.write("both.h", "#pragma once\n#define SHARED 3\n")
        self.write("first.c", """#include "x.um.h"
#include "both.h"
#define SHARED 3
 # define STEPS 4
#undef SIDE
""")
        self.write("k.c", '#include "x.um.h"\n#include "both.h"\nint n[] = {STEPS, SIDE, SHARED};')
        self.generate("x.h", "-k", "first.c", "-k", "k.c", "--cuda")
        self.write("um/detail/device.h", UM)
        text = self.succeed(CC, "-E", "-P", "-xc", "-I.", INCLUDE, "x.um.cu")
        self.assertIn("{STEPS, 2, 3}", text)

    def test_raw_strings_and_digit_separators_hide_no_code_and_make_none(self) -> None:
        self.write("own.cuh", """__device__ void add(int *n) { for (int k = 0; k < 0x1'0; k++) {
    }
#pragma omp atomic //! OpenMP
    *n += '"'; }
""")
        self.write("own.cu", """#include "own.cuh"
const char *text = u8R"code(__global__ void made_up(int *n) { )"
#pragma omp atomic
#if 0 /*
)code", *plain = "\\"R"; // R"(
__global__ void g(int *n) { add(n); /* R"( */ *n += 1'000; }
void on_host(int *n) {
#pragma omp atomic
    *n += 1;
}
__global__ void h(int *n) {
#pragma omp atomic //! OpenMP
    *n += 1;
}
""")
        self.write("x.h", UM)
        said = self.refuse("x.h", "-k", "own.cu", "--cuda")
        self.assert_said("own.cu", "error", said)
        self.assert_said("own.cuh", "error", said)

    def test_a_cu_files_overload_takes_no_call_of_a_c_file_unnoticed(self) -> None:
        self.write("first.cu", """#include "x.um.h"
namespace own { __device__ int sqrt(int n) { return n; } }
struct Vector { __device__ int cbrt(int n) { return n; } __device__ int exp(int); };
__device__ int Vector::exp(int n) { return n; }
namespace { __device__ int log2(int n) { return 31 - __clz(n); } }
static __device__ int halved(int n) { return n / 2; }
__device__ int third(int n) { return n / 3; }
extern "C" { UM_FUNCTION double there(double x) { return x; } }
__global__ void g(int *n) { *n = halved(*n); }
""")
        text = """UM_FUNCTION double there(double x);
static UM_FUNCTION double halved(double x) { return x / 2; }
UM_FUNCTION double third(double x) { return x / 3; }
UM_KERNEL void k(size_t i, S *s) {
    s->d = log2(s->n); //! the log2 of first.cu
    s->d = third(s->n); //! the third of first.cu
    s->d = log2(s->d) + third(s->d) + there(s->n) + sqrt(s->n) + cbrt(s->n) + exp(s->n);
    s->d = halved(s->n);
}
"""
        self.assert_warned(re.sub("//!.*", "", text), "-k", "first.cu")
        self.write("k.c", OPENING + text)
        result = self.execute(UMGEN, INCLUDE, "x.h", "-k", "first.cu", "-k", "k.c", "--cuda")
        self.assert_said("k.c", "warning", result.stderr)
        self.assertIn("#define halved um_in_file_2_halved", self.read("x.um.cu"))

    def test_headers_that_nvcc_has_read_and_the_c_compilers_flags_draw_warnings(self) -> None:
        self.write("x.h", HEADER + "#ifdef FAST\n#endif\n")
        for name in "STEPS", "SAME", "UNSET":
            self.write(f"{name}.h", f"#pragma once\n#if {name} > 4\n#endif\n")
        self.write("list.h", "#if STEPS\n#endif\n")
        includes = "".join(f'#include "{n}.h"\n' for n in "x.um STEPS SAME UNSET list".split())
        self.write("first.c", "#define STEPS 4\n#define SAME 1\n#define UNSET 8\n" + includes)
        self.write("k.c", " //! nvcc is not given -fsingle-precision-constant"
                   " //! not given -fshort-enums //! not given -fwrapv"
                   " //! not given -funsigned-char"
                   " //! reads x.h only once //! reads STEPS.h //! reads UNSET.h\n"
                   "#define FAST\n#define STEPS 8\n#define SAME  1\n" + includes)
        result = self.execute(UMGEN, INCLUDE, "x.h", "-k", "first.c", "-k", "k.c", "--",
                              "-fsingle-precision-constant", "-fshort-enums", "-fwrapv",
                              "-funsigned-char")
        self.assert_said("k.c", "warning", result.stderr)

    def test_overloads_and_changeable_constants_draw_warnings(self) -> None:
        self.assert_warned("""UM_CONSTANT double gain = 1; //! gain is a UM_CONSTANT but
UM_CONSTANT static const float table[2] = {1, 2};
UM_KERNEL void k(size_t i, S *s) {
    s->d = sqrt(s->f); //! sqrt of a float works in double in C
    s->d = pow(s->f, table[i]); //! write powf
    enum Count { MANY = 16777217 } count = MANY;
    s->d = fmax(s->f, MANY); //! fmax of a float and an enum
    s->d = pow(s->f, count); //! pow of a float and an enum
    s->d = pow(s->f, s->n ? (MANY) : (s->n++, count)); //! pow of a float and an enum
    s->d = fmax(s->f, s->n ? MANY : 1);
    s->d = fmax(s->f, (int)MANY) + fmax(s->f, -MANY) + fmax(s->d, count);
    s->n = abs(s->d); //! abs takes an int in C
    s->n = abs(s->big); //! abs takes an int in C
    s->d = sqrt(s->d) + sqrt(s->n) + sqrtf(s->f) + sqrt((double)s->f) + pow(s->f, 2.0);
    s->f = fabs(s->f) + abs(s->n);
    s->d = exp(-fabs(s->f)); //! write expf
    s->f = sqrt(s->f);
    s->d = fmod(s->f, table[i]);
}
""")


LAYOUTS = UM + """
#if defined DIFFERS && (defined __CUDACC__ || defined IN_C)
typedef float real;
#define BITS unsigned mode : 5, level : 3
#else
typedef double real;
#define BITS unsigned level : 3, mode : 5
#endif
"""
POINTERS = LAYOUTS + """
struct T { int n; real **rows UM_LEN(n) UM_EACH(UM_ONE); real *own UM_HOST; };
UM_GLOBAL void k(struct T *t, real *out);
"""
BITS = LAYOUTS + """struct T { BITS; const int last : 24; struct { _Bool on : 1; } in; };
UM_GLOBAL void k(struct T *t);
"""


class Layouts(Scratch):
    def complaints(self, header: str, *command: str) -> str:
        self.write("x.h", header)
        self.generate("x.h", "--cuda")
        result = self.execute(*command, INCLUDE, "-c")
        return result.stdout + result.stderr

    def test_the_c_compiler_checks_targets_and_bit_fields(self) -> None:
        command = (CC, "-O2", "-Wall", "-Wextra", "-Wpedantic", "-DIN_C", "x.um.c")
        self.assertEqual(self.complaints(POINTERS, *command) + self.complaints(BITS, *command), "")
        self.assertIn("what struct T.rows leads to is not laid out as umgen saw it",
                      self.complaints(POINTERS, *command, "-DDIFFERS"))
        self.assertIn("struct T.mode is not laid out", self.complaints(BITS, *command, "-DDIFFERS"))

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_nvcc_checks_targets_and_bit_fields(self) -> None:
        command = (NVCC, "-std=c++17", "-O2", "-arch=compute_75", "-DUM_BY_LAUNCHER", "x.um.cu")
        self.assertEqual(self.complaints(BITS, *command), "")
        self.assertRegex(self.complaints(BITS, *command, "-DDIFFERS"),
                         r"struct T\.(mode|level) is laid out differently by nvcc")
        self.assertRegex(self.complaints(BITS.replace("__CUDACC__", "__CUDA_ARCH__"), NVCC,
                                         "-std=c++17", "x.um.cu", "-DDIFFERS"),
                         r"struct T\.(mode|level) is laid out differently by nvcc")
        errors = self.complaints(POINTERS, *command, "-DDIFFERS")
        self.assertIn("what struct T.rows leads to is laid out differently by nvcc", errors)
        self.assertIn("what k.out leads to", errors)
        self.assertNotIn("T.own", errors)


@unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
class ComplexNumbers(Scratch):
    REFUSAL = "um_nvcc_drops_complex_arithmetic_so_list_the_file_under_SOURCES"

    def compiled(self, *arguments: str) -> Result:
        return self.execute(NVCC, "-std=c++17", "-arch=sm_75", "x.um.cu", INCLUDE, "-I.",
                            "-DUM_BY_LAUNCHER", *arguments)

    def test_nvcc_refuses_each_operation_that_umgen_cannot_see(self) -> None:
        operations = ("z[0] = z[1] + z[2]", "z[0] -= z[1]", "z[0] *= z[1]", "z[0] /= *real",
                      "*n = z[0] == z[1]", "*n = z[0] != z[1]", "z[0] = -z[1]", "z[0] = ~z[1]",
                      "z[0] = *n", "z[0] = *other", "*real = (float)*z")
        kernels = [f"__global__ void g{k}(C<{real}> *z, {real} *real, "
                   f"C<{other}> *other, int *n) {{ {operation}; }}\n"
                   for real, other in (("float", "double"), ("double", "float"))
                   for k, operation in enumerate(operations)]
        self.write("x.h", HEADER)
        self.write("own.cu", "template <class T> using C = std::conditional_t<sizeof(T) == 4, "
                   "float _Complex, double _Complex>;\n" + "".join(kernels))
        self.generate("x.h", "-k", "own.cu", "--cuda")
        result = self.compiled("-cubin", "--keep")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn(self.REFUSAL, result.stdout + result.stderr)
        entries = self.read("x.um.ptx").split(".entry")[1:]
        self.assertEqual([self.REFUSAL in each for each in entries], [True] * len(kernels))

    def test_what_only_the_host_runs_builds_and_would_fault_on_the_gpu(self) -> None:
        self.write("x.h", HEADER)
        self.write("own.cu", "UM_FUNCTION void own(S *s) { s->z *= s->z; }\n"
                   "__global__ void g(S *s) { s->z = *s->zs; }\n")
        self.write("k.c", """#include "x.um.h"
UM_FUNCTION void scale(S *s) { s->z *= s->z; }
UM_KERNEL void k(size_t i, S *s) { s->n = um_call(*(int (**)(int))s->zs, 1); }
""")
        for name, flag, has_trap in (("own.cu", "-O2", False), ("own.cu", "-G", True),
                                     ("k.c", "-O2", True)):
            self.generate("x.h", "-k", name, "--cuda")
            result = self.compiled("-cubin", "--keep", flag)
            self.assertEqual((result.returncode, result.stdout + result.stderr), (0, ""))
            self.assertEqual("trap;" in self.read("x.um.ptx"), has_trap)

    def test_the_refusals_of_two_modules_link_with_separable_compilation(self) -> None:
        for name in "ab":
            self.write(f"{name}.h", UM)
            self.write(f"{name}.cu", f"__global__ void {name}() {{}}\n")
            self.generate(f"{name}.h", "-k", f"{name}.cu", "--cuda")
        self.succeed(NVCC, "-std=c++17", "-arch=sm_75", "-rdc=true", "-dlink", "a.um.cu",
                     "b.um.cu", INCLUDE)


@unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
class Objects(Scratch):
    def test_a_function_that_makes_objects_for_the_host_alone_builds_beside_um_call(self) -> None:
        self.write("x.h", HEADER + "UM_FUNCTION S *make(void);\n")
        self.write("k.c", """#include "x.um.h"
UM_FUNCTION S *make(void) { return um_new(S); }
UM_KERNEL void k(size_t i, S *s) { s->n = um_call(*(int (**)(int))s->zs, 1); }
""")
        self.write("own.cu", "__global__ void g(S **s) { *s = make(); }\n")
        for more, is_refused in ((), False), (("-k", "own.cu"), True):
            self.generate("x.h", "-k", "k.c", *more, "--cuda")
            result = self.execute(NVCC, "-std=c++17", "-cubin", "x.um.cu", INCLUDE, "-I.")
            self.assertEqual((result.returncode != 0, "need_a_UM_KERNEL" in result.stderr),
                             (is_refused, is_refused), result.stderr)

    def test_below_compute_7_only_a_kernels_own_um_new_stops_the_build(self) -> None:
        """CUDA 12 builds for 6.0 by default, which CUDA 13 can only be made to pretend."""
        self.write("x.h", HEADER + "UM_FUNCTION S *make(void);\n")
        self.write("old.cu", "#undef __CUDA_ARCH__\n#define __CUDA_ARCH__ 600\n"
                   '#include "x.um.cu"\n')
        for body, is_refused in (("um_call(*(S *(**)(void))s->zs)->n++;", False),
                                 ("um_delete(s);", True)):
            self.write("k.c", f"""#include "x.um.h"
UM_FUNCTION S *make(void) {{ return um_new(S); }}
UM_KERNEL void k(size_t i, S *s) {{
    {body}
#ifndef __CUDA_ARCH__
    um_delete(um_new(S));
#endif
}}
""")
            self.generate("x.h", "-k", "k.c", "--cuda")
            result = self.execute(NVCC, "-std=c++17", "-cubin", "--keep", "old.cu", INCLUDE, "-I.")
            self.assertEqual(result.returncode != 0, is_refused, result.stderr)
            self.assertIn("raise CUDA_ARCHITECTURES", result.stdout + result.stderr)
        self.assertIn("trap;", self.read("old.ptx"))

    def test_a_build_of_ptx_alone_stops_at_refusals_and_at_nothing_else(self) -> None:
        self.write("x.h", UM)
        for body, flags, is_refused in (
                ("*p = um_new(int);", "-gencode arch=compute_80,code=compute_80", True),
                ("*p = um_new(int);", "-arch=compute_80 --keep", True),
                ("*p = 0;", "-arch=compute_80 --keep", False),
                ("sum_of(p);", "-arch=compute_80 -dlto -rdc=true", False)):
            self.write("own.cu", 'extern "C" __device__ void sum_of(int **);\n'
                       f"__global__ void g(int **p) {{ {body} }}\n")
            self.generate("x.h", "-k", "own.cu", "--cuda")
            result = self.execute("sh", f"{ROOT}/codegen/um_nvcc.sh", NVCC, "-c", "x.um.cu",
                                  "-o", "x.o", "-std=c++17", INCLUDE, *flags.split())
            self.assertEqual((result.returncode != 0, "need_a_UM_KERNEL" in result.stderr),
                             (is_refused, is_refused), result.stderr)
            self.assertNotEqual((self.folder / "x.o").exists(), is_refused)
        self.assertNotIn("need_a_UM_KERNEL", self.read("x.um.ptx"))  # the latest that was kept

    def test_what_a_kernel_cannot_make_fails_to_build(self) -> None:
        self.write("foreign.h", "#pragma once\n" + UM
                   + "typedef struct Other { int n UM_DEFAULT(1); } Other; UM_TYPE(Other);\n")
        self.generate("foreign.h")
        self.write("x.h", HEADER + """typedef struct Hooked { int n; } Hooked;
int begin(Hooked *hooked);
UM_TYPE(Hooked, UM_INIT(begin));
""")
        for statement, cause in (
                ("um_delete(s->zs, .count = 1)", "um_delete_takes_no_options_in_a_kernel"),
                ("s->n = um_new(Hooked)->n", "um_the_UM_INIT_of_Hooked_is_no_UM_FUNCTION"),
                ("s->n = um_new(Other)->n", "um_kernels_make_only_the_types_of_their_own")):
            self.write("k.c", '#include "x.um.h"\n#include "foreign.um.h"\n'
                       f"UM_KERNEL void k(size_t i, S *s) {{ {statement}; }}\n")
            self.generate("x.h", "-k", "k.c", "--cuda")
            result = self.execute(NVCC, "-std=c++17", "-cubin", "x.um.cu", INCLUDE, "-I.")
            self.assertIn(cause, result.stdout + result.stderr)


if __name__ == "__main__":
    unittest.main()
