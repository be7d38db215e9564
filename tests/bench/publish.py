#!/usr/bin/env python3
"""Redraws docs/performance.md, its chart and the README's table from um-bench's JSON lines.

The figures in the named files take the place of all in docs/performance.jsonl, so the page never
mixes runs unasked. Of those with one title and count of cores, the last counts. With no file, it
redraws what is kept.
"""

import argparse
import json
import math
import re
import sys
from html import escape
from pathlib import Path
from typing import TypedDict

DOCS = Path(__file__).resolve().parents[2] / "docs"
ON_GPU = ("cores", "gpu", "cold")
CHARTED = ("cores", "gpu", "cpu", "mpi")
HEADLINE = ("Jagged array: mirror", "Jagged array: push", "Jagged array: pull",
            "Search tree: mirror", "XSBench: mirror")
NO_FIGURES = "This table has no measured figures."


class Series(TypedDict):
    name: str
    median: str
    seconds: float
    spread: float
    samples: int


class Figure(TypedDict, total=False):
    """One line of um-bench --json. An amount of memory has no subject and no baseline."""

    table: str
    title: str
    subject: Series
    baseline: Series
    result: str
    verdict: str
    at_most: float
    backend: str
    date: str
    device: str
    cpu: str
    cpus: int
    cores: int
    build: str
    tiny: bool


def read_figures(path: Path) -> list[Figure]:
    figures = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        try:
            figure: Figure = json.loads(line)
            is_tiny = figure["tiny"]
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{path}:{number}: not a line of um-bench --json") from None
        if is_tiny:
            raise ValueError(f"{path}:{number}: a run with --tiny measures nothing")
        figures.append(figure)
    return figures


def merge(figures: list[Figure]) -> list[Figure]:
    """The last of each title and count of cores, without those that stood in for a GPU."""
    return list({(figure["title"], figure.get("cores")): figure for figure in figures
                 if figure["backend"] == "cuda" or figure["table"] not in ON_GPU}.values())


# ---- Tables ----

def markdown(heading: list[str], rows: list[list[str]]) -> str:
    if not rows:
        return NO_FIGURES
    return "\n".join(f"| {' | '.join(cells)} |"
                     for cells in [heading, ["---"] * len(heading), *rows])


def timing(series: Series, with_name: bool) -> str:
    median = series["median"].replace(" us", " µs")
    spread = f" ±{series['spread']:.0%}" if series["samples"] > 1 else ""
    return median + spread + (f": {series['name']}".replace("<", "&lt;") if with_name else "")


def target(figure: Figure) -> str:
    if "at_most" not in figure:
        return "none"
    return f"at most {figure['at_most']:g}: {figure['verdict'].replace('MISSED', '**missed**')}"


def cores_name(cores: int) -> str:
    return f"{cores} core{'s' * (cores > 1)}"


def race(figure: Figure) -> str:
    """The ratio, in bold if it misses its target, and then both times."""
    ratio = figure["result"].split()[0]
    times = " / ".join(timing(each, False) for each in (figure["subject"], figure["baseline"]))
    return f"{f'**{ratio}**' if figure['verdict'] == 'MISSED' else ratio} ({times})"


def cores_table(figures: list[Figure]) -> str:
    """A row for each title, and a column for each count of cores."""
    counts = sorted({figure["cores"] for figure in figures})
    rows = []
    for title, last in {figure["title"]: figure for figure in figures}.items():
        own = {figure["cores"]: figure for figure in figures if figure["title"] == title}
        limits = [f"{own[n]['at_most']:g}" if "at_most" in own.get(n, {}) else "none"
                  for n in counts]
        rows.append([title, last["baseline"]["name"],
                     *(race(own[n]) if n in own else "not measured" for n in counts),
                     ", ".join(limits if len(set(limits)) > 1 else limits[:1])])
    return markdown(["What", "Baseline", *map(cores_name, counts), "Target, at most"], rows)


