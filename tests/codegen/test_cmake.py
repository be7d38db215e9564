"""um_generate, in projects of its own. A stand-in for the runtime keeps them quick: they link, and
print what the generated code hands to it."""

import os
import re
import time
import unittest

from scratch import NVCC, ROOT, UM, UMGEN, Scratch

CMAKE = os.environ.get("CMAKE", "cmake")

PRELUDE = f"""cmake_minimum_required(VERSION 3.22)
project(user C)
add_library(um STATIC runtime.c)
add_library(um::um ALIAS um)
target_include_directories(um PUBLIC "{ROOT}/include")
set_target_properties(um PROPERTIES UM_CUDA "${{WITH_CUDA}}")
add_executable(um::umgen IMPORTED GLOBAL)
set_target_properties(um::umgen PROPERTIES IMPORTED_LOCATION "{UMGEN}")
include("{ROOT}/codegen/um_generate.cmake")
"""

RUNTIME = UM + """#include <stdbool.h>
void um_impl_link_jemalloc(void) {}
void um_impl_add_sources(um_source_module *module) {}
um_status um_impl_launch_source(um_site site, bool is_release, const um_source_kernel *kernel,
                                const um_shape *shape, const void *arguments) {
    for (size_t k = 0; k < kernel->hidden_count; k++)
        printf("global %d;", *(const int *)kernel->hidden[k].global->address);
    return um_impl_launch(site, is_release, &kernel->kernel, shape, arguments);
}
void um_impl_add_module(um_module *module) {}
void um_impl_remove_module(um_module *module) {}
void um_impl_add_types(um_type_list *added) {}
void um_impl_remove_types(um_type_list *removed) {}
void *um_impl_new_array_by(const um_caller *by, um_space space, size_t count) {
    printf("%s %zu;", by->type->name, by->type->size);
    return NULL;
}
um_status um_impl_launch(um_site site, bool is_release, const um_kernel *kernel,
                         const um_shape *shape, const void *arguments) {
#ifdef PREPARES
    kernel->module->prepare(NULL);
#endif
    printf("%s %s;", kernel->name, kernel->start ? "gpu" : "cpu");
    kernel->run(arguments, 0, shape->n);
    return UM_OK;
}
int __wrap_cudaMemcpyToSymbolAsync(const void *table, const um_function *functions) {
    printf("table of %s;", functions->name);
    return 0;
}
"""

WORLD = "#pragma once\n" + UM + """#include <size.h>
typedef struct { char bytes[SIZE + EXTRA]; } World;
UM_TYPE(World);
UM_KERNEL void step(size_t i, int *out);
UM_KERNEL void never_launched(size_t i);
"""
STEP = '#include "world.um.h"\nUM_KERNEL void step(size_t i, int *out) { out[i] = EXTRA; }\n'
MAIN = """#include "world.um.h"
int main(void) { int out; um_new_array(World, 1); um_launch(step, 1, &out); printf("%d", out); }
"""
APP = """add_executable(app main.c)
um_generate(app HEADERS world.h KERNELS step.c)
target_include_directories(app PRIVATE "in clude")
target_compile_definitions(app PRIVATE $<$<COMPILE_LANGUAGE:C>:EXTRA=${EXTRA}> [[TEXT="a, b > c"]])
"""

# The kernels of app, of which one is its own CUDA C++, call a function of the library law. Its
# constants have twins in nvcc's object, which hold zeros. It has no kernel, so a launch of app's
# must fill its table for um_call.
CUDA_TARGETS = """enable_language(CUDA)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
add_library(law STATIC)
um_generate(law HEADERS law.h KERNELS law.c)
target_compile_options(law PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--use_fast_math>
    $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CONFIG:Debug>>:-G>)
target_compile_definitions(law PRIVATE SIDE=$<IF:$<COMPILE_LANGUAGE:CUDA>,2,1>)
add_executable(app main.c own.cu)
um_generate(app HEADERS world.h KERNELS step.c)
target_link_libraries(app law -Wl,--wrap=cudaMemcpyToSymbolAsync)
target_compile_definitions(um PRIVATE PREPARES)
add_library(old STATIC listed.cu)
um_generate(old HEADERS listed.h KERNELS listed.cu)
set_target_properties(old PROPERTIES CUDA_STANDARD 14)
set_source_files_properties(listed.cu PROPERTIES COMPILE_DEFINITIONS OWN)
"""
CUDA_PROJECT = {
    "law.h": "#pragma once\n" + UM + "UM_CONSTANT extern const int table[1];\n"
             "UM_FUNCTION int law(int x);\n",
    "law.c": """#include "law.um.h"
#if defined __CUDACC__ && (!defined __CUDACC_DEBUG__ || SIDE != 2)
#error
#endif
UM_CONSTANT const int table[1] = {3};
UM_CONSTANT int gain = 5;
UM_FUNCTION int law(int x) { return x * table[0] * gain * SIDE; }
""",
    "world.h": '#pragma once\n#include "law.um.h"\nUM_KERNEL void step(size_t i, int *out);\n',
    "step.c": STEP.replace("EXTRA", "law(2)"),
    "main.c": MAIN.replace("um_new_array(World, 1);", ""),
    "own.cu": '#include "law.um.h"\n__global__ void own(int *out) { *out = law(1); }\n',
    "listed.h": UM + "UM_GLOBAL void listed(int *out);\n",
    "listed.cu": "#ifndef OWN\n#error\n#endif\nUM_GLOBAL void listed(int *out) { *out = 1; }\n",
}


