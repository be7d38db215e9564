"""A field with the counted_by attribute needs no word, whatever libclang makes of it."""

import re
import unittest

from scratch import CC, NVCC, UM, Scratch

SPELLINGS = UM + """
#if __has_attribute(counted_by) && __has_attribute(__counted_by__)
#define GUARDED(n) __attribute__((__counted_by__(n)))
#else
#define GUARDED(n)
#endif
#ifndef __counted_by
#define __counted_by(n)
#endif
#define VECTOR(Name, T, count) struct Name { int count; T at[] GUARDED(count); }
struct Plain { int other, a; float at[] __attribute__((counted_by(a))); };
struct Guarded { int b; char *names[] GUARDED(b) UM_EACH(UM_STR); };
struct Linux { int c; struct { int id; float at[] __counted_by(c); }; };
VECTOR(Made, int, d);
struct Pointers { int e, f; float *x GUARDED(e), *y GUARDED(f) UM_BORROWED; };
#undef counted_by
#define counted_by(n) __attribute__((counted_by(n)))
struct Own { int g; float at[] counted_by(g); };
UM_TYPE(struct Plain); UM_TYPE(struct Guarded); UM_TYPE(struct Linux); UM_TYPE(struct Made);
UM_TYPE(struct Pointers); UM_TYPE(struct Own);
"""

COUNTED = UM + "#define COUNTED(n) __attribute__((counted_by(n)))\n"


class CountedBy(Scratch):
    def words_of(self, text: str, *arguments: str) -> list[str]:
        self.write("x.h", text)
        self.generate("x.h", *arguments)
        return sorted(re.findall(r'\.words = "(.*)",', self.read("x.um.c")))

    def test_every_spelling_gives_a_length(self) -> None:
        self.assertEqual(self.words_of(SPELLINGS), [
            "UM_BORROWED UM_LEN(f)", "UM_EACH(UM_STR) UM_LEN(b)", "UM_LEN(a)", "UM_LEN(c)",
            "UM_LEN(d)", "UM_LEN(e)", "UM_LEN(g)", "UM_STR"])
        self.assert_compiles("-Wno-attributes", "x.um.c")

    def test_words_win(self) -> None:
        self.assertEqual(self.words_of(COUNTED + """
struct T { int n; char *said COUNTED(n) UM_STR, *starred COUNTED(n);
           char *chosen COUNTED(n) UM_IF(n, UM_ONE); };
UM_TYPE(struct T); UM_FIELD(struct T, *, UM_VIEW);
"""), ["UM_IF(n, UM_ONE)", "UM_ONE", "UM_STR", "UM_VIEW"])

    def test_a_field_may_be_called_counted_by(self) -> None:
        self.assertEqual(self.words_of(COUNTED + """
struct T { int counted_by, n; char *a UM_LEN(counted_by), b[] COUNTED(n); };
UM_TYPE(struct T);
"""), ["UM_LEN(counted_by)", "UM_LEN(n)"])

    def test_a_macro_that_asks_for_the_compilers_version(self) -> None:
        text = UM + """
#if __GNUC__ >= 99
#define COUNTED(n) __attribute__((counted_by(n)))
#else
#define COUNTED(n)
#endif
struct T { int n; float at[] COUNTED(n); }; //! struct T.at is a trailing array with no word
UM_TYPE(struct T);
"""
        self.assert_errors(text)
        self.write("newer", f'#!/bin/sh\nexec "{CC}" -w -U__GNUC__ -D__GNUC__=99 "$@"\n')
        (self.folder / "newer").chmod(0o755)
        self.assertEqual(self.words_of(text, "--cc", "./newer"), ["UM_LEN(n)"])

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_sources_for_the_gpu_may_use_it(self) -> None:
        self.write("k.c", """#include "x.um.h"
void k(size_t i, struct Plain *p, struct Pointers *q, struct Own *o) {
    p->at[i] = q->x[i] + o->at[i];
}
""")
        words = self.words_of("#pragma once\n" + SPELLINGS + "UM_KERNEL void k(size_t i, "
                              "struct Plain *p, struct Pointers *q, struct Own *o);\n",
                              "--cuda", "--nvcc", NVCC, "-s", "k.c")
        self.assertLessEqual({"UM_LEN(a)", "UM_LEN(e)", "UM_LEN(g)"}, set(words))
        self.assertIn("add.rn.f32", self.read("x.um.ptx"))

    def test_a_draft_leaves_it_out(self) -> None:
        self.write("x.h", COUNTED + "struct T { int a, b; char **names COUNTED(b); };\n"
                   "struct U { int a; struct T *at COUNTED(later); int later; };\n")
        self.assertEqual(re.findall("UM_FIELD.*", self.generate("--suggest", "x.h", "U")),
                         ["UM_FIELD(struct T, names, UM_EACH(UM_STR));"])


if __name__ == "__main__":
    unittest.main()
