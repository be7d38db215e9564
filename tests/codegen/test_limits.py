"""Each limit of docs/umgen.md: just inside it, and a clear refusal beyond."""

import re
import resource
import shutil
import subprocess
import unittest
from typing import Callable

from scale import ring
from scratch import CC, INCLUDE, NVCC, UM, UMGEN, Scratch


def struct(fields: str) -> str:
    return f"struct T {{ int n; {fields}; }};\nUM_TYPE(struct T);\n"


def nested(opening: str, middle: str, closing: str, count: int) -> str:
    return opening * count + middle + closing * count


def embedding(count: int, type_each: bool = False) -> str:
    """count structs, each holding the one before."""
    text = "struct S1 { int n; };\n"
    for k in range(2, count + 1):
        text += f"struct S{k} {{ struct S{k - 1} in; }};\n" + type_each * f"UM_TYPE(struct S{k});\n"
    return text + f"UM_TYPE(struct S{count});\n"


class Limits(Scratch):
    def assert_limit(self, header: Callable[[int], str], most: int, words: str) -> None:
        self.write("x.h", UM + header(most))
        self.generate("x.h")
        self.write("x.h", UM + header(most + 1))
        self.assertIn(words, self.refuse("x.h"))

    def test_levels_of_each(self) -> None:
        self.assert_limit(lambda k: struct(
            f"int {'*' * (k + 1)}p {nested('UM_ONE UM_EACH(', 'UM_LEN(UM_K)', ')', k)}"),
            3, "UM_EACH nests at most 3 deep")

    def test_words_inside_words(self) -> None:
        self.assert_limit(lambda k: struct(f"int *p {nested('UM_IF(n, ', 'UM_ONE', ')', k)}"),
                          16, "nest more than 16 deep")

    def test_cases_of_one_field(self) -> None:
        self.assert_limit(
            lambda k: struct(f"int **p UM_ONE {'UM_IF(n)' * k} UM_EACH({'UM_IF(n, UM_ONE)' * 63})"),
            64, "more than 4096 cases")

    def test_structs_inside_structs(self) -> None:
        words = "more than 64 deep"
        self.assert_limit(embedding, 64, words)
        self.assert_limit(lambda k: embedding(k, type_each=True), 64, words)
        self.assert_limit(lambda k: struct(nested("struct { ", "int x", "; } in", k - 1)),
                          64, words)
        self.assert_limit(lambda k: struct("int a" + "[1]" * (k - 1)), 64, words)
        self.write("x.h", UM + embedding(5000))
        self.assertIn(words, self.refuse("x.h"))

    def test_the_size_of_an_expression(self) -> None:
        self.assert_limit(lambda k: struct(f"int *p UM_LEN({' + '.join('n' * k)})"),
                          100, "nests more than 100 deep")
        self.assert_limit(lambda k: struct(f'char *s UM_STR UM_DEFAULT("{"x" * (k - 2)}")'),
                          65536, "longer than 65536 bytes")
        self.write("x.h", UM + struct(f"int *p UM_LEN({nested('(', 'n', ')', 300)})"))
        self.assertIn("bracket nesting level", self.refuse("x.h"))
        self.assert_limit(lambda k: struct(f"int m UM_DEFAULT({'!' * (k - 1)}1)"),
                          500, "more than 500 tokens in a row")
        self.write("x.h", UM + struct(f"int a[2000] UM_DEFAULT({{{'-1, ' * 2000}}}), "
                                      f"b UM_DEFAULT({'(int)' * 495}1)"))
        self.generate("x.h")

    def test_the_deepest_expression_compiles(self) -> None:
        self.write("x.h", UM + struct(f"int *p UM_LEN({' + '.join('n' * 100)})"))
        self.generate("x.h")
        self.assert_compiles("x.um.c")

    def test_a_ring_of_many_structs(self) -> None:
        self.write("x.h", ring(500))
        self.generate("x.h")
        self.write("use.c", '#include "x.um.h"\nvoid use(void) { um_new(S0); um_new(S499); }\n')
        self.assert_compiles("use.c")

    def test_generated_headers_in_one_file(self) -> None:
        self.write("x.h", UM + struct("int m"))
        self.generate("x.h")
        template = self.read("x.um.h")
        for k in range(65):
            self.write(f"x{k}.um.h", template.replace("um_impl_x_", f"um_impl_x{k}_"))
        self.write("x.h", "#pragma once\n" + UM + struct("int m"))
        for count, status in ((64, 0), (65, 1)):
            self.write("use.c", "".join(f'#include "x{k}.um.h"\n' for k in range(count)) +
                       "void use(void) { um_new(struct T); um_new(float); }\n")
            result = self.compile("use.c")
            self.assertEqual(result.returncode, status, result.stderr)
        self.assertIn("at most 64 generated headers", result.stderr)


