"""Headers as people save and write them. Each case compiles what umgen makes of it."""

import re
import unittest

from scratch import UM, Scratch

PLAIN = UM + """/* A grid, é. */
typedef struct Grid {
    int nx, ny;
    float *cells UM_LEN(nx * ny) UM_ALLOC;
    char *name UM_STR UM_DEFAULT("grid");
} Grid;
UM_TYPE(Grid);
UM_KERNEL void step(size_t i, Grid *grid);
"""


class Headers(Scratch):
    def accept(self, text: str, use: str = "", *flags: str) -> str:
        """Gives the generated C, once it and a file with the statements `use` compile."""
        self.write("x.h", UM + text)
        self.write("use.c", f'#include "x.um.h"\nvoid use(void) {{ {use} }}\n')
        self.generate("x.h", *flags)
        self.assert_compiles("x.um.c", "use.c", *flags)
        return self.read("x.um.c")

    def fingerprint(self, text: str) -> str:
        """Of struct T."""
        found = re.search(r'name = "struct T".*?fingerprint = UINT64_C\((\w+)',
                          self.accept(text + "\nUM_TYPE(struct T);\n"), re.S)
        assert found
        return found[1]

    def test_ways_of_saving_change_nothing(self) -> None:
        plain = PLAIN.encode()
        forms = {
            "plain": plain,
            "crlf": plain.replace(b"\n", b"\r\n"),
            "cr": plain.replace(b"\n", b"\r"),
            "byte-order mark": b"\xef\xbb\xbf" + plain,
            "latin-1": PLAIN.encode("latin-1"),
            "no last newline": plain.rstrip(),
            "tabs": plain.replace(b"    ", b"\t").replace(b" * ", b"\t*  "),
            "comments in words": plain.replace(b"(nx * ny)", b"(/* ) */ nx * ny /* , */)"),
            "mes données/été 2": plain,
        }
        for folder, content in forms.items():
            with self.subTest(folder):
                self.write(f"{folder}/x.h", content)
                self.generate(f"{folder}/x.h", "-o", folder, "--cuda")
                for name in ("x.um.h", "x.um.c", "x.um.cu"):
                    self.assertEqual(self.read(f"{folder}/{name}"), self.read(f"plain/{name}"))

    def test_utf16_is_refused_by_name(self) -> None:
        self.write("x.h", PLAIN.encode("utf-16"))
        self.assertIn("UTF-16", self.refuse("x.h"))

    def test_cxx_draws_one_error_with_the_cure(self) -> None:
        for line, text in [
            (2, "#include <vector>\nstruct T { std::vector<int> v; };"),
            (2, "namespace geo { struct T { int n; }; }\nclass U { geo::T t; };"),
            (2, "template <class V> struct T { V *p; };\nUnknown u;"),
            (2, 'extern "C" {\nstruct T { int n; };\n}'),
            (3, "struct T { int n;\n__device__ int size() const { return n; } int &m; };"),
        ]:
            with self.subTest(text):
                self.write("x.h", UM + text + "\n")
                errors = self.refuse("x.h", "-std=c11")
                self.assertRegex(errors, rf"^x\.h:{line}:\d+: error: .*looks like C\+\+")
                self.assertEqual(errors.count("error:"), 1)
                self.assertRegex(errors, "#ifdef __cplusplus.*UM_AS")
        self.assertIn("looks like C++", self.refuse("--suggest", "x.h", "struct T"))
        for slip in ("struct T { int n };\nUnknown u;", '#include "absent.h"'):
            self.write("x.h", UM + slip + "\n")
            self.assertNotIn("C++", self.refuse("x.h"))
        self.accept("struct T { int n;\n#ifdef __cplusplus\nint size() { return n; }\n#endif\n};\n"
                    "UM_TYPE(struct T);\n")

    def test_scopes_of_cxx_are_told_from_attributes_in_brackets(self) -> None:
        marked = "[[nodiscard, gnu::pure]] int size(void);\n"
        self.write("system/cxx.h", marked + "using std::swap;\n")
        for cxx in ("using std::swap;", "struct V { int f(); };\nint V::f() { return 1; }",
                    "#include <cxx.h>\nclass V {};", "[[noreturn]] inline void f() { ::exit(1); }"
                    "\nclass V {};"):
            self.write("x.h", UM + marked + cxx + "\n")
            self.assertIn("looks like C++", self.refuse("x.h", "-isystem", "system", "-std=c2x"))
        self.write("x.h", UM + marked + """struct T { int n [[maybe_unused]], *p UM_LEN(n); };
UM_TYPE(struct T);
#ifdef __cplusplus
using std::swap;
#endif
static inline void fence(void) { __asm__ goto("" :::: out); out:; }
""")
        self.write("own.cu", marked + "using std::swap;\nvoid f() { std::abort(); }\n")
        self.generate("x.h", "-k", "own.cu", "--cuda")
        self.assertIn('"p"', self.read("x.um.c"))
        self.write("own.cu", marked + "void f() { int T::*field; }\n")
        self.generate("x.h", "-k", "own.cu", "--cuda")

    def test_odd_file_names(self) -> None:
        names = ["my wörld*.v2.h", "my_wörld_.v2.h"]
        for number, name in enumerate(names):
            self.write(f"sub dir/{name}", PLAIN.replace("Grid", f"G{number}")
                       .replace("step", f"step{number}"))
        self.generate("-o", "out é", *[f"sub dir/{name}" for name in names])
        self.assert_compiles("out é/my wörld*.v2.um.c")

    def test_a_linked_header_keeps_its_neighbours(self) -> None:
        self.write("store/real", '#include "neighbour.h"\n')
        self.write("neighbour.h", PLAIN)
        (self.folder / "x.h").symlink_to("store/real")
        self.generate("x.h", "-o", "out")
        self.assert_compiles("out/x.um.c")

    def test_macros_in_words_and_words_in_macros(self) -> None:
        tables = self.accept("""
#define AREA (nx * length)
#define length u.extent
#define self ?
#define fault ?
#define OWNED(n) UM_LEN(n) UM_ALLOC
#define VECTOR(T) typedef struct { T *at OWNED(n); int n; struct { T *p UM_ONE; } *a UM_ONE; \\
    struct { int *q UM_HOST; } *b UM_ONE; } T##_vector; UM_TYPE(T##_vector)
VECTOR(float); VECTOR(int);
struct T { int nx; union { int extent; } u; float *cells UM_LEN(AREA // a comment
    + 1); };
UM_TYPE(struct T);
UM_FIELD(struct T, length, UM_DEFAULT(2));
""", "um_new(float_vector, .n = 1); um_new(int_vector); um_new(struct T);")
        self.assertIn('"UM_LEN(AREA + 1)"', tables)
        self.assertIn("UM_MULTIPLY_(um_self->nx, um_self->u.extent)", tables)
        self.assertIn('"int_vector.b[]"', tables)

    def test_fields_may_be_named_like_anything(self) -> None:
        tables = self.accept("""
typedef struct grid grid;
extern int n;
struct cell { int grid, i; float *v UM_LEN(UM_UP(grid)->n + grid + i); };
struct grid { int n, scope, self, größe, $;
    struct cell *cell UM_LEN(n + scope + self + größe + $); };
UM_TYPE(grid);
""")
        self.assertIn("um_self->n, um_self->scope", tables)
        self.assertIn("um_self->grid", tables)

    def test_a_kernel_may_be_named_like_a_type_of_ums(self) -> None:
        self.write("x.h", UM + "UM_KERNEL void argument(size_t i, int *out);\n")
        self.write("k.c", '#include "x.um.h"\nint gain;\n'
                   "void argument(size_t i, int *out) { out[i] = gain; }\n")
        self.generate("x.h", "-s", "k.c")
        self.assert_compiles("x.um.c")

    def test_types_without_a_plain_name(self) -> None:
        self.accept("""
typedef struct { int *p UM_ONE; } *Handle;
typedef const struct { int n; int *p; } Fixed;
typedef struct { Fixed fixed; struct Nested { int *p UM_ONE; } nested; enum { A } e; } Holder;
typedef struct { char c; } Wide __attribute__((aligned(64)));
UM_TYPE(Handle); UM_TYPE(Holder); UM_TYPE(Wide); UM_TYPE(unsigned long); UM_TYPE(Holder **);
UM_FIELD(Fixed, p, UM_LEN(n));
""", "um_check((Handle)0); um_new(struct Nested); um_new(Fixed); um_new(Holder *);")
        self.assertRegex(self.read("x.um.c"), r'"Wide", .*\.align = 64')

    def test_every_kind_of_number(self) -> None:
        self.accept("""
struct Empty {};
struct float3 { float *own UM_ONE; };
struct T {
    _Bool a; signed char b; __int128 c; _Complex float d; _Complex int e; _Atomic long f;
    volatile const unsigned short g; float h __attribute__((vector_size(16)));
    struct Empty empty[2]; struct float3 mine; int none[0];
    int *atomic UM_LEN(f), *huge UM_LEN(c), *volatile restrict p UM_LEN(g + a);
    const void *text UM_STR, *as UM_ONE UM_AS(const struct Empty);
    struct Opaque *view UM_VIEW;
    struct { int z; } *unnamed UM_VIEW;
    float *list UM_UNTIL(UM_IT < 0), **lists UM_UNTIL(!UM_IT) UM_EACH(UM_ONE);
    char *wide UM_LEN(({ int twice = 2 * g; twice; }) ?: _Generic(g, default: 1));
    int *past UM_IF(tail[0], UM_ONE), tail[] UM_LEN(b);
};
UM_TYPE(struct T);
""")

    def test_a_trailing_array_inside_the_last_field(self) -> None:
        tables = self.accept("""
struct Point { int x UM_DEFAULT(1); };
struct Body { int n; struct Point at[1] UM_IF(n < 0, UM_HOST) UM_IF(1, UM_LEN(n)); };
struct T { long id; union { struct Body body UM_IF(id); }; };
UM_TYPE(struct T);
""")
        self.assertRegex(tables, r'"struct T", .*\.head = 12')

    def test_rules_override_from_the_outside_in(self) -> None:
        tables = self.accept("""
struct In { int *a UM_ONE UM_DEFAULT(0), *b UM_ONE, *c, *d; };
struct Mid { struct In in; struct { int *e UM_ONE, *f; } un; int *g; };
struct T { struct Mid mid, middle UM_HOST; };
UM_TYPE(struct T);
UM_FIELD(struct In, *, UM_LEN(1));
UM_FIELD(struct Mid, in.a, UM_LEN(2));
UM_FIELD(struct Mid, in.b, UM_LEN(3));
UM_FIELD(struct T, mid.in.b, UM_LEN(4));
UM_FIELD(struct Mid, un.e, UM_LEN(5));
UM_FIELD(struct Mid, un.*, UM_LEN(6));
UM_FIELD(struct Mid, *, UM_LEN(7));
""")
        self.assertEqual(re.findall(r'"UM_LEN\((\d)\)"', tables), list("2411567"))
        self.assertIn("UM_SET_DEFAULT_(um_object->a, 0)", tables)

    def test_any_case_of_a_field_brings_its_defaults(self) -> None:
        self.assertIn("&um_object->in));", self.accept("""
struct In { int x UM_DEFAULT(1); };
struct T { int own; struct In in UM_IF(own, UM_HOST) UM_IF(1); };
UM_TYPE(struct T);
"""))

    def test_an_index_from_a_fields_address_may_read_its_neighbours(self) -> None:
        text = "struct T { int nx, ny, axis, *p UM_LEN(%s); };\nUM_TYPE(struct T);\n"
        for length, is_unread in (("nx + (&p[0])[axis]", 1), ("(&nx)[axis]", 0)):
            self.assertRegex(self.accept(text % length), rf'{{"ny", .*, {is_unread}}}')

    def test_the_layout_follows_definitions(self) -> None:
        text = ("struct T { int n;\n#ifdef WIDE\nlong extra;\n#endif\nchar last; };\n"
                "UM_TYPE(struct T);\n")
        self.assertNotIn("extra", self.accept(text))
        self.assertIn("struct T.last", self.compile("x.um.c", "-DWIDE").stderr)
        self.assertIn('{"last", 16,', self.accept(text, "", "-DWIDE"))

    def test_headers_that_include_each_other(self) -> None:
        self.write("a.h", "#pragma once\n" + UM + "struct B; struct Sizes;\n"
                   "struct A { struct B *b UM_ONE; int *p UM_LEN(UM_CONTEXT(Late)->n); };\n"
                   "UM_TYPE(struct A);\nUM_FUNCTION int f(void);\n")
        self.write("b.h", '#pragma once\n#include "a.um.h"\ntypedef struct { int n; } Late;\n'
                   "struct B { struct A a; };\nUM_KERNEL void k(size_t i, struct B *b);\n"
                   "UM_CONSTANT int table[1] = {1};\nUM_CONSTANT extern int other[];\n")
        self.write("c.h", "")
        self.write("a.c", '#include "a.um.h"\ntypedef int Late, k;\n'
                   "void *use(void) { return um_new(struct A); }\n")
        self.write("b.c", '#include "b.um.h"\n#include "c.um.h"\n'
                   "int use(void) { return um_launch(k, 1, um_new(struct B)); }\n")
        for _ in range(2):
            self.generate("a.h", "b.h", "c.h", "--name", "all")
            self.assert_compiles("all.um.c", "a.c", "b.c")

    def test_a_kernel_that_is_only_included_is_left_to_its_owner(self) -> None:
        self.write("theirs.h", "UM_KERNEL void theirs(size_t i);\nUM_KERNEL void ours(size_t i);\n")
        self.write("k.c", '#include "x.um.h"\nUM_KERNEL void ours(size_t i) { (void)i; }\n')
        self.write("x.h", UM + '#include "theirs.h"\n'
                   "static inline UM_KERNEL void here(size_t i, __typeof__(i) *restrict p, _Bool b)"
                   " { p[i] = b; }\n")
        self.generate("x.h", "-k", "k.c")
        self.assert_compiles("x.um.c")
        self.assertEqual(re.findall(r"define UM_LAUNCHES_(\w+)_", self.read("x.um.h")),
                         ["ours", "here"])

    def test_function_bodies_and_system_headers_are_left_to_the_compiler(self) -> None:
        self.write("a.h", UM + "typedef struct { int n; } A;\nUM_TYPE(A);\n"
                   "UM_KERNEL void k(size_t i);\n")
        self.write("system/gcc.h",
                   "#ifdef UM_GENERATING_\nint f(void) __attribute__((malloc(1)));\n#endif\n")
        self.write("b.h", '#include <gcc.h>\n#include "a.um.h"\n'
                   "static inline int start(A **a) { *a = um_new(A); return um_launch(k, 1); }\n"
                   "struct B { int n; A *a UM_LEN(n + 1); };\nUM_TYPE(struct B);\n")
        self.generate("a.h", "b.h", "-isystem", "system", "-std=c23")
        self.assert_compiles("a.um.c", "-isystem", "system")

    def test_text_stays_text(self) -> None:
        tables = self.accept(r"""
struct T { char *s UM_STR UM_DEFAULT("\"; */ %s\\");
    int *p UM_LEN(sizeof "é\"?\?/" + '}' + '\''); };
UM_TYPE(struct T);
""")
        self.assertIn(r'"UM_LEN(sizeof \"\303\251\\\"?\\?/\" + ' + r"'}' + '\\'')" + '"', tables)

    def test_a_fingerprint_follows_the_layout_and_words_of_all_that_is_reached(self) -> None:
        text = ("struct T; struct U { int n; int *p UM_LEN(n); struct T *back UM_ONE; };\n"
                "struct T { int x UM_DEFAULT(1); struct U *u UM_ONE; };")
        base = self.fingerprint(text)
        for same in (text.replace("(n)", "( n )"), text.replace("(1)", "(2)"),
                     "\n\n" + text + "UM_TYPE(struct U);"):
            self.assertEqual(self.fingerprint(same), base)
        for other in (text.replace("(n)", "(n + 1)"), text.replace("int *p", "float *p"),
                      text.replace("back UM_ONE", "back UM_VIEW")):
            self.assertNotEqual(self.fingerprint(other), base)


if __name__ == "__main__":
    unittest.main()
