"""Seeded property tests: random annotated headers and random graphs, against a model.

Each seed makes one header, which umgen and the C compiler turn into a driver, and many graphs of
its types. ctest runs a few seeds. For a longer run, or to repeat a failure:

    UM_PROPERTY_SEED=1000 UM_PROPERTY_SECONDS=600 ctest --test-dir build -R '^property$' -V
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
from trial import Trial

FAMILIES = 8
GRAPHS = 50
QUICK_SEEDS = 2
WIDE_EVERY = 8  # seeds; the model takes long over a wide graph


def run_seed(seed: int, toolchain: Toolchain, folder: Path, tally: Counter[str]) -> None:
    header = Header(Random(seed), FAMILIES)
    driver = Driver(toolchain.build(header, folder), header)
    tally.update({"headers": 1, "structs": len(header.roots)})
    try:
        for number in range(GRAPHS):
            root = header.roots[number % len(header.roots)]
            is_wide = number == GRAPHS - 1 and seed % WIDE_EVERY == 0
            tally["wide graphs"] += is_wide
            try:
                Trial(Graph(Random(f"{seed}/{number}"), driver, root, is_wide), tally).run()
            except (Failure, BrokenPipeError) as failure:
                raise Failure(f"graph {number}, of {root.name}: {failure}") from failure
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
    deadline = time.monotonic() + float(os.environ.get("UM_PROPERTY_SECONDS", 0))

    tally: Counter[str] = Counter()
    folder = Path(tempfile.mkdtemp(prefix="um-property-"))
    while seed < first + QUICK_SEEDS or time.monotonic() < deadline:
        try:
            run_seed(seed, toolchain, folder, tally)
        except Failure as failure:
            print(f"UM_PROPERTY_SEED={seed}, with {folder}/random.h: {failure}", file=sys.stderr)
            return 1
        seed += 1
    shutil.rmtree(folder)
    print(f"seeds {first} to {seed - 1}:", ", ".join(f"{n} {what}" for what, n in tally.items()))
    return 0


if __name__ == "__main__":
    sys.exit(main())