NESTS = UM + """
struct In { int a[3]; unsigned bits : 2; };
extern int *numbers, table[4];
extern struct In *structs, rows[4];
int measure(struct In);
struct T { int n, *own UM_LEN(n), *host UM_HOST; struct In *in UM_LEN(n); %s };
UM_TYPE(struct T);
UM_KERNEL void k(size_t i, struct T **t);
"""
# Each is nested at its @.
IN_THE_GRAPH = ["own[@]", "host[@]", "in->a[@]", "in[@].bits", "@ / n", "@ << n",
                "(long)(host + @)", "*(own + @)", "(&own[@] - own)", "*in[@].a"]
ASIDE = ["numbers[@]", "table[@]", "structs[@].bits", "rows[@].bits", "measure(rows[@])",
         "measure(structs[@])", "(numbers + @ - host)"]


def nest(form: str, count: int, middle: str = "n") -> str:
    opening, closing = form.split("@")
    return nested(opening, middle, closing, count)


class Nesting(Scratch):
    """What is repeated at each level of an expression would never end at these depths."""

    def write_lengths(self, *lengths: str) -> None:
        self.write("x.h", NESTS % "".join(f"char *x{k} UM_LEN({each}) UM_ALLOC;\n"
                                          for k, each in enumerate(lengths)))

    def finish(self, *arguments: str) -> None:
        """Runs umgen, and ends it before it can use up the machine's memory."""
        result = subprocess.run(
            [UMGEN, INCLUDE, *arguments], cwd=self.folder, capture_output=True, text=True,
            check=False, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (20, 20)))
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_code_has_the_innermost_operand_once(self) -> None:
        forms = dict(enumerate(IN_THE_GRAPH + ASIDE, start=7700))
        self.write_lengths(*(nest(form, 3, str(mark)) for mark, form in forms.items()))
        self.generate("x.h")
        self.assert_compiles("-Wpedantic", "-Wshadow", "x.um.c")
        code = re.sub(r'"[^"]*"', "", self.succeed(CC, INCLUDE, "-E", "-P", "x.um.c"))
        for mark, form in forms.items():
            self.assertEqual(len(re.findall(rf"\b{mark}\b", code)), 1, form)

    @unittest.skipUnless(shutil.which("clang"), "Clang is not installed")
    def test_the_deepest_are_within_clangs_limit_on_brackets(self) -> None:
        self.write_lengths(nest("own[@]", 99), nest("table[@]", 99), nest("@ / n", 99),
                           nest("@ << n", 99), nest("measure(rows[@])", 49),
                           nest("*(own + @)", 33), nest("(&own[@] - own)", 24))
        self.finish("x.h")
        self.succeed("clang", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", INCLUDE, "x.um.c")

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_a_kernel_constructs_by_nested_reads(self) -> None:
        self.write_lengths(*(nest(form, 10) for form in IN_THE_GRAPH))
        self.write("k.c", '#include "x.um.h"\n'
                   "UM_KERNEL void k(size_t i, struct T **t) { t[i] = um_new(struct T); }\n")
        self.finish("x.h", "-k", "k.c", "--cuda")
        self.assertIn("UM_READ_", self.read("x.um.cu"))
        self.succeed(NVCC, "-std=c++17", "-Werror=all-warnings", INCLUDE, "-ptx", "x.um.cu")

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_what_libclang_visits_several_times_in_a_kernel(self) -> None:
        self.write("x.h", UM + "UM_KERNEL void k(size_t i, int *p);\n")
        self.write("k.c", '#include "x.um.h"\nUM_KERNEL void k(size_t i, int *p) {\n'
                   f"p[i] = {nest('(@ ?: p[1])', 45, 'p[0]')}; }}\n")
        for route in "-k", "-s":
            self.finish("x.h", route, "k.c", "--cuda")

    def test_what_libclang_visits_several_times(self) -> None:
        record = nest("struct { @ a, b; }", 40, "int")
        declared = nest("({ __typeof__(@) a, b; a = b = 0; })", 40, "numbers")
        self.write("x.h", NESTS % f"""char *x UM_LEN({nest("(@ ?: n)", 45)});
            int *y UM_HOST UM_DEFAULT({nest("(@ ?: numbers)", 45, "numbers")});
            void *z UM_HOST UM_DEFAULT(({record} *)0), *w UM_HOST UM_DEFAULT({declared});""")
        self.finish("x.h")
        self.write("y.h", "struct S { int n, *p; };\n")
        self.write("y.c", '#include "y.h"\nvoid set(struct S *s, int n) {\n'
                   f"{record} *unused; s->n = {nest('(@ ?: n)', 45)}; }}\n")
        self.finish("--suggest", "y.h", "S", "y.c")


if __name__ == "__main__":
    unittest.main()
