"""What the C compiler and nvcc say about programs that use the generated files."""

import pathlib
import re
import shutil
import unittest

from scratch import CC, INCLUDE, NVCC, UM, Result, Scratch

CELL = "#pragma once\n" + UM + "typedef struct Cell { int n; float *mass; } Cell;\n"
WORDS = '#include "cell.h"\nUM_TYPE(Cell);\nUM_FIELD(Cell, mass, UM_LEN(n));\n'


class InC(Scratch):
    def compile_statement(self, statement: str) -> Result:
        self.write("use.c", '#include "words.um.h"\nstruct Other { int n; };\n'
                   f"void use(void *any) {{ (void)any; {statement}; }}\n")
        return self.compile("-Wpedantic", "-Wshadow", "-Wcast-qual", "use.c")

    def setUp(self) -> None:
        super().setUp()
        self.write("cell.h", CELL)
        self.write("words.h", WORDS)
        self.generate("words.h")

    def test_roots_that_are_refused(self) -> None:
        for statement, words in [
            ("um_new(struct Other)", "this type was never described"),
            ("um_new_array(struct Other *, 2)", "this type was never described"),
            ("um_clone(any)", "a void * does not say what it points to"),
            ("um_new_array(float[3], 2)", "an array type cannot be described"),
            ("um_clone(use)", "a function is no object"),
        ]:
            with self.subTest(statement):
                self.assertIn(words, self.compile_statement(statement).stderr)

    def test_roots_that_are_accepted(self) -> None:
        result = self.compile_statement(
            "um_check(any); um_delete(any); um_new(Cell ****); um_new_array(void *, 1);"
            "um_new_array(void (*)(int), 1); um_clone((const Cell *)any)->n = 1;"
            "enum E { A } e[2] = {A}; um_mirror(e); um_set_context(0); um_set_context(e);"
            "um_delete(0); um_delete(((0))); um_delete(0UL); um_delete(NULL); um_delete((long)0);"
            "um_delete(A); um_delete('\\0'); um_delete(1 - 1); um_set_context(A);"
            "um_set_context(NULL); um_mirror((const double _Complex *)any)")
        self.assertEqual(result.stderr, "")

    def test_nested_constructors_at_most_double_at_each_level(self) -> None:
        sizes = []
        for depth in (4, 5):
            nest = "um_new(Cell, .n = !" * depth + "0" + ")" * depth
            self.write("use.c", f'#include "words.um.h"\n{nest}\n')
            sizes.append(len(self.succeed(CC, INCLUDE, "-E", "-P", "use.c")))
        self.assertLess(sizes[1], 2.5 * sizes[0])

    def test_a_delete_fits_in_an_assertion(self) -> None:
        self.write("use.c", '#include <assert.h>\n#include "words.um.h"\n'
                   "#define CHECK(call) assert((call) == UM_OK)\n"
                   "void use(Cell *cell) { CHECK(um_delete(cell)); }\n")
        self.assertEqual(self.compile("-Wpedantic", "use.c").stderr, "")

    def test_a_launch_builds_as_cxx14_which_is_clang_14s_default(self) -> None:
        self.write("x.h", UM + "UM_KERNEL void k(size_t i, int *p);\n")
        self.generate("x.h")
        self.write("use.cpp", '#include "x.um.h"\nvoid use(int *p) { um_launch(k, 1, p); }\n')
        self.succeed(CC, "-std=c++14", "-fsyntax-only", INCLUDE, "use.cpp")

    def test_another_version_is_refused(self) -> None:
        self.write("words.um.h", self.read("words.um.h").replace("VERSION != ", "VERSION != 100"))
        self.assertIn("run umgen again", self.compile_statement("").stderr)

    def test_two_libraries_share_a_type_only_if_they_agree(self) -> None:
        for words, agrees in [
            (WORDS + "struct Own { Cell *cell UM_ONE; };\nUM_TYPE(struct Own);\n", True),
            (WORDS.replace("(n)", "(n + 1)"), False),
            (WORDS.replace("(n)", "(n) UM_ALLOC"), False),
            (WORDS + "UM_FIELD(Cell, n, UM_DEFAULT(1));\n", False),
        ]:
            with self.subTest(words):
                self.write("theirs.h", words)
                self.generate("theirs.h")
                self.write("use.c", '#include "words.um.h"\n#include "theirs.um.h"\n'
                           "void use(void) { um_new(Cell); um_new(struct Own); }\n")
                errors = self.compile("use.c").stderr
                self.assertEqual(errors == "", agrees, errors)
                self.assertEqual("two different descriptions of Cell" in errors, not agrees)

    def test_a_compilers_complaint_points_at_the_word(self) -> None:
        self.write("x.h", UM + "struct T {\n    char c UM_DEFAULT(1000);\n};\nUM_TYPE(struct T);\n")
        self.generate("x.h")
        self.assertRegex(self.compile("x.um.c").stderr, r"x\.h:3:")

    def test_a_constant_in_a_header_links_once(self) -> None:
        self.write("x.h", UM + "UM_CONSTANT int table[2] = {3, 4};\n")
        self.generate("x.h")
        self.write("a.c", '#include "x.um.h"\nint first(void) { return table[0]; }\n')
        self.write("b.c", '#include "x.um.h"\nint first(void);\n'
                   "int main(void) { return first() + table[1] - 7; }\n")
        for compiler in filter(shutil.which, (CC, "clang")):
            self.succeed(compiler, "-Werror", INCLUDE, "a.c", "b.c", "-o", "program")
            self.succeed("./program")

    @unittest.skipUnless(shutil.which("clang"), "Clang is not installed")
    def test_clang_lets_a_status_go_unused_before_a_comma(self) -> None:
        self.write("use.c", '#include "words.um.h"\n'
                   "void use(Cell *c) { um_check(c), um_destruct(c), um_delete(c), c->n++; }\n")
        self.succeed("clang", "-Wall", "-Wextra", "-Werror", INCLUDE, "-fsyntax-only", "use.c")

    @unittest.skipUnless(shutil.which("clang"), "Clang is not installed")
    def test_clang_names_a_constant_that_it_would_define_twice(self) -> None:
        self.write("x.h", "#pragma once\n" + UM + "UM_CONSTANT int table[2] = {3, 4};\n")
        self.write("y.h", '#include "x.h"\n')
        self.generate("x.h", "y.h", "--name", "both")
        self.write("early.c", '#include "y.um.h"\n#include "x.um.h"\n')
        self.succeed("clang", "-Wall", "-Wextra", "-Werror", INCLUDE, "-c", "early.c", "both.um.c")
        self.write("late.c", '#include "x.h"\n#include "x.um.h"\n')
        result = self.execute("clang", INCLUDE, "-c", "late.c")
        self.assertEqual((result.returncode, result.stderr.count("warning:")), (0, 1))
        self.assertIn("table /* um: include this file before the UM_CONSTANT's", result.stderr)

        # One such file shares the table with the others, and two do not link.
        self.write("main.c", '#include "x.um.h"\nint first(void);\n'
                   "int main(void) { table[0] = 9; return first() != 9; }\n")
        self.write("first.c", self.read("late.c") + "int first(void) { return table[0]; }\n")
        self.succeed("clang", "-O2", INCLUDE, "main.c", "first.c", "-o", "program")
        self.succeed("./program")
        result = self.execute("clang", INCLUDE, "main.c", "first.c", "late.o", "-o", "program")
        self.assertRegex(result.stderr, "(multiple definition|duplicate symbol).*table")


@unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
class WithNvcc(Scratch):
    def nvcc(self, *arguments: str) -> Result:
        return self.execute(NVCC, "-std=c++17", "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra",
                            "-DUM_BY_LAUNCHER", INCLUDE, "-c", *arguments)

    @unittest.skipUnless(shutil.which("clang++"), "Clang is not installed")
    def test_clang_as_the_hosts_compiler_has_no_warning(self) -> None:
        self.write("x.h", UM + "UM_KERNEL void k(size_t i, int **p);\n")
        for body in ("*p[i] = 1;", "p[i] = um_new(int);"):
            self.write("k.c",
                       f'#include "x.um.h"\nUM_KERNEL void k(size_t i, int **p) {{{body}}}\n')
            self.generate("x.h", "-k", "k.c", "--cuda")
            result = self.nvcc("-ccbin", "clang++", "x.um.cu")
            self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_vectors_come_described(self) -> None:
        toolkit = f"-I{pathlib.Path(NVCC).resolve().parents[1]}/include"
        self.write("x.h", UM + "#include <cuda_runtime.h>\n"
                   "struct T { float4 a; int3 **rows UM_ONE UM_EACH(UM_ONE);\n"
                   "cudaStream_t s UM_HOST; };\nUM_TYPE(struct T);\n")
        self.write("use.c", '#include "x.um.h"\n#define KEEP(x) (void)(x)\n'
                   "void use(void) { KEEP(um_new_array(int3 *, 2)); um_new(dim3, .x = 1); }\n")
        self.generate("x.h", toolkit)
        self.assert_compiles(toolkit, "-Wpedantic", "x.um.c", "use.c")
        self.assertIn('.name = "int3", .kind = UM_KIND_DATA, .size = 12', self.read("x.um.c"))

    def test_a_layout_that_differs_names_the_field(self) -> None:
        self.write("x.h", UM + "struct Empty {};\nstruct T { struct Empty e; int after; };\n"
                   "UM_GLOBAL void k(struct T *t);\n")
        self.generate("x.h", "--cuda")
        self.assert_compiles("x.um.c")
        self.assertIn("um: struct T.after is laid out differently by nvcc and by the C compiler",
                      self.nvcc("x.um.cu").stderr)

    def test_a_cuda_file_of_the_users(self) -> None:
        self.write("x.h", UM + """
struct Sizes { int n; };
struct T { struct Nested { int x UM_DEFAULT(2); } nested;
    int *p UM_LEN(UM_CONTEXT(struct Sizes)->n); };
struct Owner { int *p UM_ONE UM_ALLOC; };
UM_TYPE(struct T); UM_TYPE(struct Owner);
UM_FUNCTION int in_c(int x);
UM_KERNEL void k(size_t i, struct T *t);
""")
        self.write("use.cu", """#include "x.um.h"
enum class Colour : short { red };
__global__ void own(T *t) { um_construct(t, .p = nullptr); um_destruct(t); }
int use(Sizes *sizes, void *any) {
    Owner owner;
    um_construct(&owner); um_destruct(&owner); um_set_context(sizes); um_set_context(NULL);
    um_new(T::Nested); um_new_array(int3 *, 2); um_new(Colour); um_check(any);
    T copy = um_by_value(um_mirror(um_new(T), .context = sizes));
    um_dump(&copy, stdout, .context = sizes); um_draw(any, stdout); um_stats_of(any);
    return um_launch(k, 1, &copy) + um_call(in_c, 1);
}
""")
        self.generate("x.h")
        result = self.nvcc("use.cu")
        self.assertEqual(result.stderr, "")
        self.assertIn(" U in_c\n", self.succeed("nm", "use.o"))

    def test_doubles_are_added_without_their_instruction_below_compute_6(self) -> None:
        """CUDA 12 builds for 5.2 by default, which CUDA 13 can only be made to pretend."""
        self.write("x.cu", "#ifdef OLD\n#undef __CUDA_ARCH__\n#define __CUDA_ARCH__ 520\n#endif\n"
                   + UM + "__global__ void g(double *p) { um_atomic_add(p, 1); }\n")
        for flag, has_instruction in ("-DOLD", False), ("-UOLD", True):
            self.succeed(NVCC, "-std=c++17", "-arch=sm_75", "-ptx", INCLUDE, flag, "x.cu")
            self.assertEqual(bool(re.search(r"atom\S*add\.f64", self.read("x.ptx"))),
                             has_instruction)

    def test_what_a_kernel_cannot_construct(self) -> None:
        self.write("x.h", UM + "extern int seed;\nstruct T { int n UM_DEFAULT(seed); };\n"
                   "UM_KERNEL void k(size_t i, struct T *t);\n")
        self.write("k.c", '#include "x.um.h"\n'
                   "UM_KERNEL void k(size_t i, struct T *t) { um_construct(t + i); }\n")
        self.generate("x.h", "-k", "k.c", "--cuda")
        self.assertIn("um_kernels_cannot_construct_types_with", self.nvcc("x.um.cu").stderr)

    def test_a_global_in_a_c_file_makes_no_objects(self) -> None:
        self.write("x.h", UM + "UM_GLOBAL void k(int **p);\n")
        self.write("k.c", '#include "x.um.h"\nUM_GLOBAL void k(int **p) { *p = um_new(int); }\n')
        self.assertIn("the kernel k makes or deletes objects",
                      self.refuse("x.h", "-k", "k.c", "--cuda"))

    def test_a_kernel_in_a_cu_file_makes_no_objects(self) -> None:
        refusal = "um_new_and_um_delete_need_a_UM_KERNEL_that_is_in_no_cu_file"
        calls = "{ um_delete(*p); *p = um_new(int); *p = um_new_array(int, 2); }\n"
        self.write("x.h", UM + "UM_GLOBAL void k(int **p);\n"
                   "UM_KERNEL void maker(size_t i, int **p);\n")
        self.write("own.cu", UM + "__global__ void own(int **p) " + calls)
        self.write("k.cu", '#include "x.um.h"\nUM_GLOBAL void k(int **p) ' + calls)
        self.write("maker.c", '#include "x.um.h"\n'
                   "UM_KERNEL void maker(size_t i, int **p) { um_delete(p[i]); }\n")
        self.generate("x.h", "-k", "k.cu", "-k", "maker.c", "--cuda")
        for name in ("own.cu", "x.um.cu"):
            errors = self.nvcc(name).stderr.splitlines()
            self.assertEqual([refusal in line for line in errors], [True], errors)


if __name__ == "__main__":
    unittest.main()
