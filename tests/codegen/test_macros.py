"""The macros in a word's argument are expanded once, as they are in C at that place."""

import os
import pathlib
import re
import shutil
import unittest

from scratch import CC, INCLUDE, NVCC, UM, UMGEN, Scratch

LIBUM = pathlib.Path(os.environ["LIBUM"]).parent
PADDED = "#pragma once\n" + UM + """
UM_FUNCTION static inline int padded(int n) { return (n + 3) / 4 * 4; }
#define padded(n) padded((n) + 1)
"""


class Macros(Scratch):
    def values(self, header: str, *fields: str) -> list[int]:
        """Gives these expressions of t, a new T whose n is 3."""
        self.write("x.h", header + "UM_TYPE(T);\n")
        self.write("main.c", '#include "x.um.h"\n#include <stdio.h>\n'
                   "int main(void) {\n    T *t = um_new(T, .n = 3);\n" + "".join(
                       f'    printf("%d ", (int){each});\n' for each in fields)
                   + "    return um_delete(t);\n}\n")
        self.generate("x.h", "--cc", CC, "--", "-O2")
        sanitizers = [f"-fsanitize={names}" for names in [os.environ.get("SANITIZE")] if names]
        self.succeed(CC, "-O2", "-Wall", "-Wextra", "-Werror", *sanitizers, INCLUDE, "main.c",
                     "x.um.c", f"-L{LIBUM}", "-lum", f"-Wl,-rpath,{LIBUM}", "-o", "main")
        return [int(each) for each in self.succeed("env", "UM_BACKEND=host", "./main").split()]

    def ptx(self, route: str) -> str:
        """Of k.c, as one of the SOURCES (-s) or of the KERNELS (-k)."""
        self.generate("x.h", "--cuda", route, "k.c")
        if route == "-k":
            self.succeed(NVCC, "-std=c++17", "-arch=sm_75", INCLUDE, "-I.", "-ptx", "x.um.cu",
                         "-o", "x.um.ptx")
        return self.read("x.um.ptx")

    def test_a_name_that_is_left_is_not_expanded_again(self) -> None:
        self.assertEqual(self.values(PADDED + """#include <ctype.h>
enum { SELF = 1, PING = 10, PONG = 20, AGAIN = 6 };
#define SELF (SELF + 1)
#define PING (PONG + 1)
#define PONG (PING * 2)
#define AGAIN AGAIN
typedef struct T {
    int n;
    int given UM_DEFAULT(padded(3) + SELF + sizeof "NULL");
    char *a UM_LEN(padded(n)) UM_ALLOC, *b UM_LEN(SELF) UM_ALLOC, *c UM_LEN(PING) UM_ALLOC;
    char *d UM_LEN(AGAIN) UM_ALLOC, *e UM_LEN(toupper('a' + n) - 'A') UM_ALLOC;
} T;
#undef AGAIN
#define AGAIN 60
""", "t->given", *(f"um_count(t->{name})" for name in "abcde")),
                         [11, 4, 2, 21, 6, 3])

    def test_a_name_that_only_a_later_macro_explains_is_expanded_once(self) -> None:
        self.assertEqual(self.values(PADDED + """int takes(int ROWS);
typedef struct T {
    int n, given UM_DEFAULT(ROWS);
    char *a UM_LEN(padded(n) + ROWS) UM_ALLOC, *b UM_LEN(TWICE(n)) UM_ALLOC;
} T;
#define ROWS padded(4)
#define TWICE(x) (x + n)
""", "t->given", "um_count(t->a)", "um_count(t->b)"), [8, 12, 6])

    def test_a_later_macro_counts_beside_a_field_a_tag_or_a_local_of_its_name(self) -> None:
        self.assertEqual(self.values(UM + """struct DIM { int max; };
struct In { int rows; };
static inline int other(void) { int SPARE = 1; return SPARE; }
typedef struct T {
    int n;
    struct In in;
    char *a UM_LEN(max(n, 5) * DIM + SPARE) UM_ALLOC;
    char *b UM_LEN(in.rows + (&in)->rows + sizeof(struct DIM)) UM_ALLOC;
} T;
#define max(a, b) ((a) > (b) ? (a) : (b))
#define DIM 3
#define SPARE 2
#define rows 7
""", "um_count(t->a)", "um_count(t->b)"), [17, 4])

    def test_a_later_macro_masks_what_is_declared_in_any_file(self) -> None:
        self.write("early.h", PADDED)
        late = """#define cells(n) ((n) * (n))
#define rows(n) rows((n) + 1)
#define columns rows
#define LATER 50
"""
        self.write("late.h", late)
        self.write("t.h", """#include "early.h"
int cells(int n), columns(int n);
static inline int rows(int n) { return 2 * n; }
enum { LATER = 5 };
typedef struct T {
    int n;
    char *a UM_LEN(cells(n)) UM_ALLOC, *b UM_LEN(rows(n)) UM_ALLOC, *c UM_LEN(columns(n)) UM_ALLOC;
    char *d UM_LEN(LATER) UM_ALLOC, *e UM_LEN(padded(n)) UM_ALLOC;
} T;
""")
        for header in (self.read("t.h") + late, self.read("t.h") + '#include "late.h"\n',
                       '#include "t.h"\n' + late, '#include "t.h"\n#include "late.h"\n'):
            with self.subTest(header):
                self.assertEqual(self.values(header, *(f"um_count(t->{name})" for name in "abcde")),
                                 [9, 8, 8, 50, 4])

    def test_a_constant_that_another_files_macro_masks_draws_a_warning(self) -> None:
        self.write("a.h", UM + """enum { SIZE = 4, SAME, GONE, NEAR };
int cells(int n);
typedef struct T { char *a UM_LEN(SIZE), *b UM_LEN(SAME + GONE + NEAR + cells(1)); } T;
UM_TYPE(T);
#define NEAR 7
""")
        self.write("b.h", "#define SIZE 100\n#define SAME SAME\n#define GONE 1\n#undef GONE\n"
                   "#define cells(n) n\n")
        result = self.execute(UMGEN, INCLUDE, "a.h", "b.h")
        self.assertEqual((result.returncode, result.stderr.count("warning:")), (0, 1))
        self.assertRegex(result.stderr,
                         r"T.a: in UM_LEN\(SIZE\), SIZE is the later macro at .*b.h:1")

    def test_a_field_hides_a_global_wherever_it_stands(self) -> None:
        self.assertEqual(self.values(UM + """static const int n = 7;
typedef struct U { int first; union { int deep; }; } U;
typedef struct T {
    int n;
    char *a UM_LEN(sizeof(char[n][2])) UM_ALLOC, *b UM_LEN((U){.deep = n}.deep) UM_ALLOC;
} T;
""", "um_count(t->a)", "um_count(t->b)", "n"), [6, 3, 7])

    def test_a_file_may_be_read_both_before_and_after_a_macro(self) -> None:
        self.write("twice.h", "typedef struct { int n; char *a UM_LEN(LENGTH) UM_ALLOC; } NAME;\n")
        self.assertEqual(self.values(UM + """enum { LATER = 5, SELF = 1 };
#define NAME First
#define LENGTH LATER
#include "twice.h"
#undef NAME
#undef LENGTH
#define LATER 50
#define SELF (SELF + 1)
#define NAME Second
#define LENGTH SELF
#include "twice.h"
typedef struct T { int n; First first; Second second; } T;
""", "um_count(t->first.a)", "um_count(t->second.a)"), [50, 2])

    def test_a_later_macro_stays_inside_its_word(self) -> None:
        self.write("x.h", UM + "struct T { char *a UM_LEN(LATE); };\n#define LATE 1; int b\n"
                   "UM_TYPE(struct T);\n")
        self.assertIn("must be a single expression", self.refuse("x.h"))

    @unittest.skipUnless(shutil.which("gcc") and shutil.which("clang"), "needs GCC and Clang")
    def test_what_only_clang_has_is_refused_by_name_for_gcc(self) -> None:
        self.write("x.h", UM + """#include <float.h>
#include <stdatomic.h>
#include <tgmath.h>
struct T {
    float x;
    atomic_int n;
    char *a UM_LEN((int)ceil(x)), *b UM_LEN((int)(ceil)(x) + atomic_load(&n));
    char *c UM_LEN(atomic_is_lock_free(&n));
    int d UM_DEFAULT(FLT_ROUNDS);
};
UM_TYPE(struct T);
""")
        self.generate("x.h")
        self.succeed("clang", INCLUDE, "-fsyntax-only", "x.um.c")
        errors = self.execute("gcc", INCLUDE, "-fsyntax-only", "x.um.c").stderr
        self.assertEqual(re.findall(r'x\.h:(\d+):\d+: error: #error "um: (.*?), which', errors),
                         [("8", "struct T.a: UM_LEN uses a macro of <tgmath.h>"),
                          ("9", "struct T.c: UM_LEN uses a macro of <stdatomic.h> other than "
                                "atomic_load"),
                          ("10", "struct T.d: UM_DEFAULT uses FLT_ROUNDS")])

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_kernels_construct_with_the_same_values(self) -> None:
        self.write("x.h", "#pragma once\n" + UM + """enum { SELF = 100 };
#define SELF (SELF + 11)
typedef struct T { char *p UM_LEN(SELF * 31) UM_ALLOC; } T;
typedef struct D { char given UM_DEFAULT(SELF); } D;
UM_TYPE(T); UM_TYPE(D);
UM_KERNEL void k(size_t i, T **made, D *d);
""")
        self.write("k.c", '#include "x.um.h"\nUM_KERNEL void k(size_t i, T **made, D *d) {\n'
                   "    made[i] = um_new(T);\n    um_construct(d);\n}\n")
        for route in ("-s", "-k"):
            with self.subTest(route):
                self.assertEqual(set(re.findall(r" (3441|3782|111|122);", self.ptx(route))),
                                 {"3441", "111"})

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_kernels_construct_with_rows_of_variable_size(self) -> None:
        self.write("x.h", UM + """typedef struct T {
    int n, *p UM_LEN(n);
    char *a UM_LEN(((int (*)[p[1]])p)[1][1]) UM_ALLOC;
    char *b UM_LEN(((int (*)[n + 1][*p])p)[1][1][1] + sizeof *(int (*)[*p])p) UM_ALLOC;
} T;
UM_TYPE(T);
UM_KERNEL void k(size_t i, T **made, int *p);
""")
        self.write("k.c", '#include "x.um.h"\nUM_KERNEL void k(size_t i, T **made, int *p) {\n'
                   "    made[i] = um_new(T, .n = (int)i ^ 3441, .p = p);\n}\n")
        self.assertIn("3441", self.ptx("-s"))

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_arguments_that_may_both_fail_draw_no_warning_of_their_order(self) -> None:
        self.write("x.h", UM + """static inline int f(int a, int b) { return a + b; }
typedef struct Row { int m; char *a UM_LEN(f(m + 1, m * 2)) UM_ALLOC, *b UM_ALLOC; } Row;
typedef struct T { int n; Row *row UM_ONE UM_ALLOC; } T;
UM_FIELD(Row, b, UM_LEN(f(UM_UP(T)->n, UM_UP(T)->n + m)));
UM_KERNEL void k(size_t i, T **made);
""")
        self.write("k.c", '#include "x.um.h"\n'
                   "UM_KERNEL void k(size_t i, T **made) { made[i] = um_new(T); }\n")
        result = self.execute(UMGEN, INCLUDE, "x.h", "--cuda", "-s", "k.c")
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_kernels_construct_with_null_and_what_else_c_converts(self) -> None:
        self.write("x.h", "#pragma once\n" + UM + """enum kind { FEW, MANY };
static UM_CONSTANT const int sizes[2] = {1, 2};
UM_FUNCTION static inline int f(int *p) { return p ? *p : 3441; }
UM_FUNCTION static inline int g(enum kind k) { return k == MANY; }
typedef struct V { int tail[1]; } V;
UM_FUNCTION static inline V v(int n) { V made = {{n}}; return made; }
typedef struct T {
    int n, *p UM_LEN(n);
    const int *fixed UM_VIEW;
    void *any UM_VIEW;
    char *a UM_LEN(f(n ? p : NULL) + f(n ? NULL : p + 1) + (n ? p : NULL)[0]) UM_ALLOC;
    char *b UM_LEN(f(NULL) + f(any) + f(fixed) + g(n) + (fixed - p) + (p == NULL)) UM_ALLOC;
    char *c UM_LEN(*(sizes + n) + v(n).tail[n]) UM_ALLOC;
} T;
UM_TYPE(T);
UM_KERNEL void k(size_t i, T **made);
""")
        self.write("k.c", '#include "x.um.h"\n'
                   "UM_KERNEL void k(size_t i, T **made) { made[i] = um_new(T); }\n")
        for route in ("-s", "-k"):
            with self.subTest(route):
                self.assertIn("3441", self.ptx(route))


if __name__ == "__main__":
    unittest.main()
