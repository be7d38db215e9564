"""What umgen refuses in SOURCES, and what it makes of the rest. tests/sources runs the results."""

import platform
import re
import unittest
from unittest import mock

from scratch import INCLUDE, NVCC, UM, UMGEN, Scratch

HEADER = "#pragma once\n" + UM + """
typedef struct Job { int n; double *v UM_LEN(n); double (*f)(double); const int *p UM_HOST; } Job;
typedef struct Owner { int *p UM_ONE UM_ALLOC; } Owner;
UM_TYPE(Owner);
UM_KERNEL void k(size_t i, Job *job);
"""
OPENING = '#include "x.um.h"\n' + "".join(
    f"#include <{name}.h>\n" for name in "assert errno math stdarg stdlib string".split())
CONSTANTS = """struct law { int id; const char *name; long weights[3]; const struct law *next; };
struct out { long n[12]; const char *name; uintptr_t bits; struct law law; struct out *next; };
const int ONE = 1, TABLE[4] = {1, 2, 3, 4};
static const struct law LAWS[] = {{0, "elastic", {1}, &LAWS[1]}, {1, "plastic", {2}, &LAWS[0]}};
const char *labels[] = {"left", "right"};
int set_by_host;
"""


class Sources(Scratch):
    options: tuple[str, ...] = ()

    def setUp(self) -> None:
        super().setUp()
        self.write("x.h", HEADER)

    def arguments(self, text: str, flags: tuple[str, ...]) -> list[str]:
        self.write("k.c", OPENING + text)
        return ["x.h", "-s", "k.c", *self.options, "--", *flags]

    def assert_refused(self, text: str, *flags: str) -> str:
        errors = self.refuse(*self.arguments(text, flags))
        self.assert_said("k.c", "error", errors)
        return errors

    def accept(self, text: str, *flags: str) -> None:
        self.generate(*self.arguments(text, flags))


class OnAnyBackEnd(Sources):
    def test_an_atomic_pragma_needs_openmp(self) -> None:
        text = """static void count(Job *job) {
#pragma omp atomic //! without OpenMP this pragma does nothing
    job->n++;
}
static void count_all(Job *job) {
#pragma omp parallel for //! (reached by k -> count_all)
    for (int k = 0; k < 2; k++) {
        _Pragma("omp atomic") job->n++;
    }
}
void unreached(Job *job) {
#pragma omp atomic
    job->n++;
}
void k(size_t i, Job *job) { count(job); count_all(job); }
"""
        self.assert_refused(text)
        self.accept(text, "-fopenmp")

    def test_a_file_has_its_own_flags_and_their_macros(self) -> None:
        self.write("k.c", OPENING + """#if !defined(_OPENMP) || !defined(__FAST_MATH__)
#error
#endif
void k(size_t i, Job *job) {
#pragma omp atomic
    job->n++;
}
""")
        self.generate("x.h", "-s", "k.c", "--source-flag=-fopenmp", "--source-flag=-Ofast")

    def test_what_clang_cannot_read_matters_only_if_it_is_reached(self) -> None:
        text = """static int seen;
int nested(void) { int inner(void) { return seen++; } return inner(); } //! Clang cannot compile
void k(size_t i, Job *job) { job->n = seen + USE; }
"""
        self.assertIn("(reached by k -> nested)", self.assert_refused(text, "-DUSE=nested()"))
        self.accept(text, "-DUSE=0")
        self.assertIn('alias("seen")', self.read("x.um.1.h"))

    def test_only_the_globals_that_may_change_are_arguments(self) -> None:
        self.accept("""static int read_only[2] = {1, 2}, assigned, passed[2], unused;
static struct { int a[2]; } member_read, member_set;
const int constant = 1;
void on_host(void) { assigned++; unused = 1; member_set.a[1] = 2; memset(passed, 1, 8); }
void k(size_t i, Job *job) {
    job->n = read_only[i] + assigned + passed[i] + (member_read).a[i] + member_set.a[i] + constant +
             sizeof unused;
}
""")
        self.assertEqual(re.findall(r'alias\("(\w+)"', self.read("x.um.1.h")),
                         ["assigned", "passed", "member_set"])
        self.assertNotIn("constant", self.read("x.um.c"))

    def test_a_kernel_of_an_included_header_may_be_defined(self) -> None:
        self.write("outer.h", '#include "x.h"\n')
        self.write("k.c", '#include "outer.um.h"\nvoid k(size_t i, Job *job) {}\n')
        self.generate("outer.h", "-s", "k.c")
        self.assertIn("um_impl_launch_n_k", self.read("outer.um.h"))

    def test_wrong_command_lines(self) -> None:
        self.write("k.c", "")
        self.assertIn("given twice", self.refuse("x.h", "-s", "k.c", "-k", "k.c", status=2))
        self.assertIn("must follow", self.refuse("x.h", "--source-flag=-DA", status=2))
        self.assertIn("cannot run ./none", self.refuse("x.h", "--cc", "./none", status=2))
        self.assertIn("cannot read none.c", self.refuse("x.h", "-s", "none.c"))
        self.write("k.c", "int outside = ;\n")
        self.assertIn("k.c:1:15: error", self.refuse("x.h", "-s", "k.c"))


@unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
class ForTheGpu(Sources):
    options: tuple[str, ...] = ("--cuda", "--nvcc", NVCC)

    def test_a_constant_in_a_header_links_once_and_leaves_no_scratch_folder(self) -> None:
        self.write("x.h", HEADER + "UM_CONSTANT const int table[2] = {3, 4};\n")
        with mock.patch.dict("os.environ", TMPDIR=str(self.folder / "absent")):
            self.accept("void k(size_t i, Job *job) { job->n = table[i]; }\n")
        self.assertEqual(list(self.folder.glob("absent/*")), [])

    def test_functions_that_the_gpu_lacks(self) -> None:
        errors = self.assert_refused("""int elsewhere(void);
double untyped();
__attribute__((weak)) int weak(void) { return 1; }
__attribute__((weak)) const int weak_table[2] = {1}; //! weak_table is weak
static void save(void) { fopen("x", "w"); } //! lacks fopen; list the file that defines it
static void middle(void) { save(); }
static double noisy(double x) { return x + rand(); } //! (reached by k -> noisy)
void k(size_t i, Job *job) {
    Owner owner;
    middle();
    job->v = malloc(8); //! lacks malloc; use um_new_array and um_delete
    job->n = elsewhere(); //! lacks elsewhere
    job->n = strcoll((char *)job->v, "x"); //! lacks strcoll; the locale is the host's
    job->n = errno; //! errno is the host's
    job->n = weak() + weak_table[i]; //! weak is weak
    job->n = printf("x"); //! cannot tell how much it has printed
    job->n = untyped(1); //! defined with other types
    job->v[0] = (i ? noisy : sin)(1);
    fputs("x", stderr); //! lacks fputs; print with printf //! stderr is a stream of the host's
    um_sync(); //! works only on the host
    um_construct(&owner);
    if (0) exit(1);
}
double untyped(double x) { return x; }
""")
        self.assertRegex(errors, r"(?s)k -> middle -> save\).*k\.c:13:\d+: note: save is reached")
        self.assertRegex(errors, "cannot construct or destruct a type with UM_ALLOC")

    def test_objects_that_a_kernel_cannot_make(self) -> None:
        self.write("foreign.h", "#pragma once\n" + UM
                   + "typedef struct Other { int n UM_DEFAULT(1); } Other; UM_TYPE(Other);\n")
        self.generate("foreign.h")
        self.assert_refused("""void k(size_t i, Job *job) {
    um_delete(um_new(Owner));
    um_delete(job->v, .count = 1); //! um_delete takes no options in a kernel
    job->v = um_resize(job->v, 2); //! works only on the host
    job->v = um_new_array_in(UM_SPACE_PINNED, double, 2); //! works only on the host
}
""")
        text = '#include "foreign.um.h"\nvoid k(size_t i, Job *job) { job->n = um_new(Other)->n; }'
        self.assertRegex(self.refuse(*self.arguments(text, ())),
                         r"(?s)makes only the types of its own um_generate.*k\.c:9:\d+: note")

    def test_parts_of_the_language_that_the_gpu_lacks(self) -> None:
        self.assert_refused("""#include <alloca.h>
#include <omp.h>
#include <setjmp.h>
struct __attribute__((aligned(16))) pair { long a, b; };
struct __attribute__((scalar_storage_order("big-endian"))) wire { int n; };
static void note(int n, ...) {}
int each;
#pragma omp threadprivate(each)
static void in_both(Job *job) {
#pragma acc atomic
#pragma omp atomic
    job->n++;
}
static const struct { int n; long double x; } table[2] = {{1, 2}}; //! holds a long double
void k(size_t i, Job *job) {
    __asm__("nop"); //! inline assembly
    job->v[0] *= 1.1L; //! no long double
    job->v[1] = (__int128)i << 70; //! between __int128 and floating point
    memset(alloca(i), 0, i); //! no alloca
    job->n = table[i].n + omp_get_thread_num(); //! of OpenMP, the GPU has only atomic and simd
    job->p = __builtin_return_address(0); //! is for the host's processor
    __atomic_fetch_add((__int128 *)job->v, 1, 0); //! no atomics of more than 64 bits
    note(1, job->v, "text", (struct pair){1}); //! aligned to more than 8 bytes
    job->n = each; //! each is threadprivate
    job->n = setjmp(*(jmp_buf *)job->v); //! lacks _setjmp
    job->n = ((struct wire *)job->v)->n; //! no scalar_storage_order
    in_both(job);
#pragma acc atomic //! built without OpenACC
    job->n++;
    job->p = i ? &&here : &&there; //! no addresses of labels
    goto *job->p;
here:
#pragma omp parallel //! of OpenMP
    ;
there:;
}
""", "-fopenmp")

    def test_layouts_that_only_gcc_has(self) -> None:
        self.assert_refused("""struct flags { int plain : 3; unsigned sure : 3;
    int signed first : 3, said : 3;
    int32_t by_typedef : 3; wchar_t plain_by_typedef : 3; };
struct __attribute__((scalar_storage_order("big-endian"))) wire { int n; };
void k(size_t i, Job *job) {
    memcpy(job->v, &(struct wire){job->n}, 4); //! no scalar_storage_order
    job->n += ((struct flags *)job->v)->plain; //! cannot be built with -funsigned-bitfields
    job->n += ((struct flags *)job->v)->sure;
    job->n += ((struct flags *)job->v)->said + ((struct flags *)job->v)->by_typedef;
    job->n += ((struct flags *)job->v)->plain_by_typedef; //! cannot be built with
}
""", "-funsigned-bitfields")
        text = "void k(size_t i, Job *job) { job->n = 1; } //! no scalar_storage_order, which\n"
        self.assert_refused(text, "-fsso-struct=big-endian")
        self.accept(text, "-fsso-struct=little-endian")
        self.write("wire.h", '_Pragma("scalar_storage_order  big-endian")\n')
        self.assert_refused('#include "wire.h"\n' + text)

    def test_a_pragma_for_byte_order_refuses_only_what_it_may_apply_to(self) -> None:
        big, usual = (f"#pragma scalar_storage_order {to}\n" for to in ("big-endian", "default"))
        self.assert_refused(f"""#if 0\n{big}#endif
struct before {{ int n; }};\n{big}struct wire {{ int n; }};\n{usual}struct after {{ int n; }};
void k(size_t i, Job *job) {{
    job->n = ((struct before *)job->v)->n + ((struct after *)job->v)->n;
    job->n += ((struct wire *)job->v)->n; //! no scalar_storage_order; swap
}}
""")
        text = "void k(size_t i, Job *job) { job->n = 1; } //! no scalar_storage_order, which\n"
        for opening in (f"#ifndef __clang__\n{big}#endif\n", f"#if 0\n#else\n{big}#endif\n",
                        f"{big}#include <time.h>\n{usual}", f"{big}#ifdef X\n{usual}#endif\n"):
            self.assert_refused(opening + text)

    def test_arithmetic_that_gcc_does_in_a_bit_fields_width(self) -> None:
        text = """struct wide { uint64_t id : 40, other : 48, full : 64; int64_t step : 40; };
#define SHIFTED(x, by) ((x) << (by))
#define SUM(a, b) a + b
void k(size_t i, Job *job) {
    struct wide *w = (struct wide *)job->v;
    uint64_t *out = (uint64_t *)job->p;
    out[0] = w->id << i; //! for GCC this bit-field has a type of 40 bits
    out[1] = w->id + w->other; //! 48 bits
    out[2] = ~w->id; //! 40 bits
    out[3] = -w->id; //! 40 bits
    out[4] = (w->id >> 1 | 1) * 3; //! 40 bits
    out[5] = (i ? w->id : 0) - 1; //! 40 bits
    out[6] = w->id++ + 1; //! 40 bits
    out[7] = SHIFTED(w->id, i) & i; //! 40 bits
    out[8] = SUM(w->id, 1); //! 40 bits
    out[9] = w->id == -1; //! 40 bits
    out[10] = w->id ^ job->n; //! 40 bits
    out[11] = i ? w->id : -1; //! 40 bits
    out[12] = w->step * w->step; //! 40 bits
    out[12] = w->id < (long)i; //! 40 bits
    job->v[0] = w->id - 5L; //! 40 bits
    w->id /= job->n; //! 40 bits
    w->other = w->id + 1; //! 40 bits
    w->id = (w->id + 1) >> 1; //! 40 bits
    job->n = (_Bool)(w->id + 1); //! 40 bits
    out[13] = ((size_t)w->id << 8) + (w->id >> 8 & 1) + (w->id < 8) + w->id * i + (w->full << 8);
    out[14] = ((w->id + 1) & 0xffffffffff) + i + (w->step < job->n) + w->id / 3 + (i << w->id);
    w->id = w->id * 5 + 1, w->other += w->other << 1, w->id--;
    job->n = w->id - 1;
    out[15] = w->id - 5L;
    job->v[1] = w->id * 0.5 + +w->id;
}
"""
        for name, macro in (("gcc", "__GNUC__"), ("clang", "__clang__")):
            self.write(name, f"#!/bin/sh\necho '#define {macro} 1'\n")
            (self.folder / name).chmod(0o755)
        self.options += ("--cc", "./gcc")
        self.assert_refused(text)
        self.options += ("--cc", "./clang")
        self.accept(text)

    def test_a_word_may_give_a_function_an_address(self) -> None:
        self.write("x.h", HEADER + """static inline int at(const char *p) { return p ? *p : 0; }
typedef struct { int n; const char *s UM_STR; char *p UM_LEN(at(s + n)) UM_ALLOC; } T;
UM_TYPE(T);
""")
        self.accept("void k(size_t i, Job *job) { um_new(T); }\n")

    def test_a_wide_bit_field_in_a_word(self) -> None:
        self.write("gcc", "#!/bin/sh\necho '#define __GNUC__ 1'\n")
        (self.folder / "gcc").chmod(0o755)
        self.options += ("--cc", "./gcc")
        self.write("x.h", HEADER + """struct Head { uint64_t size : 40; };
typedef struct { struct Head *h UM_ONE; char *p UM_LEN(h->size * 2) UM_ALLOC; } Read;
typedef struct { struct Head *h UM_ONE; char *p UM_LEN(~h->size) UM_ALLOC; } Odd; //! 40 bits
typedef struct { struct Head *h UM_ONE; char *p UM_LEN(~(uint64_t)h->size) UM_ALLOC; } Cast;
UM_TYPE(Read); UM_TYPE(Odd); UM_TYPE(Cast);
""")
        errors = self.refuse(*self.arguments(
            "void k(size_t i, Job *job) { um_new(Read); um_new(Odd); um_new(Cast); }\n", ()))
        self.assert_said("x.h", "error", errors)
        self.assertEqual(re.findall(r"([\w.]+):\d+:\d+: (\w+): ", errors),
                         [("x.h", "error"), ("k.c", "note")])

    def test_an_array_that_the_gpu_cannot_size(self) -> None:
        self.assert_refused("""static double work(int n, size_t i) {
    double room[n]; //! cannot size this array, whose length is not known until it runs
    for (int k = 0; k < n; k++) room[k] = k;
    return room[i];
}
void k(size_t i, Job *job) { job->v[i] = work(job->n, i); }
""")

    def test_stores_to_globals_by_any_way(self) -> None:
        self.assert_refused("""int direct, by_call, by_result, by_copy, atomic, in_struct;
int filled_in, kept, by_pointer, in_array, by_number;
double by_library;
_Thread_local int own;
extern int unsized[];
struct { int n, more[]; } open_ended = {1, {2}};
int rounded[8];
static int *const fixed[] = {0, &direct}; //! fixed starts with the address of direct
static int *const literal[] = {0, (int[]){1}}; //! a compound literal that may change
void on_host(int n) { *literal[n] = 2; }
struct pair { const int *in; int *out; long more; };
static void set(int *p) { *p = 1; } //! cannot store to the global by_call
static int *same(int *p) { return p; }
static void run(struct pair p) { *p.out = *p.in; } //! the global in_struct
static void fill(struct pair *p) { p->out = &filled_in; }
static void poke(int *p, int n) { p[n] = 0; } //! the global by_pointer
static int next(void) { static int calls; return calls++; } //! the static calls may be written
static int next_here(void) { static _Thread_local int n; return n++; } //! the static n may be
int lend(void (*on_host)(int *, float)) {
    static int lent;
    if (on_host) on_host(&lent, 1); //! the static lent may be written
    return 0;
}
void k(size_t i, Job *job) {
    lend(NULL);
    job->n = next_here() + open_ended.more[0]; //! open_ended ends in an array of no stated size
    *(int *)(((uintptr_t)rounded + i) / 8 * 8) = 0; //! the global rounded
    direct = 1; //! cannot store to the global direct
    set(&by_call);
    *same(&by_result) = 2; //! the global by_result
    memcpy(&by_copy, job, 4); //! the global by_copy
    um_atomic_add(&atomic, 1); //! the global atomic
    modf(1.5, &by_library); //! the global by_library
    run((struct pair){&job->n, &in_struct});
    struct pair p;
    fill(&p);
    *p.out = next(); //! the global filled_in
    (i ? poke : NULL)(&by_pointer, 0);
    int *either[] = {&job->n, &in_array};
    *either[i] = 0; //! the global in_array
    *(int *)((uintptr_t)&by_number + i) = 0; //! the global by_number
    job->p = &kept; //! the address of the global kept is kept where umgen cannot follow it
    job->n = own; //! own is thread-local
    job->n = unsized[i]; //! unsized has no known size
    job->n = *fixed[i] + *literal[i];
}
""")

    def test_stores_to_globals_through_integers_and_bytes(self) -> None:
        self.assert_refused("""int in_words, in_union, by_bytes, filled, atomic;
double by_library;
typedef union { long n; int *p; } either;
static void set(either to) { *to.p = 1; } //! may store to the global in_union
static void copy(char *to, const char *from, size_t n) { while (n--) *to++ = *from++; }
#define HIDDEN(p) ((void *)(uintptr_t[]){(uintptr_t)(p) + i, (uintptr_t)job->v}[i])
void k(size_t i, Job *job) {
    *(int *)HIDDEN(&in_words) = 1; //! may store to the global in_words
    memset(HIDDEN(&filled), 0, 4); //! the global filled
    um_atomic_add((int *)HIDDEN(&atomic), 1); //! the global atomic
    modf(1.5, HIDDEN(&by_library)); //! the global by_library
    either both[2];
    both[0].p = &in_union;
    both[1].p = &job->n;
    set(both[i]);
    int *p = &by_bytes, *q;
    copy((char *)&q, (char *)&p, sizeof p);
    *q = 1; //! the global by_bytes
}
""")

    def test_reads_through_a_globals_address_are_no_stores(self) -> None:
        self.accept("""double table[8];
char name[8];
struct pair { const double *in; double *out; long more; };
static __attribute__((noinline)) void run(const struct pair *p) { *p->out = *p->in; }
static double *at(double *p, size_t i) { return p + i; }
void k(size_t i, Job *job) {
    run(&(struct pair){table, job->v});
    *at(job->v, i) = *at(table, i);
    job->n = strchr(name, 'x') - name + (uintptr_t)table % 8;
    memcpy(job->v, table, sizeof table);
    printf("%s", name);
    long __isoc23_strtol(const char *, char **, int); /* as glibc 2.38 calls it */
    job->n += __isoc23_strtol(name, NULL, 0);
}
""")

    def test_an_open_order_of_arguments_draws_a_warning(self) -> None:
        arguments = self.arguments("""
static double draw(unsigned *seed) { return *seed = *seed * 5 + 1; }
static double peek(unsigned *seed) { return *seed; }
static int bump(unsigned *seed) { return ++*seed; }
double only_on_host(unsigned *seed) { return hypot(draw(seed), draw(seed)); }
void k(size_t i, Job *job) {
    struct world { unsigned seed; } *w = (struct world *)job->v, own = {1};
    job->v[1] = hypot(draw(&w->seed), 2 * draw(&w->seed)); //! in an order that C leaves open
    job->v[(int)draw(&w->seed)] = draw(&w->seed); //! what another operand uses
    job->v[w->seed] = draw(&w->seed); //! draw may change
    job->v[own.seed] = draw(&w->seed);
    job->v[own.seed] = draw(i ? &w->seed : &own.seed); //! draw may change
    int (*const ways[])(unsigned *) = {bump, NULL};
    job->v[w->seed] = ways[i](&w->seed); //! may change
    job->v[2] = hypot(draw(&w->seed), draw(&own.seed)) + hypot(peek(&w->seed), peek(&w->seed));
}
""", ())
        result = self.execute(UMGEN, INCLUDE, *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assert_said("k.c", "warning", result.stderr)

    def test_a_constants_address_is_not_compared_with_a_pointer_from_elsewhere(self) -> None:
        errors = self.assert_refused(CONSTANTS + """
static int same(const void *a, const void *b) { return a == b; } //! (reached by k -> is_x -> same)
static int is_x(const void *p) { return same(p, &ONE); }
void k(size_t i, Job *job) {
    struct out *out = (struct out *)job->v;
    out->n[0] = job->p == &ONE; //! compares a pointer from elsewhere with what may be the address
    out->n[1] = same(TABLE + i, &ONE) + is_x(job->p);
    out->n[2] = job->p - TABLE; //! subtracts
    out->n[3] = TABLE + 4 - job->p; //! the constant TABLE
    out->n[4] = job->p >= TABLE; //! compares
    out->n[5] = job->p == &set_by_host; //! the global set_by_host
    out->n[6] = out->name == LAWS[i].next->name; //! a string literal
    out->n[7] = out->name == labels[i]; //! a string literal
    out->n[8] = out->bits == (uintptr_t)&ONE; //! compares
    out->n[9] = (i ? job->p : &ONE) == (job->n ? &ONE : job->p); //! compares
    out->n[10] = memcmp(&job->p, &(const int *){&ONE}, 8); //! the constant ONE
    const int *expected = &ONE, *last = NULL;
    __atomic_compare_exchange_n(&job->p, &expected, NULL, 0, 0, 0); //! compares
    for (int k = 0; k < job->n; k++) {
        const int *next = k % 2 ? job->p : &ONE;
        out->n[k] += last == next; //! compares
        last = next;
    }
}
""")
        self.assertRegex(errors, r"k\.c:\d+:\d+: note: is_x is reached from here")

    def test_a_static_is_compared_only_if_its_address_stays_in_its_file(self) -> None:
        names = "stored returned launched listed exported aliased placed punned swapped".split()
        self.assert_refused("""static const int kept[2] = {1}, in_table[2] = {2};
static const int *const table[] = {in_table, in_table + 1};
static int set_by_host[2];
static const int stored[2], returned[2], launched[2], listed[2], exported[2], aliased[2],
    placed[2] __attribute__((used, section("laws"))), punned[2], swapped[2];
extern const int other_name[2] __attribute__((alias("aliased")));
static const int *const list[] = {listed, listed + 1};
const int *const for_all[] = {exported};
const int *on_host(Job *job, int n) {
    set_by_host[n] = kept[n] + *table[n];
    job->p = n ? stored : list[n];
    um_launch(k, 1, (Job *)launched);
    const uintptr_t words[] = {(uintptr_t)punned + n, 0};
    job->p = (const int *)words[n];
    __atomic_exchange_n(&job->p, swapped, 0);
    return returned;
}
void k(size_t i, Job *job) {
    const int *at = job->p, *end = at + job->n;
    if (!at) at = kept, end = kept + 2;
    while (at < end) job->v[end - at++] = job->p == table[i] || job->p == set_by_host;
""" + "".join(f"    job->n += job->p == {n}; //! the constant {n},\n" for n in names) + "}\n")
        self.assert_refused("""static const int deep[2] = {1};
static const int *descend(Job *job, const int *p, int n) {
    if (n) return job->p = descend(job, p, n - 1), NULL;
    return p + 1;
}
void on_host(Job *job) { descend(job, deep, 1); }
void k(size_t i, Job *job) { job->n = job->p == deep + 1; } //! the constant deep
""")
        self.assert_refused("""static const int unseen = 1;
void on_host(Job *job) { void nested(void) { job->p = &unseen; } nested(); }
void k(size_t i, Job *job) { job->n = job->p == &unseen; } //! make the variable static and keep
""")
        self.assert_refused("""static const int unseen = 1;
const struct { double root; const int *p; } by_gcc[1] = {{sqrt(2.0), &unseen}};
void k(size_t i, Job *job) { job->n = job->p == &unseen; } //! the constant unseen
""")

    def test_callbacks_of_one_type_keep_their_contexts_apart(self) -> None:
        text = CONSTANTS + """
struct integrand { double (*f)(double, const void *); const void *with; };
static double by_table(double x, const void *with) { return x * **(const int *const *)with; }
static double by_count(double x, const void *with) { return x * *(const long *)with; } //! a number
static double sum(const struct integrand *of) { return of->f(0, of->with) + of->f(1, of->with); }
void k(size_t i, Job *job) {
    job->v[0] = sum(&(struct integrand){FIRST, &(const int *){TABLE + i}}) +
                sum(&(struct integrand){by_count, &(long){job->n}}) + by_count(1, job->v);
}
"""
        self.accept(text, "-DFIRST=by_table")
        self.assert_refused(text, "-DFIRST=i ? by_table : by_count")
        self.assert_refused(text, "-DFIRST=(double (*)(double, const void *))job->f")

    def test_a_constants_address_is_no_number(self) -> None:
        self.assert_refused(CONSTANTS + """void k(size_t i, Job *job) {
    struct out *out = (struct out *)job->v;
    out->n[0] = (uintptr_t)&TABLE[i] >> 4; //! makes a number of what may be the address of
    out->n[1] = (uintptr_t)LAWS[i].name % 61; //! makes a number
    out->n[2] = (uintptr_t)(TABLE + i) % 64; //! makes a number
    out->n[3] = out->n[(unsigned)(uintptr_t)(TABLE + i)]; //! makes a number
    out->n[4] = out->bits - ((uintptr_t)TABLE + i); //! makes a number
    out->n[5] = __builtin_bswap64((uintptr_t)(TABLE + i)); //! makes a number
    job->v[0] = (uintptr_t)&ONE; //! makes a number
    out->n[6] = (uintptr_t)(TABLE + i) - (uintptr_t)&ONE; //! subtracts
    out->n[7] = (uintptr_t)(TABLE + i) > 1UL << 46; //! compares
    out->n[8] = (uintptr_t)(TABLE + i) % job->n == 0; //! makes a number
    out->n[9] = ((uintptr_t)job | (uintptr_t)TABLE) & 63; //! makes a number
}
""")

    def test_a_constants_address_is_not_stored_by_any_way(self) -> None:
        self.assert_refused(CONSTANTS + """struct view { const char *text; size_t n; };
static void fail(struct out *out, const char *why) { out->name = why; } //! (reached by k -> fail)
static struct view view_of(const char *text) { return (struct view){text, strlen(text)}; }
static const char *name_of(struct law law) { return law.name; }
static void keep(struct out *out, ...) {
    va_list rest;
    va_start(rest, out);
    out->name = va_arg(rest, const char *); //! a string literal
    out->bits = va_arg(rest, uintptr_t); //! a string literal
    va_end(rest);
}
static void copy(char *to, const char *from, size_t n) { while (n--) *to++ = *from++; } //! stores
void k(size_t i, Job *job) {
    struct out *out = (struct out *)job->v;
    job->p = &ONE; //! stores what may be the address of the constant ONE, of which the GPU has
    fail(out, "diverged");
    keep(out, "diverged", "twice");
    job->v[0] = (union { const int *p; double d; }){TABLE + i}.d; //! the constant TABLE
    const union { const char *p; double d; } puns[2] = {{"one"}, {labels[i]}};
    job->v[1] = puns[i].d; //! a string literal
    out->name = labels[i]; //! a string literal
    out->name = view_of("text").text; //! a string literal
    out->name = (i ? name_of : NULL)(LAWS[i]); //! a string literal
    out->name = strchr(LAWS[i].next->name, 'a'); //! a string literal
    out->name = __func__; //! stores
    out->bits = (uintptr_t)TABLE + i; //! the constant TABLE
    out->law = LAWS[i]; //! stores
    copy((char *)&out->law, (const char *)&LAWS[1], sizeof *LAWS);
    __atomic_exchange_n(&job->p, TABLE, 0); //! the constant TABLE
    strtol("12 monkeys", (char **)&out->name, 10); //! a string literal
    const int *stack[4] = {job->p, TABLE}, **top = stack + i, ***handle = &top;
    memmove(stack + 1, stack, 3 * sizeof *stack);
    job->p = (*handle)[3]; //! the constant TABLE
    struct out own;
    out->next = &own;
    own.name = "lent"; //! a string literal
}
""")

    def test_addresses_of_constants_that_stay_in_the_kernel_are_free(self) -> None:
        self.accept(CONSTANTS + """#include <ctype.h>
struct view { const char *text; size_t n; };
struct parser { const char *at, *end; char word[16]; int depth, counts[4]; struct law laws[2]; };
static struct view view_of(const char *text) { return (struct view){text, strlen(text)}; }
static int sum(const int *at, const int *end) { return at < end ? *at + sum(at + 1, end) : 0; }
static void set(const int **to, const int *p) { *to = p; }
static int weigh(struct law law) { law.name = "own"; return law.weights[law.id] * *law.name; }
static void parse(struct parser *p, size_t i) {
    for (char *to = p->word; p->at != p->end && isalpha(*p->at);) *to++ = *p->at++;
    um_atomic_add(&p->depth, p->word[i] * p->counts[i]++ * p->laws[i].id);
}
static int is_aligned(const void *p, size_t to) { return (uintptr_t)p % to == 0; }
static int is_on(const void *p, int boundary) { return !((uintptr_t)p & (boundary - 1)); }
static const struct { const char *name; double x, y, z; } SITES[] = {{"a", 1}, {"b", 2}};
static int note(const char *format, ...) {
    va_list rest;
    va_start(rest, format);
    const int n = 2 * va_arg(rest, int);
    vprintf(format, rest);
    va_end(rest);
    return n;
}
void k(size_t i, Job *job) {
    struct out *out = (struct out *)job->v;
    const int *own, *either = i ? TABLE : job->p;
    set(&own, TABLE + i);
    set(&job->p, job->p + 1);
    out->n[0] = (own == &ONE) + (own - TABLE) + (LAWS[i].next == LAWS) + (either == NULL);
    out->n[1] = sum(TABLE, TABLE + i) + sum(job->p, job->p + i) + sum(either, either + i);
    out->n[2] = view_of(LAWS[i].name).n * LAWS[i].weights[job->n] * weigh(out->law);
    out->n[3] = strchr(labels[i], 'e') - labels[i] + strcmp(out->name, "elastic");
    out->n[4] = ((uintptr_t)own & 63 ? 1 : 2) + (uintptr_t)own % 4 + (own == (int *)-1);
    out->n[5] = *(const int *)((uintptr_t)TABLE + 4 * i) * note("%s %p", 1, "text", own);
    struct parser parser = {LAWS[i].name, LAWS[i].name + 3, .laws = {LAWS[i], out->law}};
    parse(&parser, i);
    out->n[6] = parser.depth + (parser.word + i - 8)[0] * 2;
    out->n[7] = is_aligned(own, 16) + is_on(own, 16) + !(((uintptr_t)own | (uintptr_t)job) & 15);
    job->v[0] = (&SITES[i].x)[job->n];
    memcpy(out->n, parser.word, i);
    memcpy(out->law.weights, LAWS[i].weights, sizeof LAWS->weights);
}
""")

    def test_addresses_are_followed_where_the_calls_are_too_many_to_write_out(self) -> None:
        opening = CONSTANTS + """struct frame { struct frame *up; const int *p; };
static void set(const int **to, const int *p) { *to = p; }
static int f60(Job *job, struct frame **top) { return !(job->p = (*top)->p); } //! constant TABLE
""" + "".join(f"static int f{n}(Job *, struct frame **);\n" for n in range(60))
        circles = [[n + 1, n * 7 % 60, n * 11 % 60] for n in range(60)]
        doubling = [[n + 1, n + 1] for n in range(60)]
        for first, callees in ((0, circles), (0, doubling), (49, doubling)):
            self.assert_refused(opening + "".join(f"""
static int f{n}(Job *job, struct frame **top) {{
    struct frame own = {{*top, (*top)->p}};
    *top = &own;
    return job->n ? 0 : {" + ".join(f"f{to}(job, top)" for to in callees[n])};
}}
""" for n in range(60)) + f"""void k(size_t i, Job *job) {{
    struct frame first = {{0}}, *top = &first;
    set(&first.p, TABLE);
    set(&job->p, job->p + 1);
    f{first}(job, &top);
}}
""")

    def test_recursion_may_fill_an_array_with_a_globals_address(self) -> None:
        text = """int global[2];
static void fill(int **at, int n) { *at = global; if (n) fill(at + 1, n - 1); }
void k(size_t i, Job *job) { int *all[4]; fill(all, 3); USE; } //! cannot store to the global
"""
        self.accept(text, "-DUSE=job->n = *all[i]")
        self.assert_refused(text, "-DUSE=*all[i] = 1")

    def test_a_function_that_misuses_an_address_is_kept_from_pointers(self) -> None:
        self.accept("""static const char *kept;
double fit(double x) { return x; }
double unfit(double x) { return kept == "text"; }
void on_host(void) { kept = "text"; }
void k(size_t i, Job *job) { job->v[i] = job->f(1); }
""")
        self.assertEqual(re.findall(r'{"(\w+)", \(um_any_fn', self.read("x.um.c")), ["fit"])

    def test_a_constant_that_only_gcc_can_compute_comes_from_the_host(self) -> None:
        self.accept("""static const double half = 0.5, root = sqrt(2.0), unused = 2 * root,
    pair[2] = {1, exp(1.0)};
#define ANGLE atan(1.0)
const double angle = ANGLE;
void k(size_t i, Job *job) { job->v[i] = half * root * pair[1] * angle; }
""")
        self.assertEqual(re.findall(r"void, &\w*?([a-z]+)\), \d+, 1", self.read("x.um.c")),
                         ["root", "pair", "angle"])
        self.assertEqual(self.read("x.um.ptx").count("mul.rn.f64"), 3)

    def test_recursion_gets_its_stack_on_top_of_the_kernels_variables(self) -> None:
        self.accept("""static int walk(int n) { return n < 2 ? n : walk(n - 1) * walk(n - 2) + 1; }
void k(size_t i, Job *job) {
    volatile char room[30000];
    job->n = room[i] = walk(job->n);
}
""")
        self.assertIn(f"um_entries, 1, {30000 + 8192}, NULL", self.read("x.um.c"))

    def test_a_long_run_of_bit_fields_moves_nothing(self) -> None:
        self.accept("""struct run { long first; unsigned long a : 64, b : 16; long last; };
struct run shared;
void k(size_t i, Job *job) {
    struct run copy = *(struct run *)job;
    job->n = copy.last + shared.last;
}
""")
        self.assertEqual(re.findall(r"ld\.(\w+).*\+(\d+)\]", self.read("x.um.ptx")),
                         [("param", str(16 + 24)), ("global", "24")])

    def test_files_may_share_a_tentative_definition_where_the_flags_allow(self) -> None:
        self.write("other.c", "int shared;\n")
        self.options += ("-s", "other.c")
        self.accept("int shared;\n"
                    "void k(size_t i, Job *job) { job->n = shared; }", "-fcommon")

    def test_what_no_kernel_reaches_may_do_anything(self) -> None:
        self.write("lib.h",
                   "void drop(void *);\n__attribute__((malloc(drop, 1))) void *get(void);\n")
        self.accept("""#include "lib.h"
#include <omp.h>
double fit(double x) { return x; }
double unfit(double x) { return x * rand(); }
__attribute__((constructor)) static void on_host(void) {
    int nested(void) { return 1; }
#define KEPT 2
    __asm__("nop");
}
long double wide(long double x) {
#pragma omp parallel
    x += omp_get_thread_num();
    return x;
}
void k(size_t i, Job *job) { job->v[i] = job->f(KEPT); }
""", "-fopenmp")
        self.assertEqual(re.findall(r'{"(\w+)", \(um_any_fn', self.read("x.um.c")), ["fit"])
        self.assertNotIn("#include", self.read("x.um.cu"))

    def test_the_targets_flags_apply(self) -> None:
        text = "void k(size_t i, Job *job) { assert(i); job->v[i] = job->v[0] * job->v[1] + 1; }"
        self.accept(text)
        self.assertRegex(self.read("x.um.ptx"), r"(?s)__assertfail.*mul\.rn\.f64")
        self.assertNotIn("fma.", self.read("x.um.ptx"))
        for flag in ("-ffp-contract=fast", "-Ofast"):
            self.accept(text, "-DNDEBUG", flag)
            self.assertIn("fma.rn.f64", self.read("x.um.ptx"))
            self.assertNotIn("__assertfail", self.read("x.um.ptx"))

    @unittest.skipUnless(platform.machine() == "x86_64", "-mfma is for x86")
    def test_a_host_that_fuses_unasked_draws_a_warning(self) -> None:
        text = """static double twice(double x) { return 2 * x + 1; }
void k(size_t i, Job *job) { job->v[i] = job->v[0] * job->v[1] + twice(i); }
"""
        for flags, count in (("-O2 -mfma", 1), ("-O2", 0), ("-O2 -mfma -ffp-contract=off", 0)):
            result = self.execute(UMGEN, INCLUDE, *self.arguments(text, tuple(flags.split())))
            self.assertEqual((result.returncode, result.stderr.count("add -ffp-contract=off")),
                             (0, count), flags)

    def test_an_atomic_sum_is_one_instruction(self) -> None:
        self.accept("void k(size_t i, Job *job) {\n#pragma omp atomic\njob->v[0] -= i;\n"
                    "*(_Atomic double *)job->v += 2;\n}", "-fopenmp")
        self.assertEqual(re.findall(r"atom\.global\.(\w+)", self.read("x.um.ptx")), ["add", "add"])

    def test_an_unchanged_file_is_not_compiled_again(self) -> None:
        self.write("value.h", "#define VALUE 111\n")
        self.write("other.c", '#include "value.h"\nint other(void) { return VALUE; }\n')
        self.write("k.c",
                   OPENING + "int other(void);\nvoid k(size_t i, Job *j) { j->n = other(); }")
        command = (UMGEN, INCLUDE, "x.h", "-s", "k.c", "-s", "other.c", *self.options)
        self.succeed(*command)
        before = {path.name: path.stat().st_ino for path in self.folder.glob("*.cache")}
        self.write("value.h", "#define VALUE 222\n")
        self.succeed(*command)
        self.assertEqual([name for name, number in before.items()
                          if (self.folder / name).stat().st_ino != number], ["x.um.2.cache"])
        self.assertIn(" 222;", self.read("x.um.ptx"))

    def test_limits_and_missing_tools_are_named(self) -> None:
        self.write("x.h", UM + "struct Big { char b[5000]; };\n"
                   "UM_KERNEL static inline void k(size_t i, struct Big big) {}\n")
        self.assertIn("take 5000 bytes, and a GPU has room for",
                      self.refuse(*self.arguments("", ())))
        self.write("x.h", UM + "UM_KERNEL static inline void k(size_t i) {}\n")
        self.assertIn("name its nvcc with --nvcc",
                      self.refuse("x.h", "-s", "k.c", "--cuda", "--nvcc", "./none"))
        self.assertIn("nvcc cannot assemble",
                      self.refuse("x.h", "-s", "k.c", *self.options, "--nvcc-flag=-arch=sm_1"))


if __name__ == "__main__":
    unittest.main()
