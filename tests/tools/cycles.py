"""Fails if the files of a folder of runtime/ need each other in a circle.

usage: cycles.py RUNTIME_SOURCES RUNTIME_BUILD

A file is its .c and .h together. It needs what it includes, and whatever defines a symbol that its
object uses.
"""
import re
import subprocess
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Needs = dict[Path, set[Path]]


def add_includes(needs: Needs, sources: Path) -> None:
    for path in sources.rglob("*.[ch]"):
        for name in re.findall(r'^#include "(.+)\.h"', path.read_text(), re.MULTILINE):
            header = Path(name) if "/" in name else path.parent.relative_to(sources) / name
            needs[path.relative_to(sources).with_suffix("")].add(header)


def add_symbols(needs: Needs, sources: Path, build: Path) -> None:
    definers: dict[str, set[Path]] = defaultdict(set)
    uses: list[tuple[Path, str]] = []
    objects = {str(path.relative_to(build)) for path in build.rglob("*.c.o")}
    listing = subprocess.check_output(["nm", "-AgP", *objects], cwd=build, text=True)
    for place, symbol, kind, *_ in map(str.split, listing.splitlines()):
        file = Path(re.sub(r"CMakeFiles/[^/]+/|\.c\.o:$", "", place))
        if not (sources / f"{file}.c").exists():
            continue
        if kind == "U":
            uses.append((file, symbol))
        else:
            definers[symbol].add(file)
    if not uses:
        sys.exit(f"there are no objects in {build}")
    for file, symbol in uses:
        needs[file] |= definers[symbol]


def find_cycle(needs: Needs, folder: str) -> list[Path]:
    within = {file: needed - {file} for file, needed in needs.items() if file.parts[0] == folder}
    try:
        TopologicalSorter(within).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def main() -> int:
    sources, build = map(Path, sys.argv[1:])
    needs: Needs = defaultdict(set)
    add_includes(needs, sources)
    add_symbols(needs, sources, build)
    folders = sorted({file.parts[0] for file in needs})
    cycles = [cycle for folder in folders if (cycle := find_cycle(needs, folder))]
    for cycle in cycles:
        print(" needs ".join(map(str, cycle)))
    print(f"{len(cycles)} of {len(folders)} folders have a cycle")
    return 1 if cycles else 0


if __name__ == "__main__":
    sys.exit(main())
