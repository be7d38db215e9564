"""What the compilers say of a slip in a call, and how much a call gives them to read."""

import pathlib
import re
import shutil
import unittest

from scratch import CC, INCLUDE, NVCC, ROOT, UM, Scratch

WORLD = UM + """
typedef struct World { int n; float *mass UM_LEN(n); } World;
UM_TYPE(World);
UM_KERNEL void step(size_t i, World *w, float by);
UM_KERNEL void fill(size_t i, World *w, int k, size_t n, float *out);
"""
POINTER = "this call takes a pointer"
UNDESCRIBED = "this type was never described"

# Each with a pattern for its message.
SLIPS = {
    "w = um_mirror(*w)": POINTER,
    "w = um_clone(*w, .count = 1)": POINTER,
    "w = um_resize(*w, 2)": POINTER,
    "w = um_mirror(w->n)": POINTER,
    "w = um_resize(2, w)": POINTER,
    "um_push_part(w, 1, w->mass)": POINTER,
    "um_check(*w)": POINTER,
    "um_construct(*w, .n = 1)": POINTER,
    "um_destruct(*w)": "",
    "um_by_value(*w)": POINTER,
    "um_dump(*w, stdout)": POINTER,
    "um_pack(*w, NULL)": POINTER,
    "um_prefetch(*w, UM_TO_DEVICE)": POINTER,
    "um_push_part(w, *w, 1)": POINTER,
    "um_push(*w)": "",
    "um_delete(*w)": "",
    "um_delete(w->n)": "",
    "int n = 0; um_delete(n)": "",
    "um_delete(1)": "",
    "um_delete(shape.n)": "",
    "um_delete(*(int *)any)": "",
    "um_delete(((int *)any)[1])": "",
    "um_delete(w->missing)": "missing",
    "um_set_context(*w)": "",
    "um_set_context(w->n)": "",
    "int n = 1; um_set_context(n)": "",
    "w = um_mirror(missing)": "missing",
    "w = um_mirror(w->missing)": "missing",
    "w = um_mirror(missing, .count = 1)": "missing",
    "w = um_resize(missing, 2)": "missing",
    "w = um_device_address(w, missing)": "missing",
    "um_construct(&missing)": "missing",
    "*(um_status *)any = um_delete(missing)": "missing",
    "*(um_status *)any = um_check(missing)": "missing",
    "*(um_status *)any = um_destruct(missing)": "missing",
    "*(um_status *)any = um_dump(missing, stdout)": "missing",
    "um_mirror(World)": "",
    "um_mirror()": "",
    "w = um_new()": "",
    "w = um_new(.n = 1, .mass = NULL)": "",
    "w = um_new_in(World)": "",
    "w = um_new_in(World, .n = 1, .mass = NULL)": "",
    "w = um_new_in(UM_SPACE_PINED, World)": "UM_SPACE_PINED",
    "w = um_new(Wrold, .n = 1, .mass = NULL)": "Wrold",
    "w = um_new_array(Wrold, 2)": "Wrold",
    "w = um_unpack(Wrold, any, 8, .max_spare = 1)": "Wrold",
    "um_new(World, .missing = 1)": "missing",
    "um_new(World, n = 1)": "",
    "um_mirror(w, .cuont = 1)": "cuont",
    "um_mirror(w, 2)": "",
    "um_launch(stpe, 1, w, 2)": "stpe",
    "um_launch_with(stpe, shape, w, 2)": "stpe",
    "um_launch()": "",
    "um_launch(, 1, w, 2)": "",
    "um_launch(step)": "",
    "um_launch(1, step, w, 2)": "",
    "um_launch(step(w, 2), 1)": "um_launch_takes_the_name_of_a_kernel",
    "um_launch(step, 1, w, 2, 3)": "",
    "um_launch(step, 1, *w, 2)": "",
    "um_launch_with(step, 1, w, 2)": "",
    "um_launch(step, w->missing, w, 2)": "missing",
    "um_launch(step, 1, nowhere, 2)": "nowhere",
    "um_launch(step, shaep.n, w, 2)": "shaep",
    "um_new_array(World, shaep.n)": "shaep",
    "w = um_new_array(World, missing)": "missing",
    "um_new_array(World, missing)->n = 1": "missing",
    "um_prefetch(UM_TO_DEVICE, w)": POINTER,
    "um_advise(UM_READ_MOSTLY, w)": POINTER,
    "w = um_unpack(World, 8, any)": "",
    "w = um_unpack(World, missing, 8)": "missing",
    "w = um_unpack(World, any, missing)": "missing",
}
# C++ finds these in templates, which nvcc instantiates only if nothing else is wrong.
LATE = {
    "um_mirror((struct Opaque *)any)": "Opaque|never described",
    "um_mirror(other)": UNDESCRIBED,
    "um_mirror(any)": r"a void \* does not say what it points to",
    "um_dump(stdout, w)": UNDESCRIBED,
    "um_launch(step, 1, w)": "too few arguments",
    "um_launch(step, w, 2.0f)": "too few arguments",
    "um_launch_with(step, w, 2)": "too few arguments",
}
# nvcc leaves these to the host's compiler.
LAST = {"um_new(struct Wrold)": "Wrold", "um_new_array(struct Wolrd, 2)": "Wolrd|never described"}
# The preprocessor finds these, and nvcc goes no further.
MISCOUNTED = dict.fromkeys([
    "w = um_new_array(World)", "w = um_new_array_in(World, 2)", "w = um_resize(w)",
    "if (um_reserve(w) != UM_OK) return", "w = um_device_address(w)", "w = um_unpack(World)",
    "um_push_part(w)", "um_atomic_add(&w->n)", "w->n = um_atomic_min(&w->n)",
    "um_atomic_max(&w->n)"], "arguments")
