"""Calls of host functions in the KERNELS, for which nvcc drops the kernel's code."""

import unittest

from scratch import INCLUDE, NVCC, ROOT, UM, UMGEN, Scratch

HEADER = "#pragma once\n" + UM + """
typedef struct S { int n; char text[8]; int (*f)(int); } S;
int plain(int n);
UM_KERNEL void k(size_t i, S *s);
"""
OPENING = '#include "x.um.h"\n' + "".join(
    f"#include <{name}.h>\n" for name in "assert byteswap ctype math stdlib string".split())


class HostCalls(Scratch):
    def setUp(self) -> None:
        super().setUp()
        self.write("x.h", HEADER)

    def assert_builds(self, name: str, text: str, *flags: str) -> None:
        """umgen warns of each `//! words` and no more, and nvcc takes the file."""
        self.write(name, OPENING + text)
        result = self.execute(UMGEN, INCLUDE, "x.h", "-k", name, "--cuda", *flags)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assert_said(name, "warning", result.stderr)
        if NVCC:
            self.succeed(NVCC, "-std=c++17", "-ptx", "x.um.cu", INCLUDE, *flags)

    def test_one_that_a_kernel_reaches_is_an_error_for_a_gpu(self) -> None:
        self.write("k.c", OPENING + """static int own(int n) { return n; }
UM_FUNCTION int by_pointer(int n) { return plain(n); } //! plain is one; mark a function
static UM_FUNCTION int inner(S *s, int n) {
    if (own(n) > 0) n++; //! own is one
    return (int)strlen(s->text); //! strlen is one
}
static UM_FUNCTION int outer(S *s, int n) {
    s->n = rand(); //! rand is one
    s->n = bswap_32(n); //! a macro of the C library
    s->n = __builtin_bswap32(n); //! __builtin_bswap32 is one
    um_push(s); //! this call of um's
    return inner(s, n + 1) && n;
}
UM_KERNEL void k(size_t i, S *s) { s->n = outer(s, (int)i) + um_call(s->f, 1); }
""")
        self.assert_said("k.c", "error", self.refuse("x.h", "-k", "k.c", "--cuda"))
        self.assertEqual(self.execute(UMGEN, INCLUDE, "x.h", "-k", "k.c").stderr, "")

    def test_one_that_the_gpu_may_never_make_builds(self) -> None:
        self.assert_builds("k.c", """enum { TRACE = 0 };
#ifdef __cplusplus
#define FOLDED constexpr
#else
#define FOLDED
#endif
FOLDED static int folded(int n) { return n; }
#ifdef __CUDACC__
static __device__ int only_there(int n) { return __popc(n); }
#endif
static int later(int n);
static UM_FUNCTION int later(int n) { return n; }
UM_FUNCTION int unreached(int n) { return plain(n); }
static UM_FUNCTION void trace(S *s) { puts(s->text); } //! puts is one
static UM_FUNCTION void report(S *s, int is_loud) {
    if (!is_loud) return;
    s->n = plain(1); //! plain is one
}
static UM_FUNCTION void work(S *s, int is_loud) {
    const int level = 0;
    if (TRACE) trace(s);
    if (s->n && level > 1) plain(2); //! plain is one
    report(s, is_loud);
    for (int k = 0; k < s->n; k++) plain(k); //! plain is one
    s->n = s->text[0] ? rand() : s->n; //! rand is one
    if (s->n < 0) {
        puts("negative"); //! puts is one
        abort(); //! abort is one
    }
    assert(s->n != 7);
    memset(s->text, folded(later(1)) + strlen("a") + __builtin_expect(1, 1),
           sizeof(plain(1)));
    printf("%f", sinf(1) + erf(abs(s->n)) + isnan(1.0));
    const __typeof__(plain(1)) same = s->n;
#ifdef __CUDA_ARCH__
    s->n = only_there(1);
#else
    s->n = plain(3);
#endif
}
UM_KERNEL void k(size_t i, S *s) { work(s, s->text[1]); }
""")

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_mathematics_takes_integers_and_mixed_types(self) -> None:
        one = ("acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs "
               "floor ilogb lgamma llrint llround log log10 log1p log2 logb lrint lround nearbyint "
               "rint round sin sinh sqrt tan tanh tgamma trunc").split()
        two = "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder".split()
        calls = [f"{name}({x})" for name in one for x in ("n", "m")] + [
            f"{name}({x})" for name in two for x in ("d, 0", "m, n", "f, d")] + [
            "fma(n, f, 2)", "remquo(n, 2, &n)", "ldexp(1, n)", "scalbn(m, 2)", "scalbln(n, n)",
            "frexp(m, &n)"]
        self.assert_builds("k.c", "static UM_FUNCTION double f(int n, size_t m, float f, double d)"
                           f" {{\n{''.join(f'd += {call};' for call in calls)} return d; }}\n"
                           "UM_KERNEL void k(size_t i, S *s) { s->n = f(s->n, i, 1, 2); }\n")
        self.succeed(NVCC, "-std=c++17", "-Werror=all-warnings", "-ptx", "x.um.cu", INCLUDE)
        self.assertIn("st.global.u32", self.read("x.um.ptx"))

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_so_does_that_of_tgmath_and_of_a_default(self) -> None:
        self.write("x.h", "#include <tgmath.h>\n" + HEADER.replace(
            "char text[8];", "double d UM_DEFAULT((sqrt)(2));"))
        self.assert_builds("k.c", "static UM_FUNCTION double f(S *s) {\n"
                           "um_construct(s); return fmax(s->d, 0); }\n"
                           "UM_KERNEL void k(size_t i, S *s) { s->n = f(s); }\n")
        self.succeed(NVCC, "-std=c++17", "-Werror=all-warnings", "-ptx", "x.um.cu", INCLUDE)

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_the_mathematics_of_cxx_stays_as_it_is(self) -> None:
        self.assert_builds("k.cu", """#include <cuda_fp16.h>
template <class T> __host__ __device__ T fmax(T a, T b) { return a > b ? a : b; }
UM_KERNEL void k(size_t i, S *s) { s->n = fmax(s->n, 0) + fma(__half(1.f), 2.f, 1); }
""")

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_it_does_so_beside_c_that_converts(self) -> None:
        self.write("k.c", OPENING + """
static UM_FUNCTION double f(int n) { return fmax(log2(n), 0); }
UM_KERNEL void k(size_t i, S *s) { s->n = f(s->n); }
""")
        self.write("own.cu", """
template <class T> __device__ T fmax(T a, T b) { return a > b ? a : b; }
struct Single { __device__ operator float() const { return 1; } };
static_assert(std::is_same_v<decltype(fmax(1, 2)), int>);
static_assert(std::is_same_v<decltype(fmax(Single(), 2.f)), float>);
template <class T> __device__ T log2(T n) { return 31 - __clz(n); }
template <class T> auto is_clear(T n) -> decltype(log2(n), std::true_type());
std::false_type is_clear(...);
static_assert(!decltype(is_clear(1))::value);
""")
        self.generate("x.h", "-k", "k.c", "-k", "own.cu", "--cuda")
        self.succeed(NVCC, "-std=c++17", "-Werror=all-warnings", "-ptx", "x.um.cu", INCLUDE)

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_the_launcher_warns_of_each_that_a_kernel_may_come_to(self) -> None:
        self.write("a system/library.h", """int on_host(int n);
#define BOTH __host__ __device__ inline
BOTH int called(int n) { return on_host(n); } //! a host function
BOTH int for_the_host(int n) { return on_host(n); }
__host__ __device__ __forceinline__ int forced(int n) { return on_host(n); } //! a host function
BOTH int in_table(int n) { return n < 0 ? on_host(n + 1) : n; } //! a host function
template <class F> BOTH int apply(F f) { return f(); } //! a host function
BOTH int for_newer(int n) { return on_host(n); } //! a host function
BOTH int call(int (*f)(int), int n) { return f ? f(n) : n; }
BOTH int by_address(int n) { return call(on_host, n); } //! the address of one
extern "C" { int cudaOwn(int n), __own(int n); }
BOTH int of_c(void) { int (*f)(int) = cudaOwn; return call(f, 1); } //! the address of one
__host__ __device__ __forceinline__ int inner() { return call(__own, 1); } //! the address of one
__host__ __device__ __forceinline__ int outer(void) { return inner(); }
struct Own { BOTH int of_member() { return call(on_host, 1); } }; //! the address of one
BOTH int idle_address(int n) { return call(on_host, n); }
""")
        self.write("own.cu", OPENING + """#include <library.h>
struct OnHost { int operator()() { return 1; } };
UM_FUNCTION int idle(int n) { return for_the_host(n) + idle_address(n); }
__device__ int same(int n) { return n; }
__device__ int area(dim3 size) { return size.x * size.y; }
__device__ int (*table[])(int) = {same, in_table};
__global__ void g(S *s) {
    int (*late)(int) = NULL;
    for (int k = 0; k < s->n; k++, late = same)
        if (late) s->text[k] = late(k);
    s->n = called(s->n); //! comes to it
    s->n = forced(s->n); //! comes to it
    s->n = apply(OnHost()); //! comes to it
    s->n = table[s->n](1); //! comes to it
    s->n = by_address(s->n); //! comes to it
    s->n = of_c(); //! comes to it
    s->n = Own().of_member(); //! comes to it
    s->n = outer() + dim3(threadIdx).x + dim3(blockIdx).x + area(blockDim) + area(gridDim);
    for (int time = 0; time < warpSize; time++)
        s->n += call(NULL, threadIdx.z) + call(same, cudaSuccess);
#if __CUDA_ARCH__ >= 900
    s->n = for_newer(s->n); //! comes to it
#endif
}
""")
        self.generate("x.h", "-k", "own.cu", "--cuda", "-isystem", "a system")
        command = ("sh", f"{ROOT}/codegen/um_nvcc.sh", "env", NVCC, "-std=c++17", INCLUDE,
                   "-isystem", "a system", "-Xcompiler", "-w", "-Xptxas", "-O3", "-MD",
                   "--dependency-output", "x.d", "-c", "x.um.cu", "-o", "x.o")
        said = self.execute(*command, "-gencode", "arch=compute_80,code=sm_80",
                            "--generate-code=arch=compute_90,code=compute_90",
                            "--expt-relaxed-constexpr")
        self.assertEqual(said.returncode, 0, said.stderr)
        self.assert_said("a system/library.h", "warning", said.stderr)
        self.assert_said("own.cu", "note", said.stderr)
        self.assertNotIn("um/detail", said.stderr)
        self.assertTrue(self.read("x.d").startswith("x.o"))
        self.assertIn("library.h:4:", self.execute(*command, "-rdc", "true").stderr)
        self.assertEqual(self.execute(*command, "-w").stderr, "")
        self.assertNotIn("um_nvcc.sh", said.stdout + said.stderr)
        alone = self.execute(*command[3:])
        self.assertIn("start it by um_nvcc.sh", alone.stdout + alone.stderr)

    def test_a_mark_counts_however_it_is_written(self) -> None:
        self.write("system/marks.h", """#ifdef __CUDACC__
#define THERE __device__
#endif
#ifdef __cplusplus
#define IN_CXX __device__
#endif
int overloaded(int n);
#ifdef __cplusplus
static IN_CXX float overloaded(float n) { return n; }
#endif
int on_host(int n);
#define OVERLOADED(n) overloaded((float)(n))
#define ON_HOST(n) on_host(n)
""")
        self.assert_builds("k.c", """#include <marks.h>
static int unmarked(int n) { return n; }
#ifndef __cplusplus /* as CUDA's headers do */
#undef __host__
#define __host__
#endif
#define BOTH __host__ __device__
#define OPERATION(name, sign) static BOTH int op_##name(int n) { return sign n; }
#define NAME(name) own_##name
OPERATION(minus, -)
static THERE int NAME(same)(int n) { return n; }
static THERE int (bracketed)(int n) { return n; }
static UM_FUNCTION int work(int n) {
    if (n < 0) n = unmarked(n); //! unmarked is one
    n = ON_HOST(n); //! on_host is one
    return op_minus(n) + NAME(same)(n) + bracketed(n) + OVERLOADED(n);
}
UM_KERNEL void k(size_t i, S *s) { s->n = work(s->n); }
""", "-isystem", "system")

    def test_one_in_a_branch_that_nvcc_does_not_take_builds(self) -> None:
        for condition, more in (("ifdef __FAST_MATH__", " //! other code"),
                                ("if defined(isnan)", " //! other code"),
                                ("ifndef __CUDA_RUNTIME_H__", ""), ("ifndef ON_GPU", "")):
            self.write("k.c", OPENING + f"""UM_KERNEL void k(size_t i, S *s) {{
#{condition}
    s->n = rand(); //! rand is one{more}
#endif
}}
""")
            result = self.execute(UMGEN, INCLUDE, "x.h", "-k", "k.c", "--cuda",
                                  "--nvcc-flag=-DON_GPU=1", "--", "-ffast-math")
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assert_said("k.c", "warning", result.stderr)

    def test_one_that_a_cu_kernel_reaches_is_an_error(self) -> None:
        self.write("own.cu", OPENING + """static int own(int n) { return n; }
UM_FUNCTION int inner(int n) { return own(n) + //! own is one
    plain(n) + rand(); } //! plain is one //! rand is one
__device__ int outer(int n) { return inner(n); }
__global__ void g(S *s) { s->n = outer(s->n); }
""")
        self.assert_said("own.cu", "error", self.refuse("x.h", "-k", "own.cu", "--cuda"))

    def test_one_that_a_cu_kernel_may_never_make_builds(self) -> None:
        self.assert_builds("own.cu", """#define TRACE 0
constexpr int folded(int n) { return n; }
struct Dice { __host__ __device__ int rand() { return 4; } };
UM_FUNCTION int unreached(int n) { return plain(n); }
UM_FUNCTION int either(float n) { return plain(1); }
UM_FUNCTION int either(int n) { return n; }
UM_FUNCTION void trace(S *s) { puts(s->text); } //! puts is one
UM_FUNCTION void check(S *s) { if (s->n < 0) abort(); } //! abort is one
UM_FUNCTION int work(S *s) {
    const auto index = [](int n) { return n; };
    check(s);
    s->n = index(folded(Dice().rand())) + either(1) + sqrtf(2);
    if (TRACE) trace(s);
    return 0;
}
__global__ void g(S *s) { work(s); }
""")

    def test_one_that_a_system_macro_hides_from_nvcc_draws_a_warning(self) -> None:
        self.write("system/library.h", """#pragma once /* for CUDA too */
static inline int inlined(int n) { return n; }
static inline UM_FUNCTION int for_both(int n) { return inlined(n); } //! inlined is one
int declared(int n);
#define INLINED(n) inlined(n)
#define DECLARED declared
#define FOR_BOTH(rand) for_both(rand + (div_t){1}.quot)
""")
        opening = OPENING + """#include <errno.h>
#include <library.h>
#define WRAPPED(n) INLINED(n)
"""
        self.write("k.c", opening + """static UM_FUNCTION int idle(int n) { return WRAPPED(n); }
UM_FUNCTION int by_pointer(int n) { return WRAPPED(n); } //! inlined is one
UM_FUNCTION void work(S *s) {
    const int INLINED = FOR_BOTH(1) + isnan(1.0);
    assert(um_call(s->f, INLINED));
    um_atomic_add(&s->n, 1);
    um_construct(s), um_destruct(s), um_delete(um_new(S)), um_delete(um_new_array(int, 2));
    if (s->n) s->n = errno; //! a macro of the C library
}
UM_KERNEL void k(size_t i, S *s) { work(s); }
""")
        self.write("own.cu", opening + """UM_FUNCTION int either(float n) { return n; }
UM_FUNCTION int either(int n) { return DECLARED(n); } //! declared is one
UM_FUNCTION int operator+(S s, int) { return errno; } //! a macro of the C library
UM_FUNCTION void send(S *s) { um_push(s); } //! this call of um's
#define SEND send(s)
__global__ void g(S *s) { SEND, s->n = either(*s + 1); }
""")
        result = self.execute(UMGEN, "-isystem", INCLUDE[2:], "-isystem", "system", "x.h",
                              "-k", "k.c", "-k", "own.cu", "--cuda")
        self.assertEqual(result.returncode, 0, result.stderr)
        for name in "k.c", "own.cu", "system/library.h":
            self.assert_said(name, "warning", result.stderr)


if __name__ == "__main__":
    unittest.main()
