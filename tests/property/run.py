"""Seeded property tests: random annotated headers and random graphs, against a model.

Each seed makes a family of types and a few graphs of them. The families of several seeds share a
header, which umgen and the C compiler turn into a driver. For other seeds than ctest's:

    UM_PROPERTY_SEED=1000 UM_PROPERTY_SEEDS=2000 ctest --test-dir build -R '^property$' -V

With UM_PROPERTY_SECONDS, it goes on for at least that long. Addresses depend on the seeds before,
so a failure says where to start to repeat it.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

from driver import Driver, Failure, Toolchain, require
from random_graphs import Graph
from random_types import Header
from schema import Struct
from trial import Trial

SEEDS = 24
SEEDS_PER_HEADER = 12
GRAPHS = 5
WIDE_EVERY = 100  # seeds; the model takes long over a wide graph


def run_seed(seed: int, roots: list[Struct], driver: Driver, tally: Counter[str]) -> None:
    tally.update({"seeds": 1, "structs": len(roots)})
    for number in range(GRAPHS):
        root = roots[number % len(roots)]
        is_wide = number == GRAPHS - 1 and seed % WIDE_EVERY == 0
        tally["wide graphs"] += is_wide
        try:
            Trial(Graph(Random(f"{seed}/{number}"), driver, root, is_wide), tally).run()
        except (Failure, BrokenPipeError) as failure:
            raise Failure(f"seed {seed}, graph {number}, of {root.name}: {failure}") from failure


def run_header(seeds: range, toolchain: Toolchain, folder: Path, tally: Counter[str]) -> None:
    header = Header(seeds)
    driver = Driver(toolchain.build(header, folder), header)
    try:
        for seed, family in header.families.items():
            run_seed(seed, family.structs, driver, tally)
    finally:
        status = driver.close()
    require(status == 0, f"the driver ended with status {status}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("umgen", type=Path)
    parser.add_argument("library", type=Path, help="libum.so")
    parser.add_argument("include", type=Path, help="the folder that holds um/um.h")
    parser.add_argument("compiler", nargs=argparse.REMAINDER, help="a C compiler and its flags")
    toolchain = Toolchain(**vars(parser.parse_args()))
    first = seed = int(os.environ.get("UM_PROPERTY_SEED", 1))
    end = first + int(os.environ.get("UM_PROPERTY_SEEDS", SEEDS))
    deadline = time.monotonic() + float(os.environ.get("UM_PROPERTY_SECONDS", 0))

    tally: Counter[str] = Counter()
    failures = 0
    while seed < end or time.monotonic() < deadline:
        seeds = range(seed, end if seed < end else sys.maxsize)[:SEEDS_PER_HEADER]
        folder = Path(tempfile.mkdtemp(prefix="um-property-"))
        try:
            run_header(seeds, toolchain, folder, tally)
            shutil.rmtree(folder)
        except Failure as failure:
            print(f"UM_PROPERTY_SEED={seed}, with {folder}/random.h: {failure}", file=sys.stderr)
            failures += 1
        seed = seeds.stop
    print(f"{failures} failures from seed {first} on:",
          ", ".join(f"{n} {what}" for what, n in tally.items()))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