def table(name: str, figures: list[Figure]) -> str:
    if name == "machines":
        settings = {(f["device"], f"{f['cpus']} of {f['cpu']}", f["build"], f["date"]):
                    None for f in figures}
        return markdown(["Device", "CPUs", "Build", "Date"], [list(each) for each in settings])
    if name == "headline":
        return cores_table([figure for figure in figures if figure["title"] in HEADLINE])
    own = [figure for figure in figures if figure["table"] == name]
    if name == "memory":
        return markdown(["What", "Measured", "Target"],
                        [[f["title"], f["result"], target(f)] for f in own])
    if any("cores" in figure for figure in own):
        return cores_table(own)
    is_scaling = name == "scaling"
    sides = ["A million nodes", "100,000 nodes"] if is_scaling else ["um", "Baseline"]
    return markdown(["What", *sides, "Ratio", "Target"],
                    [[f["title"], timing(f["subject"], False),
                      timing(f["baseline"], not is_scaling), f["result"], target(f)] for f in own])


def fill_tables(page: str, figures: list[Figure]) -> str:
    return re.sub(r"(<!-- figures: (\w+) -->\n).*?(<!-- end -->)",
                  lambda found: f"{found[1]}{table(found[2], figures)}\n\n{found[3]}",
                  page, flags=re.DOTALL)


# ---- The chart ----

WIDTH, LABELS, ROW, TOP = 960, 390, 24, 56


def ratio_of(figure: Figure) -> float:
    return figure["subject"]["seconds"] / figure["baseline"]["seconds"]


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def line(x: float, top: float, bottom: float, style: str) -> str:
    return f'<path d="M{x:.1f} {top}V{bottom}" {style}/>'


def chart(figures: list[Figure]) -> str:
    """A bar for each ratio, from the baseline's time to um's, on a logarithmic axis."""
    shown = [figure for name in CHARTED for figure in figures if figure["table"] == name]
    ratios = [1.0, 10.0, *map(ratio_of, shown), *(f["at_most"] for f in shown if "at_most" in f)]
    low, high = math.floor(math.log10(min(ratios))), math.ceil(math.log10(max(ratios)))
    bottom = TOP + ROW * len(shown)

    def x_of(ratio: float) -> float:
        return LABELS + (WIDTH - LABELS - 170) * (math.log10(ratio) - low) / (high - low)

    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 12}" '
             'font-family="sans-serif" font-size="12" fill="#222">',
             '<rect width="100%" height="100%" fill="#fff"/>',
             text(12, 20, "The time of um over each baseline's; further left is faster. "
                  "A tick marks the target, and an orange bar misses it.")]
    for power in range(low, high + 1):
        x = x_of(10 ** power)
        parts += [line(x, TOP - 6, bottom, f'stroke="{"#ddd" if power else "#888"}"'),
                  text(x, TOP - 12, f"{10 ** power:g}×", "middle")]
    for row, figure in enumerate(shown):
        y = TOP + ROW * row
        left, right = sorted((x_of(1), x_of(ratio_of(figure))))
        colour = "#d9730d" if figure["verdict"] == "MISSED" else "#2a6fb0"
        where = "" if figure["table"] in ON_GPU else figure["table"].upper() + ": "
        held = f", {cores_name(figure['cores'])}" if "cores" in figure else ""
        parts += [text(LABELS - 12, y + 16, where + figure["title"] + held, "end"),
                  f'<rect x="{left:.1f}" y="{y + 5}" width="{max(right - left, 1):.1f}" '
                  f'height="14" fill="{colour}"/>',
                  text(WIDTH - 150, y + 16, figure["result"])]
        if "at_most" in figure:
            parts.append(line(x_of(figure["at_most"]), y + 2, y + 22,
                              'stroke="#000" stroke-width="2"'))
    return "\n".join([*parts, "</svg>\n"])


def render(docs: Path, runs: list[Path]) -> dict[Path, str]:
    """What each file should hold."""
    kept, pages = docs / "performance.jsonl", (docs / "performance.md", docs.parent / "README.md")
    figures = merge([figure for path in runs or [kept] for figure in read_figures(path)])
    return {kept: "".join(json.dumps(figure) + "\n" for figure in figures),
            **{page: fill_tables(page.read_text(encoding="utf-8"), figures) for page in pages},
            docs / "performance.svg": chart(figures)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", type=Path, metavar="FILE")
    try:
        for path, content in render(DOCS, parser.parse_args().runs).items():
            path.write_text(content, encoding="utf-8")
    except (OSError, ValueError) as error:
        sys.exit(f"publish.py: {error}")


if __name__ == "__main__":
    main()
