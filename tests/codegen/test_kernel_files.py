"""C in the KERNELS that nvcc would give another meaning, or another layout."""

import unittest

from scratch import CC, INCLUDE, NVCC, UM, UMGEN, Scratch

HEADER = "#pragma once\n" + UM + """
typedef struct S { int n; long big; float f; double d; double _Complex z, *zs UM_LEN(n); } S;
UM_KERNEL void k(size_t i, S *s);
"""
OPENING = '#include "x.um.h"\n#include <complex.h>\n#include <math.h>\n#include <stdlib.h>\n'


class Traps(Scratch):
    def setUp(self) -> None:
        super().setUp()
        self.write("x.h", HEADER)

    def test_complex_arithmetic_and_openmp_are_errors_for_a_gpu(self) -> None:
        self.write("k.c", OPENING + """UM_FUNCTION void end(int *n) { *n = 0; }
UM_KERNEL void k(size_t i, S *s) {
    __attribute__((cleanup(end))) int n = 1; //! nvcc never calls a cleanup function
    s->zs[i] *= s->z; //! complex numbers, and the kernel with it; list this file under SOURCES
    s->z = s->zs[0] + 1; //! complex
    s->z = -s->z; //! complex
    s->n = s->z == s->zs[1]; //! complex
    s->d = cabs(s->z); //! complex
    s->zs[i] = *s->zs;
    s->n = sizeof(s->z * s->z);
#pragma omp atomic //! nvcc ignores OpenMP's pragmas
    s->n++;
#ifdef __CUDA_ARCH__
    atomicAdd(&s->n, 1);
#else
#pragma omp atomic
    s->n++;
    s->z *= 2;
#endif
}
""")
        self.assert_said("k.c", "error", self.refuse("x.h", "-k", "k.c", "--cuda"))
        result = self.execute(UMGEN, INCLUDE, "x.h", "-k", "k.c")
        self.assertEqual(result.returncode, 0)
        self.assert_said("k.c", "warning", result.stderr)

    def test_a_functions_name_beside_a_field_draws_a_warning(self) -> None:
        self.write("k.c", OPENING + """struct ops { int (*f)(int), (*more[2])(int); };
UM_FUNCTION int twice(int x) { return 2 * x; }
UM_KERNEL void k(size_t i, S *s) {
    struct ops *given = (struct ops *)s, own;
    given->f = i ? twice : NULL; //! a function's name is a device address
    s->n = &twice == given[i].more[1]; //! a function's name is a device address
    given->f = given->more[0];
    own.f = twice;
    s->n = own.f == twice;
}
UM_FUNCTION void right_on_the_host(struct ops *ops) { ops->f = twice; } //! a device address
""")
        result = self.execute(UMGEN, INCLUDE, "x.h", "-k", "k.c", "--cuda")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assert_said("k.c", "warning", result.stderr)

    def test_overloads_and_changeable_constants_draw_warnings(self) -> None:
        self.write("k.c", OPENING + """UM_CONSTANT double gain = 1; //! gain is a UM_CONSTANT but
UM_CONSTANT static const float table[2] = {1, 2};
UM_KERNEL void k(size_t i, S *s) {
    s->d = sqrt(s->f); //! sqrt of a float works in double in C
    s->d = pow(s->f, table[i]); //! write powf
    s->n = abs(s->d); //! abs takes an int in C
    s->n = abs(s->big); //! abs takes an int in C
    s->d = sqrt(s->d) + sqrt(s->n) + sqrtf(s->f) + sqrt((double)s->f) + pow(s->f, 2.0);
    s->d = fabs(s->f) + abs(s->n);
}
""")
        result = self.execute(UMGEN, INCLUDE, "x.h", "-k", "k.c", "--cuda")
        self.assertEqual(result.returncode, 0)
        self.assert_said("k.c", "warning", result.stderr)


LAYOUTS = UM + """
#if defined DIFFERS && (defined __CUDACC__ || defined IN_C)
typedef float real;
#define BITS unsigned mode : 5, level : 3
#else
typedef double real;
#define BITS unsigned level : 3, mode : 5
#endif
"""
POINTERS = LAYOUTS + """
struct T { int n; real **rows UM_LEN(n) UM_EACH(UM_ONE); real *own UM_HOST; };
UM_GLOBAL void k(struct T *t, real *out);
"""
BITS = LAYOUTS + """struct T { BITS; const int last : 24; struct { _Bool on : 1; } in; };
UM_GLOBAL void k(struct T *t);
"""


class Layouts(Scratch):
    def complaints(self, header: str, *command: str) -> str:
        self.write("x.h", header)
        self.generate("x.h", "--cuda")
        result = self.execute(*command, INCLUDE, "-c")
        return result.stdout + result.stderr

    def test_the_c_compiler_checks_targets_and_bit_fields(self) -> None:
        command = (CC, "-O2", "-Wall", "-Wextra", "-Wpedantic", "-DIN_C", "x.um.c")
        self.assertEqual(self.complaints(POINTERS, *command) + self.complaints(BITS, *command), "")
        self.assertIn("what struct T.rows leads to is not laid out as umgen saw it",
                      self.complaints(POINTERS, *command, "-DDIFFERS"))
        self.assertIn("struct T.mode is not laid out", self.complaints(BITS, *command, "-DDIFFERS"))

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_nvcc_checks_targets_and_bit_fields(self) -> None:
        command = (NVCC, "-std=c++17", "-O2", "-arch=compute_75", "x.um.cu")
        self.assertEqual(self.complaints(BITS, *command), "")
        self.assertRegex(self.complaints(BITS, *command, "-DDIFFERS"),
                         r"struct T\.(mode|level) is laid out differently by nvcc")
        self.assertRegex(self.complaints(BITS.replace("__CUDACC__", "__CUDA_ARCH__"), NVCC,
                                         "-std=c++17", "x.um.cu", "-DDIFFERS"),
                         r"struct T\.(mode|level) is laid out differently by nvcc")
        errors = self.complaints(POINTERS, *command, "-DDIFFERS")
        self.assertIn("what struct T.rows leads to is laid out differently by nvcc", errors)
        self.assertIn("what k.out leads to", errors)
        self.assertNotIn("T.own", errors)


@unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
class Objects(Scratch):
    def test_what_a_kernel_cannot_make_fails_to_build(self) -> None:
        self.write("foreign.h", "#pragma once\n" + UM
                   + "typedef struct Other { int n UM_DEFAULT(1); } Other; UM_TYPE(Other);\n")
        self.generate("foreign.h")
        self.write("x.h", HEADER + """typedef struct Hooked { int n; } Hooked;
int begin(Hooked *hooked);
UM_TYPE(Hooked, UM_INIT(begin));
""")
        for statement, cause in (
                ("um_delete(s->zs, .count = 1)", "um_delete_takes_no_options_in_a_kernel"),
                ("s->n = um_new(Hooked)->n", "um_the_UM_INIT_of_Hooked_is_no_UM_FUNCTION"),
                ("s->n = um_new(Other)->n", "um_kernels_make_only_the_types_of_their_own")):
            self.write("k.c", '#include "x.um.h"\n#include "foreign.um.h"\n'
                       f"UM_KERNEL void k(size_t i, S *s) {{ {statement}; }}\n")
            self.generate("x.h", "-k", "k.c", "--cuda")
            result = self.execute(NVCC, "-std=c++17", "-cubin", "x.um.cu", INCLUDE, "-I.")
            self.assertIn(cause, result.stdout + result.stderr)


if __name__ == "__main__":
    unittest.main()
