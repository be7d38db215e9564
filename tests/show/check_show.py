"""Holds um_dump, um_draw and UM_TRACE against the manual, Graphviz and gdb.

usage: check_show.py PROGRAM Manual|Graphviz|Debugger

With UM_REDRAW=1, Graphviz writes the manual's picture anew.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Union
from xml.etree import ElementTree

from samples import is_printed, pieces_of

DOCS = Path(__file__).resolve().parents[2] / "docs"
PROGRAM = os.path.abspath(sys.argv[1])
SVG = "{http://www.w3.org/2000/svg}"
SKIPPED = 77


def blocks_of_page() -> list[str]:
    pieces = pieces_of((DOCS / "seeing.md").read_text(encoding="utf-8"))
    return [piece.text or "" for piece in pieces if piece.language == "text"]


def contents_of(picture: str) -> list[tuple[str, list[tuple[str, bool]]]]:
    """Each box and arrow by name, with its lines and whether they are red."""
    groups = ElementTree.fromstring(picture).iter(f"{SVG}g")
    return sorted(
        (
            group.findtext(f"{SVG}title") or "",
            [(line.text or "", line.get("fill") == "red") for line in group.findall(f"{SVG}text")],
        )
        for group in groups
    )


class InScratch(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def output_of(self, *command: Union[str, bytes], given: str = "", **variables: str) -> str:
        environment = {**os.environ, "UM_BACKEND": "host", "UM_SPACE": "pinned", **variables}
        result = subprocess.run(command, cwd=self.folder, env=environment, input=given,
                                encoding="utf-8", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(result.returncode, 0, result.stdout)
        return result.stdout

    def assert_prints(self, block: str, output: str) -> None:
        self.assertTrue(is_printed(block, output), f"\n{block}\nis not in\n{output}")


class Manual(InScratch):
    def test_the_page_shows_the_dump(self) -> None:
        self.assert_prints(blocks_of_page()[0], self.output_of(PROGRAM, "manual"))

    def test_the_page_shows_the_trace_but_for_its_times(self) -> None:
        block = re.sub(r"[\d.]+ ms \([^)]*\)", "... ms (...)", blocks_of_page()[-1])
        self.assert_prints(block, self.output_of(PROGRAM, "manual", UM_TRACE="1"))

    def test_a_million_nodes_take_a_few_lines(self) -> None:
        dump = self.output_of(PROGRAM, "chain")
        self.assertRegex(dump, r"^Table: 1000000 ranges, 30.5 MiB, host; 1 flaw\n")
        self.assertIn("! Table.next{999999 times}.name", dump)
        self.assertEqual(dump.count("\n"), 7)


class Graphviz(InScratch):
    tool = "dot"

    def render(self, drawing: str) -> str:
        return self.output_of("dot", "-Tsvg", given=drawing)

    def test_the_manuals_picture_is_what_um_draws(self) -> None:
        self.output_of(PROGRAM, "manual")
        picture = self.render((self.folder / "table.dot").read_text(encoding="utf-8"))
        if os.environ.get("UM_REDRAW"):
            (DOCS / "seeing.svg").write_text(picture, encoding="utf-8")
        shown = contents_of((DOCS / "seeing.svg").read_text(encoding="utf-8"))
        self.assertEqual(contents_of(picture), shown, "draw it anew with UM_REDRAW=1")
        self.assertIn(("[1].values", True), [line for _, lines in shown for line in lines])

    def test_a_string_stays_text(self) -> None:
        literal = ['"];x[label="y', "\\", "\\N\\G\\l\\n", "<b>{a|b}</b>", "&lt;&#65;&", "*/#//é€"]
        cases = [(text.encode(), text) for text in literal]
        cases += [(b"a\n\r\xff", "a\\n\\x0d\\xff"), (b"\xef\xbf\xbf", "\\xef\\xbf\\xbf")]
        for given, expected in cases:
            with self.subTest(given):
                contents = dict(contents_of(self.render(self.output_of(PROGRAM, "name", given))))
                self.assertEqual(set(contents), {"um", "n0", "n1", "n0->n1"})
                self.assertTrue(contents["n1"][0][0].startswith(f'"{expected}", '), contents["n1"])


class Debugger(InScratch):
    tool = "gdb"

    def test_the_pages_commands_work_in_gdb(self) -> None:
        commands = re.findall(r"^\(gdb\) (.*)", blocks_of_page()[1], re.MULTILINE)
        options = [word for command in commands for word in ("-ex", command)]
        output = self.output_of("gdb", "-nx", "-batch", "-ex", "break look_at", "-ex", "run",
                                *options, "-ex", "continue", "--args", PROGRAM, "manual")
        if "ptrace: " in output:
            self.skipTest("gdb may not trace processes here")
        self.assert_prints(
            "Breakpoint 1, look_at ... Table: 1003 ranges ... points to host memory ..."
            "A mirror of Table ... Table.rows[0].values 8 float, 32 bytes, device ..."
            "! Row.values ... has the negative length -2 ... exited normally", output)
        self.assertIn("color=red", (self.folder / "seen.dot").read_text(encoding="utf-8"))


def main() -> int:
    part = globals()[sys.argv[2]]
    if hasattr(part, "tool") and not shutil.which(part.tool):
        print(f"skipped: {part.tool} is not installed")
        return SKIPPED
    result = unittest.TextTestRunner(verbosity=2).run(
        unittest.defaultTestLoader.loadTestsFromTestCase(part))
    return 1 if not result.wasSuccessful() else SKIPPED if result.skipped else 0


if __name__ == "__main__":
    sys.exit(main())
