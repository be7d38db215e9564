"""Holds the drafts of umgen --suggest against the sidecars that tests/libraries tries.

A rule is right if it has the sidecar's shape, length, room, condition and owner. The drafts from C
files need UM_LIBRARY_SOURCES: a folder in which
`apt-get source suitesparse cjson gsl libyaml igraph` has run.
"""

import glob
import os
import re
import unittest
import zlib
from typing import NamedTuple

from scratch import CC, INCLUDE, ROOT, Drafts

SOURCES = os.environ.get("UM_LIBRARY_SOURCES", "")


class Library(NamedTuple):
    sidecar: str
    files: str = ""  # patterns under SOURCES
    folders: str = ""  # to include from


LIBRARIES = [
    Library("include/um/sidecars/cjson.h", "c[jJ]*/cJSON.c"),
    Library("include/um/sidecars/cxsparse.h", "[sS]uite*/CXSparse/Source/*.c",
            "[sS]uite*/CXSparse/Include [sS]uite*/SuiteSparse_config"),
    Library("include/um/sidecars/gsl.h",
            "gsl*/block/init.c gsl*/vector/init.c gsl*/matrix/init.c gsl*/spmatrix/init.c "
            "gsl*/spmatrix/getset.c gsl*/permutation/init.c gsl*/combination/init.c "
            "gsl*/multiset/init.c gsl*/histogram/init*.c gsl*/histogram/pdf*.c gsl*/cheb/init.c "
            "gsl*/interpolation/interp*.c gsl*/interpolation/spline*.c", "gsl*/"),
    Library("include/um/sidecars/libsvm.h"),
    Library("tests/libraries/bwa/genome.h"),
    Library("tests/libraries/igraph/network.h", "igraph*/src/graph/adjlist.c",
            "igraph*/src /usr/include/igraph"),
    Library("tests/libraries/mujoco/robot.h"),
    Library("tests/libraries/yaml/document.h", "libyaml*/src/*.c"),
]

# GSL carves these from one block. The sidecar gives each its length, which covers the same bytes.
SAME_BYTES = {
    "gsl_spline2d.xarr": "UM_LEN(interp_object.xsize + interp_object.ysize + "
                         "interp_object.xsize * interp_object.ysize)",
    "gsl_spline2d.yarr": "UM_VIEW_OF(xarr)",
    "gsl_spline2d.zarr": "UM_VIEW_OF(xarr)",
}


def calls_of(name: str, text: str) -> list[tuple[str, list[str]]]:
    """The text and the arguments of each outermost use of a macro."""
    calls, end = [], 0
    while found := re.compile(rf"\b{name}\(").search(text, end):
        arguments, depth, end = [""], 1, found.end()
        while depth := depth + (text[end] == "(") - (text[end] == ")"):
            if text[end] == "," and depth == 1:
                arguments.append("")
            else:
                arguments[-1] += text[end]
            end += 1
        calls.append((text[found.start():end + 1], [each.strip() for each in arguments]))
    return calls


def value_of(length: str) -> str:
    """The same for formulas that differ only in how they are written."""
    numbers = re.sub(r"[A-Za-z_][\w.]*", lambda name: str(zlib.crc32(name[0].encode())), length)
    return str(eval(numbers)) if re.fullmatch(r"[\d ()+*-]+", numbers) else length


def plain(words: str) -> str:
    cases = calls_of("UM_IF", words)
    if cases and len({case[1] for _, case in cases}) == 1:
        if len(cases) > 1 or cases[0][1][0] == "1":
            words = cases[0][1][1]
    for text, arguments in calls_of("UM_(?:LEN|CAP)", words):
        words = words.replace(text, f"{text[:6]}[{value_of(arguments[0])}]")
    return "".join(words.split())


def paths(patterns: str) -> list[str]:
    return [path for pattern in patterns.split()
            for path in sorted(glob.glob(os.path.join(SOURCES, pattern)))]


class AgainstSidecars(Drafts):
    def judge(self, library: Library, has_sources: bool) -> list[str]:
        """For each field that the sidecar has words for: open, right, alike or wrong."""
        sidecar = ROOT / library.sidecar
        expanded = self.execute(CC, "-E", "-P", "-DUM_READING_WORDS_", INCLUDE, str(sidecar))
        if expanded.returncode:
            print(f"{library.sidecar}: skipped, since its library is not installed")
            return []
        truth = {f"{record.removeprefix('struct ')}.{path}": words
                 for _, (record, path, words) in calls_of("UM_FIELD", expanded.stdout)}
        types = [arguments[0] for _, arguments in calls_of("UM_TYPE", expanded.stdout)
                 if f"struct {arguments[0]} {{" not in sidecar.read_text()]
        self.write("library.h", "".join(re.findall(
            r"^#(?:if __has.*\n.*\n#else\n.*\n#endif|include <.*)\n", sidecar.read_text(), re.M)))
        self.write("config.h", "")
        more = ["-I.", *(f"-I{folder}" for folder in paths(library.folders)), *paths(library.files)]
        outcomes = []
        for field, words in self.draft("library.h", *types, *(more if has_sources else [])).items():
            right = truth.get(field, truth.get(field.split(".")[0] + ".*"))
            if right is None:
                continue
            if "UM_EACH(UM_TODO" in words:
                words, right = words.split(" UM_EACH")[0], right.split(" UM_EACH")[0]
            if "UM_TODO" in words:
                outcomes.append("open")
            elif plain(words) == plain(right):
                outcomes.append("right")
            else:
                is_alike = plain(words) == plain(SAME_BYTES.get(field, ""))
                outcomes.append("alike" if is_alike else "wrong")
                print(f"    {outcomes[-1]}: {field} has {words}, and not {right}")
        self.assertTrue(outcomes, library.sidecar)
        print(f"{library.sidecar}: commits to {len(outcomes) - outcomes.count('open')} of "
              f"{len(outcomes)}")
        return outcomes

    def measure(self, has_sources: bool, fewest: int) -> None:
        judged = [self.judge(library, has_sources) for library in LIBRARIES]
        if not all(judged):
            self.skipTest("it needs all the libraries of tests/libraries")
        outcomes = [outcome for each in judged for outcome in each]
        committed = len(outcomes) - outcomes.count("open")
        right = committed - outcomes.count("wrong")
        print(f"From {'C files' if has_sources else 'headers'}: commits to {committed} of "
              f"{len(outcomes)} rules; {right} are right, {outcomes.count('alike')} of them in "
              "other words than the sidecar's")
        self.assertGreaterEqual(committed, fewest)
        self.assertGreaterEqual(right, 0.95 * committed)

    def test_drafts_from_headers(self) -> None:
        self.measure(False, 25)

    @unittest.skipUnless(SOURCES, "UM_LIBRARY_SOURCES does not name the libraries' sources")
    def test_drafts_from_c_files(self) -> None:
        self.measure(True, 55)


if __name__ == "__main__":
    unittest.main()