class Generate(Scratch):
    def setUp(self) -> None:
        super().setUp()
        self.source = "my sourcé"
        for name, text in [("runtime.c", RUNTIME), ("world.h", WORLD), ("step.c", STEP),
                           ("main.c", MAIN), ("in clude/size.h", "#define SIZE 10\n")]:
            self.write(f"{self.source}/{name}", text)

    def configure(self, lines: str, *options: str) -> list[str]:
        self.write(f"{self.source}/CMakeLists.txt", PRELUDE + lines)
        return [CMAKE, "-S", self.source, "-B", "the build", "-DEXTRA=1", *options]

    def build(self, *options: str) -> str:
        return self.succeed(CMAKE, "--build", "the build", *options)

    def assert_follows_its_inputs(self, generator: str) -> None:
        self.succeed(*self.configure(APP, "-G", generator))
        self.build()
        self.assertEqual(self.succeed("the build/app"), "World 11;step cpu;1")
        self.assertNotRegex(self.build(), "umgen|Building")

        time.sleep(0.01)
        self.write(f"{self.source}/step.c", STEP + "/* The tables stay as they are. */\n")
        self.assertNotRegex(self.build(), r"(main|app\.um)\.c\.o")
        self.assertNotRegex(self.build(), "umgen|Building")

        self.write(f"{self.source}/in clude/size.h", "#define SIZE 20\n")
        self.build()
        self.assertEqual(self.succeed("the build/app"), "World 21;step cpu;1")
        self.succeed(CMAKE, "-DEXTRA=2", "the build")
        self.build()
        self.assertEqual(self.succeed("the build/app"), "World 22;step cpu;2")

    def test_ninja_follows_the_inputs(self) -> None:
        self.assert_follows_its_inputs("Ninja")

    def test_make_follows_the_inputs(self) -> None:
        self.assert_follows_its_inputs("Unix Makefiles")

    def test_each_configuration_has_its_own_layout(self) -> None:
        self.write(f"{self.source}/in clude/size.h",
                   "#ifdef NDEBUG\n#define SIZE 1\n#else\n#define SIZE 5\n#endif\n")
        self.succeed(*self.configure(APP, "-G", "Ninja Multi-Config"))
        for configuration, size in (("Debug", 6), ("Release", 2)):
            self.build("--config", configuration)
            self.assertIn(f"World {size};", self.succeed(f"the build/{configuration}/app"))

    def test_a_library_and_calls_from_another_directory(self) -> None:
        self.write(f"{self.source}/sub/CMakeLists.txt", "add_executable(app ../main.c)\n")
        self.write(f"{self.source}/own.h", '#include "world.um.h"\n'
                   "typedef struct { World world[2]; } Own;\nUM_TYPE(Own);\n")
        self.write(f"{self.source}/more.h", '#include "own.um.h"\n'
                   "typedef struct { Own own[2]; } More;\nUM_TYPE(More);\n")
        self.write(f"{self.source}/main.c", '#include "more.um.h"\n' +
                   MAIN.replace("(World", "(More"))
        self.succeed(*self.configure("""add_library(world STATIC)
um_generate(world HEADERS world.h KERNELS step.c)
target_include_directories(world PUBLIC "in clude")
target_compile_definitions(world PUBLIC EXTRA=1)
add_subdirectory(sub)
target_link_libraries(app PRIVATE world)
um_generate(app HEADERS own.h)
um_generate(app HEADERS more.h)
""", "-G", "Ninja"))
        self.build("--target", "app")
        self.assertEqual(self.succeed("the build/sub/app"), "More 44;step cpu;1")

    def test_the_compilers_own_headers_are_found(self) -> None:
        self.write("probe.c", "#include <quadmath.h>\n")
        if self.compile("probe.c").returncode != 0:
            self.skipTest("this compiler has no quadmath.h")
        self.write(f"{self.source}/world.h", WORLD +
                   "#include <quadmath.h>\n#include <stdatomic.h>\n"
                   "struct Count { atomic_int n; };\nUM_TYPE(struct Count);\n")
        self.succeed(*self.configure(APP, "-G", "Ninja"))
        self.build()

    def test_sources_get_the_targets_flags_and_their_own(self) -> None:
        self.write(f"{self.source}/step.c", """#include "world.um.h"
#if __STDC_VERSION__ != 201112L || !defined __STRICT_ANSI__ || OWN != 5 || !(MORE)
#error
#endif
static int scale;
void set_scale(int value) { scale = value; }
void step(size_t i, int *out) { out[i] = scale * OWN; }
""")
        self.write(f"{self.source}/main.c", "void set_scale(int);\n" +
                   MAIN.replace("int out;", "int out; set_scale(3);") +
                   "typedef enum { false, true } bool;\n")
        self.write(f"{self.source}/other.c", '#include "world.h"\nbool from_stdbool = true;\n')
        self.succeed(*self.configure(
            APP.replace("KERNELS", "SOURCES").replace("main.c", "main.c step.c other.c") +
            "set_target_properties(app PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)\n"
            "set_source_files_properties(step.c PROPERTIES\n"
            '    COMPILE_DEFINITIONS "OWN=$<IF:1,5,6>;PAIR=1,2" COMPILE_FLAGS [["-DMORE=2>1"]])\n',
            "-G", "Unix Makefiles"))
        self.build()
        self.assertEqual(self.succeed("the build/app"), "World 11;global 3;step cpu;15")
        self.assertNotRegex(self.build(), "umgen|Building")

    def test_headers_with_one_name_and_links_without_a_keyword(self) -> None:
        self.write(f"{self.source}/mesh/types.h",
                   "#pragma once\n" + UM + "typedef struct { char c[3]; } Mesh;\nUM_TYPE(Mesh);\n")
        self.write(f"{self.source}/solver/types.h", '#include "mesh/types.um.h"\n'
                   "typedef struct { Mesh two[2]; } Solver;\nUM_TYPE(Solver);\n"
                   "UM_KERNEL void step(size_t i, int *out);\n")
        self.write(f"{self.source}/step.c", '#include "solver/types.um.h"\n'
                   "void step(size_t i, int *out) { out[i] = sizeof(Mesh); }\n")
        self.write(f"{self.source}/main.c",
                   MAIN.replace("world", "solver/types").replace("World", "Solver"))
        self.succeed(*self.configure("""add_library(both STATIC)
um_generate(both HEADERS mesh/types.h solver/types.h SOURCES step.c)
target_link_libraries(both m)
add_executable(app main.c)
target_link_libraries(app both)
um_generate(app HEADERS "in clude/size.h" BASE_DIR .)
""", "-G", "Ninja"))
        self.build()
        self.assertEqual(self.succeed("the build/app"), "Solver 6;step cpu;3")
        self.assertNotRegex(self.build(), "umgen|Building")

    def test_wrong_calls(self) -> None:
        self.write(f"{self.source}/world.c", "")
        for lines, words in [
            ("um_generate(absent HEADERS world.h)", "'absent' is not a target"),
            ("um_generate(um world.h)", "um_generate(um HEADERS"),
            ("add_library(i INTERFACE)\num_generate(i HEADERS world.h)", "compiles nothing"),
            ("um_generate(um HEADERS wrold.h)", "wrold.h does not exist"),
            ("um_generate(um HEADERS world.h)\num_generate(um HEADERS world.c)",
             "would both give world.um.h"),
        ]:
            with self.subTest(lines):
                errors = self.execute(*self.configure(lines)).stderr
                self.assertIn(words, " ".join(errors.split()))

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_nvcc_builds_for_the_architectures_asked_for(self) -> None:
        lines = APP.replace("executable(app", "library(app OBJECT").replace("(app", "(objects")
        lines += "add_executable(app)\ntarget_link_libraries(app PRIVATE objects)\n"
        command = self.configure(lines, "-G", "Ninja", "-DWITH_CUDA=ON",
                                 f"-DCUDAToolkit_ROOT={os.path.dirname(os.path.dirname(NVCC))}")
        self.assertIn("'hopper' is no CUDA architecture",
                      self.execute(*command, "-DCMAKE_CUDA_ARCHITECTURES=hopper").stderr)
        self.succeed(*command, "-DCMAKE_CUDA_ARCHITECTURES=80-real;90-virtual")
        self.assertIn("-gencode=arch=compute_80,code=sm_80 "
                      "-gencode=arch=compute_90,code=compute_90 ", self.build("--verbose"))
        self.assertEqual(self.succeed("the build/app"), "World 11;step gpu;1")
        self.assertNotRegex(self.build(), "umgen|Building")

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_ptx_alone_does_not_hide_a_refusal(self) -> None:
        self.write(f"{self.source}/own.cu", "__global__ void g(int **p) { *p = um_new(int); }\n")
        self.write(f"{self.source}/main.c", "int main(void) {}\n")
        self.write(f"{self.source}/bare.h", UM)
        self.write(f"{self.source}/plain/CMakeLists.txt", "add_library(without_language STATIC)\n"
                   "um_generate(without_language HEADERS ../bare.h KERNELS ../own.cu)\n")
        self.succeed(*self.configure(
            """add_subdirectory(plain)
enable_language(CUDA)
foreach(name whole separable)
    add_library(${name} STATIC)
    um_generate(${name} HEADERS bare.h KERNELS own.cu)
endforeach()
add_executable(app main.c)
target_link_libraries(app separable)
set_target_properties(separable PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
""", "-G", "Ninja", "-DWITH_CUDA=ON", f"-DCMAKE_CUDA_COMPILER={NVCC}",
            "-DCMAKE_CUDA_COMPILER_FORCED=ON", "-DCMAKE_CUDA_ARCHITECTURES=75-virtual"))
        for target in "without_language", "whole", "app":
            with self.subTest(target):
                result = self.execute(CMAKE, "--build", "the build", "--target", target)
                self.assertNotEqual(result.returncode, 0)
                self.assertIn("um_new_and_um_delete_need_a_UM_KERNEL", result.stdout)

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_nvcc_does_not_run_again_for_a_change_in_the_sources(self) -> None:
        self.write(f"{self.source}/main.c", "int main(void) {}\n")
        self.write(f"{self.source}/step.c", "")
        self.succeed(*self.configure(
            APP.replace("KERNELS", "SOURCES"), "-G", "Unix Makefiles", "-DWITH_CUDA=ON",
            f"-DCUDAToolkit_ROOT={os.path.dirname(os.path.dirname(NVCC))}"))
        self.assertIn("with nvcc", self.build())
        self.write(f"{self.source}/step.c", "int changed;\n")
        self.assertEqual(re.findall("with (umgen|nvcc)", self.build()), ["umgen"])

    @unittest.skipUnless(NVCC, "the build has no CUDA toolkit")
    def test_kernels_are_cuda_sources_where_the_project_has_the_language(self) -> None:
        for name, text in CUDA_PROJECT.items():
            self.write(f"{self.source}/{name}", text)
        self.succeed(*self.configure(
            CUDA_TARGETS, "-G", "Ninja", "-DWITH_CUDA=ON", f"-DCMAKE_CUDA_COMPILER={NVCC}",
            "-DCMAKE_CUDA_COMPILER_FORCED=ON", "-DCMAKE_BUILD_TYPE=Debug",
            "-DCMAKE_CUDA_ARCHITECTURES=80-real", "-DCMAKE_CUDA_COMPILER_LAUNCHER=env;LAUNCHED=1"))
        commands = self.build("--verbose")
        self.assertRegex(commands, r"um_nvcc\.sh\S* env LAUNCHED=1 \S*nvcc .* --use_fast_math "
                         r".*law\.um\.cu\.o")
        self.assertNotRegex(commands, "um_nvcc.*um_nvcc|cannot look")
        self.assertRegex(commands, r" -std=c\+\+14 -std=c\+\+17 .*old\.um\.cu\.o")
        self.assertNotIn("listed.cu.o", commands)
        self.assertEqual(self.succeed("the build/app"), "table of law;step gpu;30")
        self.assertNotRegex(self.build(), "umgen|Building")

        self.write("rule.cmake", 'set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "RULE=1")\n')
        self.succeed(CMAKE, f"-DCMAKE_PROJECT_INCLUDE={self.folder}/rule.cmake", "the build")
        self.assertRegex(self.succeed("ninja", "-C", "the build", "-t", "commands"),
                         r"um_nvcc\.sh\S* env RULE=1 env LAUNCHED=1 \S*nvcc .*law\.um\.cu\.o")


if __name__ == "__main__":
    unittest.main()
