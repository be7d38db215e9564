"""UM_PLAIN: arrays of C++ types that hold no pointers."""

import os
import pathlib
import unittest

from scratch import CC, INCLUDE, NVCC, UM, Scratch

LIBUM = pathlib.Path(os.environ["LIBUM"])
LAYER = UM + """
typedef struct Layer { int n; struct __half *weights UM_AS(short) UM_LEN(n); } Layer;
UM_TYPE(Layer);
"""
PROGRAM = """
#include "layer.um.h"
#include <complex>
#include <cstdlib>
#include <cstring>
#include <cuda_fp16.h>
#include <curand_kernel.h>

template <class A, class B> struct alignas(64) Pair { A a = 1; B b = 2; };
UM_PLAIN(__half);
UM_PLAIN(__half);
UM_PLAIN(__half2);
UM_PLAIN(curandState);
UM_PLAIN(std::complex<float>);
extern "C" { UM_PLAIN(Pair<int, char>); }
UM_PLAIN(Layer);

#define CHECK(c) if (!(c)) return printf("line %d: %s\\n", __LINE__, um_last_error()), 1

template <class T> int travels(const char *name) {
    const unsigned char zeros[3 * sizeof(T)] = {};
    T *array = um_new_array(T, 3);
    CHECK(array && (uintptr_t)array % alignof(T) == 0 && !memcmp(array, zeros, sizeof zeros));
    memset((void *)array, 7, sizeof zeros);
    array = um_resize(array, 5);
    CHECK(um_count(array) == 5 && um_check(array) == UM_OK);
    size_t size;
    void *bytes = um_pack(array, &size);
    CHECK(!um_unpack(short, bytes, size) && um_last_status() == UM_ERROR_FORMAT);
    T *mirror = um_mirror(array), *copy = um_unpack(T, bytes, size);
    memset((void *)array, 9, 5 * sizeof(T));
    CHECK(um_pull(mirror) == UM_OK && !memcmp(array, copy, 5 * sizeof(T)));
    CHECK(((char *)array)[sizeof zeros - 1] == 7 && ((char *)array)[sizeof zeros] == 0);
    char text[4096] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    CHECK(um_dump(array, stream) == UM_OK && fclose(stream) == 0 && strstr(text, name));
    free(bytes);
    T **rows = um_new_array(T *, 1);
    rows[0] = um_new(T);
    CHECK(!um_delete(rows) && !um_delete(mirror) && !um_delete(copy) && !um_delete(array));
    return 0;
}

int main() {
    CHECK(!travels<__half>("__half") && !travels<__half2>("__half2"));
    CHECK(!travels<curandState>("curandState"));
    CHECK(!travels<std::complex<float>>("std::complex<float>"));
    CHECK(!(travels<Pair<int, char>>("Pair<int, char>")));

    Layer *layer = um_new(Layer, .n = 2, .weights = um_new_array(__half, 2));
    layer->weights[1] = 1.5f;
    Layer *clone = um_clone(layer);
    CHECK(clone && clone->weights != layer->weights && (float)clone->weights[1] == 1.5f);
    CHECK(!um_delete(clone) && !um_delete(layer) && um_report_leaks(stdout) == 0);
}
"""


class Plain(Scratch):
    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_arrays_are_made_copied_and_packed(self) -> None:
        self.write("layer.h", LAYER)
        self.write("use.cu", PROGRAM)
        self.generate("layer.h")
        self.succeed(CC, INCLUDE, "-c", "layer.um.c")
        self.succeed(NVCC, "-std=c++17", "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror",
                     INCLUDE, "use.cu", "layer.um.o", f"-L{LIBUM.parent}", "-lum",
                     f"-Xlinker=-rpath={LIBUM.parent}", "-o", "use")
        self.succeed("./use")

    def test_refusals_say_what_to_do(self) -> None:
        for language, text, words in [
            ("c++", "struct T { int n; }; T *p = um_new_array(T, 1);", "write UM_PLAIN(T);"),
            ("c++", "struct T { ~T(); }; UM_PLAIN(T);", "um: T is not plain"),
            ("c++", "struct T { virtual void f(); }; UM_PLAIN(T);", "um: T is not plain"),
            ("c++", "UM_PLAIN(int *);", "um: int * is not plain"),
            ("c", "struct T { int n; }; UM_PLAIN(struct T);", "with UM_TYPE(struct T);"),
        ]:
            with self.subTest(text):
                self.write("use.txt", UM + text)
                result = self.execute(CC, INCLUDE, "-fsyntax-only", "-x", language,
                                      "-std=c11" if language == "c" else "-std=c++17", "use.txt")
                self.assertEqual(result.stderr.count("error: "), 1, result.stderr)
                self.assertIn(words, result.stderr)


if __name__ == "__main__":
    unittest.main()
