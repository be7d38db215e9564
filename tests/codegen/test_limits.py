"""Each limit of docs/umgen.md: just inside it, and a clear refusal beyond."""

import unittest
from typing import Callable

from scale import ring
from scratch import UM, Scratch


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

    def test_reads_inside_the_subscripts_of_reads(self) -> None:
        for read in "link->a[", "globals[":
            self.assert_limit(lambda k: "extern int *globals;\n" + struct(
                f"int a[4]; struct T *link UM_HOST; int *p UM_LEN({nested(read, 'n', ']', k)})"),
                8, "nests more than 8 reads")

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


if __name__ == "__main__":
    unittest.main()
