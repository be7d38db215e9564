"""Times umgen on headers of 2,000 and 20,000 structs. Usage: scale.py UMGEN INCLUDE_DIR"""

import pathlib
import resource
import statistics
import subprocess
import sys
import tempfile
import time

RUNS = 5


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


def main(umgen: str, include: str) -> None:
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


if __name__ == "__main__":
    main(*sys.argv[1:])
