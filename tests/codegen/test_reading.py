"""umgen reads a header as the user's compiler does, which then agrees with every layout."""

import platform
import re
import unittest

from scratch import CC, UM, UMGEN, Scratch


class Reading(Scratch):
    def assert_agrees(self, header: str, *flags: str, use: str = "") -> None:
        self.write("x.h", "#pragma once\n" + header)
        self.write("use.c", f'#include "x.um.h"\n{use}\n')
        self.generate("x.h", "--cc", CC, "--", *flags)
        self.assert_compiles("-I.", *flags, "x.um.c", "use.c")

    def need(self, text: str, *flags: str) -> None:
        self.write("probe.c", text)
        if self.compile(*flags, "probe.c").returncode != 0:
            self.skipTest(f"this compiler does not take {text}")

    def test_the_compilers_own_omp_h_and_the_macro_of_its_flag(self) -> None:
        self.need("#include <omp.h>\n", "-fopenmp")
        self.assert_agrees(UM + "#include <omp.h>\nstruct T { omp_lock_t lock UM_HOST;\n"
                           "char version[_OPENMP]; int n; };\nUM_TYPE(struct T);\n", "-fopenmp")

    @unittest.skipUnless(platform.machine() == "x86_64", "the flags are for x86-64")
    def test_the_macros_of_other_flags(self) -> None:
        header = UM + "struct T { char a" + "".join(
            f"\n#ifdef {name}\n, has{name}\n#endif\n"
            for name in ("__AVX2__", "__FMA__", "__OPTIMIZE__", "__FAST_MATH__", "__NO_INLINE__")
        ) + "; };\nUM_TYPE(struct T);\n"
        self.assert_agrees(header, "-march=haswell", "-O2", "-ffast-math")
        self.assert_agrees(header, "-mfma", "-mtune=generic")

    def test_gccs_attributes(self) -> None:
        text = ("void drop(void *);\n__attribute__((malloc(drop, 1), access(read_only, 1)))\n"
                "void *get(const int *);\n__attribute__((__malloc__(drop))) void *again(void);\n")
        self.need(text)
        self.assert_agrees(UM + text + "struct T { int n; };\nUM_TYPE(struct T);\n")

    def test_macros_that_are_named_like_fields(self) -> None:
        self.assert_agrees(UM + """
typedef struct { int n; struct { float *xs; int flags UM_DEFAULT(2), size : 3; } in; } T;
UM_KERNEL void k(size_t i, T *t, int steps);
#define xs in.xs
#define flags in.flags
#define size in.size
#define steps 4
UM_FIELD(T, xs, UM_LEN(n * flags));
""", "-O1", use="int use(T *t) { um_launch(k, 1, t, steps); return um_clone(t)->flags; }")

    def test_a_bool_of_the_programs_own(self) -> None:
        rest = ("struct T { bool flag; _Bool real; };\nUM_KERNEL void k(size_t i, struct T *t, "
                "bool own, _Bool real);\n_Static_assert(sizeof(bool) == sizeof(int), \"\");\n")
        for own in ("typedef int bool;\n", "typedef enum { false, true } bool;\n"):
            for header in (own + UM + rest, UM + own + rest):
                with self.subTest(header):
                    self.assert_agrees(header, use="void use(void) { um_new(_Bool); }")
                    self.assert_compiles("-I.", "-xc", "-Wno-error", "x.h")
        self.write("alone.c", UM + "typedef int bool;\n")
        self.assert_compiles("alone.c")

    def test_other_programs_have_stdbool(self) -> None:
        self.assert_agrees(UM + "struct T { bool flag UM_DEFAULT(true); };\nUM_TYPE(struct T);\n")
        self.write("direct.c", '#include "x.h"\n')
        self.assert_compiles("-I.", "direct.c")

    def test_a_type_that_libclang_lacks_is_named(self) -> None:
        self.write("system/wide.h", "struct W { _Decimal64 d; _Float128 q; };\n")
        self.write("x.h", UM + "#include <wide.h>\nUM_TYPE(struct W);\n")
        for option in ("-I", "-isystem"):
            self.assertRegex(self.refuse("x.h", option, "system"),
                             r"wide\.h:1:.*_Float128.*libclang lacks this type")
        if re.search(r"version 14\.", self.succeed(UMGEN, "--version")) and \
                platform.machine() == "x86_64":
            self.assert_errors("struct H { _Float16 h; }; //! from version 15 on\n")

    def test_structs_that_double_at_each_level(self) -> None:
        levels = "".join(f"typedef struct {{ S{k} a; union {{ struct {{ char c; S{k} b; }} in; }};"
                         f" }} S{k + 1};\n" for k in range(19))
        levels += "".join(f"typedef struct {{ S{k} a, b; }} S{k + 1};\n" for k in range(19, 24))
        self.assert_agrees(UM + "typedef struct { short x; } S0;\n" + levels + "UM_TYPE(S24);\n")
        wide = "".join(f"typedef struct {{ S{k} a, b; }} S{k + 1};\n" for k in range(45))
        self.assert_agrees(UM + "typedef struct { char x; } S0;\n" + wide + "UM_TYPE(S45);\n")


if __name__ == "__main__":
    unittest.main()