UNJOINED = dict.fromkeys(["um_launch(&step, 1, w, 2)", "um_launch_with((step), shape, w, 2)",
                          'um_launch("step", 1, w, 2)'], "GIVE_ONLY_THE_KERNELS_NAME")
NOT_FOR_NVCC = {"um_reserve(100, w)": "", "um_atomic_add(w->n, 1)": "",
                "w = um_new(struct Wrold, .n = 1)": "Wrold",
                "um_construct(other, .n = 1)": UNDESCRIBED, "um_new(struct Other)": UNDESCRIBED,
                "um_new_array(struct Other, 2)": UNDESCRIBED}
# Clang for C++ gives one error. The others may have a complaint for each argument.
SWAPPED = ["um_launch(step, w, 1, 2)", "um_launch(step, w, shape.n, 2)", "um_launch(step, 1, 2, w)",
           "um_launch(fill, 1, w->n, w, 1, w->mass)", "um_launch(fill, 1, w, 1, w->mass, shape.n)",
           "um_launch(step, 1, 2.0f, w)", "um_launch_with(step, w, shape, 2)",
           "w = um_new_array(2, World)", "w = um_new_array_in(World, UM_SPACE_PINNED, 2)"]
# With a value between each pair of backquotes.
CALLS = [
    "um_new_in(`UM_SPACE_PINNED`, World, .n = `1`)", "um_new_array(World, `2`)",
    "um_new_array_in(`UM_SPACE_PINNED`, World, `2`)", "um_resize(`w`, `2`)", "um_count(`w`)",
    "um_delete(`w`, .count = `1`)", "um_construct(`w`, .n = `1`)", "um_destruct(`w`)",
    "um_clone(`w`, .count = `1`)", "um_mirror(`w`)", "um_push(`w`)", "um_pull(`w`)",
    "um_by_value(`w`)", "um_launch(step, `1`, `w`, `2`)", "um_launch_with(step, `shape`, `w`, `2`)",
    "um_sync(.timeout_ms = `1`)", "um_check(`w`)", "um_prefetch(`w`, `UM_TO_DEVICE`)",
    "um_advise(`w`, `UM_READ_MOSTLY`)", "um_pages_of(`w`)", "um_pack(`w`, `&shape.n`)",
    "um_unpack(World, `any`, `8`)", "um_push_part(`w`, `w`, `1`)", "um_device_address(`w`, `w`)",
    "um_reserve(`w`, `8`)", "um_dump(`w`, `stdout`)"]
