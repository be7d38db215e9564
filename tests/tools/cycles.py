"""Fails if the files of a folder of runtime/ need each other in a circle, if the folders do, or
if a folder needs one that the architecture's diagram draws above it.

usage: cycles.py RUNTIME_SOURCES RUNTIME_BUILD ARCHITECTURE_PAGE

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

# These are built apart from libum, so it gets no symbol from them, not even malloc.
APART = ["doctor", "watch"]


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
        elif kind not in "wv":  # It can do without a weak one.
            definers[symbol].add(file)
    if not uses:
        sys.exit(f"there are no objects in {build}")
    for file, symbol in uses:
        needs[file] |= {definer for definer in definers[symbol]
                        if definer.parts[0] not in APART or definer.parts[0] == file.parts[0]}


def read_levels(page: Path) -> dict[str, int]:
    """Each folder's level, counted from the top."""
    text = page.read_text()
    verbs = re.findall(r'\["verbs: (.*)"\]', text)[0].split(", ")
    below = [[name] for name in re.findall(r'\["(\w+)/: .*"\]', text)]
    layers = [["doctor"], verbs, *below, ["base"], ["watch"]]
    return {folder: level for level, layer in enumerate(layers) for folder in layer}


def find_breaches(needs: Needs, levels: dict[str, int]) -> list[str]:
    if undrawn := {file.parts[0] for file in needs} - set(levels):
        return [f"the diagram lacks {folder}/" for folder in sorted(undrawn)]
    return sorted(f"{file} needs {other}, which lies above it"
                  for file, needed in needs.items() for other in needed
                  if levels[other.parts[0]] < levels[file.parts[0]])


def find_cycles(needs: Needs) -> list[str]:
    """One among the files of each folder, and one among the folders."""
    graphs: dict[str, Needs] = defaultdict(lambda: defaultdict(set))
    for file, needed in needs.items():
        for other in needed - {file}:
            if other.parts[0] == file.parts[0]:
                graphs[file.parts[0]][file].add(other)
            else:
                graphs["."][Path(file.parts[0])].add(Path(other.parts[0]))
    cycles = []
    for graph in graphs.values():
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            cycles.append(" needs ".join(map(str, reversed(error.args[1]))))
    return cycles


def main() -> int:
    sources, build, page = map(Path, sys.argv[1:])
    needs: Needs = defaultdict(set)
    add_includes(needs, sources)
    add_symbols(needs, sources, build)
    faults = find_breaches(needs, read_levels(page)) + find_cycles(needs)
    print(*faults, f"{len(faults)} faults among {len(needs)} files", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
