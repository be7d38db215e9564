"""Times umgen on headers of 2,000 and 20,000 structs, and a compiler on 800 calls.

Usage: scale.py structs UMGEN INCLUDE_DIR
       scale.py calls UMGEN INCLUDE_DIR CC [CUDA_INCLUDE_DIR...]"""

import itertools
import pathlib
import resource
import statistics
import subprocess
import sys
import tempfile
import time

RUNS = 5

WORLD = """#include <um/um.h>
typedef struct World { int n; float *mass UM_LEN(n); } World;
UM_KERNEL void step(size_t i, World *w, float by);
World *call(const char *file, int line, World *w, World *m, int n);
"""
CALLS = ["w = um_new(World, .n = n)", "w->mass = um_new_array(float, n)", "m = um_mirror(w)",
         "um_launch(step, n, m, 2)", "um_pull(m)", "um_check(w)", "um_delete(m)", "um_delete(w)"]


def ring(count: int) -> str:
    """Structs that each point to the next, with four expressions and a default each."""
    structs = "".join(f"""
typedef struct S{k} {{
    int n, m;
    float decay UM_DEFAULT(0.5f);
    int *widths UM_LEN(n);
    float *grid UM_LEN(n * m) UM_ALLOC;
    float **rows UM_LEN(n) UM_EACH(UM_LEN(widths[UM_I]));
    char *name UM_STR;
    struct S{(k + 1) % count} *next UM_ONE;
}} S{k};""" for k in range(count))
    return f"#include <um/um.h>\n{structs}\nUM_TYPE(S0);\n"


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_structs(umgen: str, include: str) -> None:
    for count in (2000, 20000):
        with tempfile.TemporaryDirectory() as folder:
            header = pathlib.Path(folder, "ring.h")
            header.write_text(ring(count))
            walls, cpus = [], []
            for _ in range(RUNS):
                wall, cpu = time.perf_counter(), cpu_seconds()
                subprocess.run([umgen, "-I", include, "-o", folder, header], check=True)
                walls.append(time.perf_counter() - wall)
                cpus.append(cpu_seconds() - cpu)
            described = pathlib.Path(folder, "ring.um.h").read_text().count("UM_ASSERT_SIZE_")
            assert described == count, described
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
            print(f"{count:6} structs: {statistics.median(walls):6.2f} s, of CPU "
                  f"{statistics.median(cpus):6.2f} s (medians of {RUNS}), {peak} MiB")


def time_calls(umgen: str, include: str, compiler: str, *toolkit: str) -> None:
    """Beside them, as many calls of ordinary functions that take a file and a line."""
    bodies = {"um": CALLS, "ordinary": ["w = call(__FILE__, __LINE__, w, m, n)"] * len(CALLS)}
    vectors = ["-include", "vector_types.h", *(f"-I{each}" for each in toolkit)]
    extras: list[list[str]] = [[], vectors] if toolkit else [[]]
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "world.h").write_text(WORLD)
        subprocess.run([umgen, "-I", include, "world.h"], cwd=folder, check=True)
        for name, body in bodies.items():
            pathlib.Path(folder, f"{name}.c").write_text('#include "world.um.h"\n' + "".join(
                f"World *f{k}(World *w, World *m, int n) {{\n" + ";\n".join(body)
                + ";\nreturn w; }\n" for k in range(800 // len(body))))
        for level, extra in itertools.product(("-O0", "-O2"), extras):
            cpus: dict[str, list[float]] = {name: [] for name in bodies}
            for _, name in itertools.product(range(RUNS), bodies):
                cpu = cpu_seconds()
                subprocess.run([compiler, level, *extra, "-I", include, "-c", f"{name}.c"],
                               cwd=folder, check=True)
                cpus[name].append(cpu_seconds() - cpu)
            print(f"800 calls, {' '.join([level, *extra[:2]])}:",
                  *(f"{name} {statistics.median(each):.2f} s" for name, each in cpus.items()),
                  f"of CPU (medians of {RUNS})")


if __name__ == "__main__":
    if sys.argv[1] == "structs":
        time_structs(*sys.argv[2:])
    else:
        time_calls(*sys.argv[2:])