# In a file that includes world.h in place of world.um.h.
UNINCLUDED = {"w = um_new(World, .n = 1)": UNDESCRIBED, "w = um_mirror(w)": UNDESCRIBED,
              "um_launch(step, 1, w, 2)": "um_impl_launch_n_step"}


def program(*statements: str, header: str = "world.um.h") -> str:
    """Statement k is on line k + 3."""
    return f'#include "{header}"\nstruct Other {{ int n; }};\n' + "".join(
        f"void f{k}(World *w, void *any, struct Other *other, um_shape shape) {{ {text}; }}\n"
        for k, text in enumerate(statements))


class Slips(Scratch):
    def setUp(self) -> None:
        super().setUp()
        self.write("world.h", WORLD)
        self.generate("world.h")

    def assert_one_error_each(self, compiler: str, name: str = "use.c") -> None:
        """In C++, an error may stand in a template, and then names the line."""
        is_c = name == "use.c"
        for header, slips in [
            ("world.um.h", {**SLIPS, **LATE, **LAST, **MISCOUNTED, **UNJOINED, **NOT_FOR_NVCC}),
            ("world.h", UNINCLUDED),
        ]:
            for statement, words in slips.items():
                with self.subTest(statement, header=header):
                    self.write(name, program(statement, header=header))
                    said = self.execute(compiler, "-std=c11" if is_c else "-std=c++17", INCLUDE,
                                        "-fsyntax-only", name).stderr
                    errors = re.findall(r".*(?:error|warning): .*", said)
                    self.assertEqual(len(errors), 1, said)
                    place = r"^use\.c:3:\d+: " if is_c else ""
                    self.assertRegex(errors[0], rf"{place}error: .*({words})")
                    self.assertIn(f"{name}:3:", said)
                    self.assertLessEqual(said.count("\n"), 30, said)

    @unittest.skipUnless(shutil.which("g++"), "g++ is not installed")
    def test_with_gxx(self) -> None:
        self.assert_one_error_each("g++", "use.cpp")

    @unittest.skipUnless(shutil.which("clang++"), "Clang is not installed")
    def test_with_clangxx(self) -> None:
        self.assert_one_error_each("clang++", "use.cpp")

    def test_with_the_c_compiler(self) -> None:
        self.assert_one_error_each(CC)

    @unittest.skipUnless(shutil.which("clang"), "Clang is not installed")
    def test_with_clang(self) -> None:
        self.assert_one_error_each("clang")

    def test_swapped_arguments(self) -> None:
        for compiler, name, most in [("gcc", "use.c", 2), ("clang++", "use.cpp", 1),
                                     ("clang", "use.c", 2), ("g++", "use.cpp", 2)]:
            for statement in SWAPPED if shutil.which(compiler) else []:
                with self.subTest(statement, compiler=compiler):
                    self.write(name, program(statement))
                    said = self.execute(compiler, "-std=c11" if name == "use.c" else "-std=c++17",
                                        INCLUDE, "-fsyntax-only", name).stderr
                    kinds = re.findall(r"(error|warning): ", said)
                    self.assertTrue(kinds == ["error"] or len(kinds) == most == 2, said)
                    self.assertIn(f"{name}:3:", said)
                    self.assertLessEqual(said.count("\n"), 30, said)

    def test_a_misspelt_object_is_the_first_error_of_a_construction(self) -> None:
        """GCC also complains of each field, which only a second copy of the object would stop."""
        self.write("use.c", program("um_construct(&missing, .n = 1, .mass = NULL)"))
        for compiler, count in [("gcc", 3), ("clang", 1)]:
            if shutil.which(compiler):
                said = self.execute(compiler, INCLUDE, "-fsyntax-only", "use.c").stderr
                errors = re.findall(r"(?m)^use\.c:3:\d+: error: (.*)", said)
                self.assertEqual((len(errors), said.count("error: ")), (count, count), said)
                self.assertIn("missing", errors[0])
                self.assertLessEqual(said.count("\n"), 30, said)

    def test_an_argument_may_define_a_label_or_a_tag(self) -> None:
        for wrapper in ["({{ again_{0}: ; {1}; }})", "((void)sizeof(enum E{0} {{ A{0} }}), {1})"]:
            self.write("use.c", program(*(
                re.sub("`(.*?)`", lambda value: wrapper.format(value.start(), value[1]), call)
                for call in CALLS)))
            for compiler in filter(shutil.which, (CC, "clang")):
                self.succeed(compiler, "-w", INCLUDE, "-fsyntax-only", "use.c")

    def test_calls_compile_as_c99_and_after_a_separate_preprocessor(self) -> None:
        self.write("use.c", program(*("(void)" + call.replace("`", "") for call in CALLS)))
        for compiler in filter(shutil.which, (CC, "clang")):
            for flag in ("-std=c99", "-no-integrated-cpp"):
                self.succeed(compiler, flag, "-Wall", "-Werror", INCLUDE, "-c", "use.c")

    def test_what_only_looks_like_a_swap_compiles(self) -> None:
        self.write("x.h", UM + """typedef struct V { int x, y; } V;
UM_KERNEL void k(size_t i, bool is, uintptr_t address, V v, int *p, size_t n);
UM_KERNEL void none(size_t i);
""")
        self.generate("x.h")
        self.write("use.c", """#include "x.um.h"
#define max(a, b) a
#define TWICE(x) ((x) ? (x) : UM_OK)
struct Bits { unsigned n : 3; };
um_status f(int *p, uintptr_t address, V v, struct Bits bits, size_t max) {
    (void)TWICE(um_launch(none, bits.n));
    um_launch(k, max++, p, 0, v, 0, bits.n);
    um_launch(k, (V){1, 2}.y == 2, 1, 0, (V){3, 4}, p, max);
    um_launch(k, 1, 1, 0, (V){3, 4}, um_new_array(int, max++), max);
    um_launch_with(k, (um_shape){.n = 1, .stream = NULL}, 0, 0, v, NULL, 0);
#ifdef SLOPPY
    um_launch(k, 1, p, p, v, address, 1);
    um_launch(k, 1, 0, 0, v, 0, p);
#endif
    return um_launch(k, address, 0, 0, v, p, 0);
}
""")
        for compiler in filter(shutil.which, (CC, "clang")):
            flags = [compiler, "-std=c11", INCLUDE, "-fsyntax-only", "use.c"]
            self.succeed(*flags, "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow",
                         "-Werror")
            self.succeed(*flags, "-DSLOPPY", "-Wno-int-conversion")

    def assert_one_error_each_from_nvcc(self, slips: dict[str, str]) -> None:
        """It is slow to start, so it gets all at once. A template's error ends in the line."""
        self.write("use.cu", program(*slips))
        said = self.execute(NVCC, "-std=c++17", INCLUDE, "-c", "use.cu").stderr
        errors = [each for each in said.split("\n\n") if ": error" in each]
        for line, (statement, words) in enumerate(slips.items(), start=3):
            own = [each for each in errors
                   if re.search(rf"^use\.cu\({line}\)|at line {line} of use\.cu", each)]
            with self.subTest(statement):
                self.assertEqual(len(own), 1, own)
                self.assertRegex(own[0], f"({words})")
                self.assertLess(own[0].count("\n"), 27)
        self.assertEqual(len(errors), len(slips), said)

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_with_nvcc(self) -> None:
        self.assert_one_error_each_from_nvcc(SLIPS)
        self.assert_one_error_each_from_nvcc(LATE)
        self.write("use.cu", program(*LAST))
        said = self.execute(NVCC, "-std=c++17", INCLUDE, "-c", "use.cu").stderr
        self.assertEqual(said.count(": error"), len(LAST), said)
        for line, words in enumerate(("Wrold", "Wolrd"), start=3):
            self.assertRegex(said, rf"{words}.*\nuse\.cu:{line}:\d+: +required from here")
        self.write("use.cu", program(*UNJOINED))
        said = self.execute(NVCC, "-std=c++17", INCLUDE, "-c", "use.cu").stderr
        self.assertEqual(said.count(": error"), len(UNJOINED), said)
        for line in range(3, 3 + len(UNJOINED)):
            self.assertIn(f"use.cu:{line}:", said)

    @unittest.skipUnless(shutil.which("clang++"), "Clang is not installed")
    def test_an_atomic_call_lists_no_candidates_in_cxx(self) -> None:
        self.write("use.cpp", program("um_atomic_max(w->n, 1)"))
        said = self.execute("clang++", "-std=c++17", INCLUDE, "-fsyntax-only", "use.cpp").stderr
        self.assertIn("an atomic call takes the address", said)
        self.assertLessEqual(said.count("\n"), 30, said)

    def test_calls_name_no_variable_that_openmp_would_miss(self) -> None:
        self.write("use.c", program('_Pragma("omp parallel default(none)") {'
                                    "World *own = um_new(World, .n = 0), *m = um_mirror(own);"
                                    "um_launch(step, 1, m, 2); um_pull(m); um_delete(own); }"))
        for compiler in filter(shutil.which, (CC, "clang")):
            self.succeed(compiler, "-fopenmp", INCLUDE, "-c", "use.c")

    @unittest.skipUnless(shutil.which("g++"), "g++ is not installed")
    def test_a_launch_takes_a_pack_of_arguments(self) -> None:
        self.write("use.cpp", '#include "world.um.h"\n'
                   "template <class... A> um_status go(A... a) {\n"
                   "    return um_launch(step, 1, a...); }\n"
                   "um_status first = go(um_new_array(World, 1), 2.0f);\n")
        for compiler in filter(shutil.which, ("g++", "clang++")):
            self.succeed(compiler, "-std=c++17", INCLUDE, "-fsyntax-only", "use.cpp")

    def test_a_float_and_a_null_pointer_draw_no_warning(self) -> None:
        self.write("use.c", program("um_launch(step, 1, w, 2.0f); w = um_unpack(World, 0, 0)",
                                    "um_unpack(World, 0L, 0)"))
        self.assert_compiles("-Wno-unused-parameter", "-Wdouble-promotion", "use.c")

    @unittest.skipUnless(shutil.which("g++"), "g++ is not installed")
    def test_cxx_unpacks_with_the_size_that_it_has_after_the_bytes(self) -> None:
        self.write("use.cpp", """#include "world.um.h"
#include <atomic>
extern "C" void *um_impl_unpack(um_site, const um_type *, const void *image, size_t size,
                                const um_options *) {
    return size == 8 ? const_cast<void *>(image) : nullptr;
}
static World world;
template <class Size> static void *load(Size &size) { size = 8; return &world; }
int main() {
    size_t size = 0;
    std::atomic<size_t> shared{0};
    return !um_unpack(int, load(size), size) || !um_unpack(int, load(shared), shared) ||
           !um_unpack(int, &world, 8) || um_unpack(int, NULL, 0);
}
extern "C" const um_type *um_impl_type_of(const um_type *, unsigned, unsigned, unsigned) {
    return nullptr;
}
""")
        for compiler in filter(shutil.which, ("g++", "clang++")):
            self.succeed(compiler, "-std=c++17", "-Wsign-conversion", "-Werror", INCLUDE, "use.cpp",
                         "-o", "use")
            self.succeed("./use")

    def test_a_header_from_an_earlier_umgen_lacks_some_macros(self) -> None:
        newer = r".*(_address\(|_KERNELS_NAME_|UM_LAST_ARGUMENT_OF_).*\n"
        self.write("world.um.h", re.sub(newer, "", self.read("world.um.h")))
        self.write("use.c", program("um_delete(um_mirror(w)); um_launch(step, 1, w, 2)"))
        self.assert_compiles("-Wno-unused-parameter", "-fopenmp", "use.c")

    def test_the_callers_own_warnings_stay(self) -> None:
        for statement in ["um_push(w->n)", "um_launch(step, 1, other, 2)",
                          "um_new(World, .mass = other)", "um_mirror(w, .stream = w)",
                          "um_pack(w, &w->n)", "other = um_mirror(w)", "other = um_new(World)",
                          "um_unpack(World, any, &shape.n)"]:
            with self.subTest(statement):
                self.write("use.c", program(statement))
                self.assertRegex(self.compile("-Wno-unused-parameter", "use.c").stderr,
                                 r"use\.c:3:\d+: error: ")

    @unittest.skipUnless(shutil.which("clang"), "Clang is not installed")
    def test_an_empty_struct_draws_no_warning(self) -> None:
        self.write("x.h", UM + "typedef struct Token {} Token;\nUM_TYPE(Token);\n")
        self.generate("x.h")
        self.write("use.c", '#include "x.um.h"\n'
                   "void f(void) { um_new(Token); um_resize(um_new_array(Token, 1), 2); }\n")
        self.succeed("clang", "-Wall", "-Wextra", "-Werror", INCLUDE, "-fsyntax-only", "use.c")

    def expansion(self, statement: str) -> str:
        self.write("use.c", f'#include "world.um.h"\nSTART {statement}\n')
        return self.succeed(CC, INCLUDE, "-E", "-P", "use.c").split("START")[1]

    def test_a_call_expands_to_few_tokens(self) -> None:
        for statement in ["um_new(World, .n = 1)", "um_mirror(w)", "um_delete(w)"]:
            with self.subTest(statement):
                tokens = re.findall(r'"(?:\\.|[^"])*"|\w+|\S', self.expansion(statement))
                self.assertLess(len(tokens), 1200)

    def test_a_nested_call_does_not_look_like_an_index(self) -> None:
        for statement in ["um_new_in(f(1, 2), World, .n = 1)", "um_new_array(float, 2)",
                          "um_clone(p)"]:
            self.assertNotRegex(self.expansion(statement), r",[^=]*\[")

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_vectors_have_the_layouts_of_the_toolkits(self) -> None:
        toolkit = pathlib.Path(NVCC).resolve().parents[1] / "include"
        names = set(re.findall(r"\b[a-z]+[1-4](?:_\d\da)?(?=;)",
                               (toolkit / "vector_types.h").read_text()))
        self.assertGreaterEqual(len(names), 49)
        checks = "".join(
            f"type = UM_ROOT_TYPE_(({name} *)0);\n"
            f"if (type->size != sizeof({name}) || type->align != _Alignof({name}) ||"
            f' strcmp(type->name, "{name}")) return puts("{name}"), 1;\n'
            f'if (type->id != UM_CONTEXT_ID_(({name} *)0)) return puts("{name}"), 2;\n'
            for name in names)
        self.write("use.c", UM + "#include <string.h>\n#include <vector_types.h>\n"
                   f"int main(void) {{\nconst um_type *type;\n{checks}}}\n")
        self.succeed(CC, INCLUDE, f"-I{toolkit}", f"-I{ROOT}/runtime", "-D_GNU_SOURCE", "use.c",
                     *(f"{ROOT}/runtime/type/{name}.c" for name in ("builtins", "pointers")),
                     "-o", "use")
        self.succeed("./use")


if __name__ == "__main__":
    unittest.main()
