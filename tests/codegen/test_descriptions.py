"""Two libraries' headers may describe one type in a file, but only with the same words."""

import itertools
import re
import unittest

from scratch import CC, INCLUDE, UM, Scratch

TYPES = "#pragma once\n" + UM + """
struct Inner { int n; int *v; };
struct T {
    int kind;
    int **p;
    struct Inner inner;
    struct { int *v; } as UM_IF(kind == 3);
};
UM_TYPE(struct T);
"""
USUAL = {"p": "UM_HOST", "inner.v": "UM_ONE", "as.v": "UM_ONE"}

# The guards are as the umgen of um 0.1 wrote them.
RELEASED_TYPES = """
typedef struct Rows { int n; int **v UM_LEN(n) UM_ALLOC UM_EACH(UM_LEN(n) UM_ALLOC); } Rows;
typedef struct Fixed { int *v[2] UM_EACH(UM_ONE UM_ALLOC); } Fixed;
typedef struct Cases { int n, *v UM_ALLOC UM_IF(n == 1, UM_ONE) UM_IF(n == 2, UM_LEN(2)); } Cases;
typedef struct Paths { struct Inner { int n, *v; } inner; } Paths;
UM_FIELD(Paths, inner.v, UM_ONE UM_ALLOC);
UM_FIELD(Paths, inner.n, UM_DEFAULT(3));
UM_TYPE(Rows); UM_TYPE(Fixed); UM_TYPE(Cases); UM_TYPE(Paths);
"""
RELEASED_GUARDS = ["UM_DESCRIBED_A02D776162CDF7A0_ 0xcbbf2f39082fbaeau",
                   "UM_DESCRIBED_BCF76A1E110D8130_ 0xe8ff3de68c660aa0u",
                   "UM_DESCRIBED_FC87F6DF1582F508_ 0x17ac538f00cbd065u",
                   "UM_DESCRIBED_9C6EB4C2F5D9AFD2_ 0xf119d61469b3d951u"]


class Descriptions(Scratch):
    def assert_all_differ(self, path: str, *choices: str) -> None:
        """Each choice of words for the field agrees with itself, and with no other."""
        self.write("types.h", TYPES)
        for side, (number, choice) in itertools.product("ab", enumerate(choices)):
            rules = "".join(f"UM_FIELD(struct T, {field}, {words});\n"
                            for field, words in (USUAL | {path: choice}).items())
            self.write(f"{side}{number}.h", '#include "types.h"\n' + rules)
            self.generate(f"{side}{number}.h")
        for one, other in itertools.combinations_with_replacement(range(len(choices)), 2):
            with self.subTest(one=choices[one], other=choices[other]):
                self.write("use.c", f'#include "a{one}.um.h"\n#include "b{other}.um.h"\n')
                errors = self.execute(CC, INCLUDE, "-E", "use.c").stderr
                if one == other:
                    self.assertEqual(errors, "")
                else:
                    self.assertIn("two different descriptions of struct T", errors)

    def test_alloc_counts_in_each_case_and_outside_them(self) -> None:
        words = "UM_EACH(UM_HOST) UM_IF(kind == 1, UM_ONE {}) UM_IF(kind == 2, UM_LEN(2) {}) {}"
        self.assert_all_differ("p", words.format("", "", ""), words.format("UM_ALLOC", "", ""),
                               words.format("", "UM_ALLOC", ""), words.format("", "", "UM_ALLOC"))

    def test_alloc_counts_at_each_level(self) -> None:
        self.assert_all_differ("p", "UM_ONE UM_ALLOC UM_EACH(UM_ONE)",
                               "UM_ONE UM_EACH(UM_ONE UM_ALLOC)",
                               "UM_ONE UM_ALLOC UM_EACH(UM_ONE UM_ALLOC)")

    def test_alloc_counts_under_the_condition_of_an_unnamed_struct(self) -> None:
        self.assert_all_differ("as.v", "UM_ONE", "UM_ONE UM_ALLOC")

    def test_words_count_that_a_path_gives_to_an_inner_struct(self) -> None:
        self.assert_all_differ("inner.v", "UM_ONE", "UM_ONE UM_ALLOC")
        self.assert_all_differ("inner.n", "UM_DEFAULT(1)", "UM_DEFAULT(2)")

    def test_const_counts(self) -> None:
        self.assert_all_differ("inner.v", "UM_ONE UM_AS(int)", "UM_ONE UM_AS(const int)")
        self.assert_all_differ("p", "UM_ONE UM_EACH(UM_ONE UM_AS(int))",
                               "UM_ONE UM_EACH(UM_ONE UM_AS(const int))")

    def test_a_header_from_the_first_release_agrees(self) -> None:
        self.write("x.h", UM + RELEASED_TYPES)
        self.generate("x.h")
        guards = "".join(f"#define {guard}\n" for guard in RELEASED_GUARDS)
        self.write("use.c", guards + '#include "x.um.h"\n')
        self.assert_compiles("use.c")
        written = re.findall(r"#define (UM_DESCRIBED_[0-9A-F]+_ .*)", self.read("x.um.h"))
        self.assertCountEqual(written, RELEASED_GUARDS)


if __name__ == "__main__":
    unittest.main()
