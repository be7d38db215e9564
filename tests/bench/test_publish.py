"""Tests publish.py on real lines of um-bench, which the variable UM_BENCH names."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import publish


class Publish(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.docs = Path(folder.name) / "docs"
        self.docs.mkdir()
        (self.docs.parent / "README.md").write_text("")
        self.page = self.docs / "performance.md"
        self.page.write_text("a\n<!-- figures: cpu -->\nold\n<!-- end -->\n"
                             "b\n<!-- figures: gpu -->\n<!-- end -->\n")
        self.lines = self.docs / "run.jsonl"
        subprocess.run([os.environ["UM_BENCH"], "--tiny", "--json", self.lines, "clone", "small"],
                       env={**os.environ, "UM_BACKEND": "host"}, check=True, capture_output=True)

    def test_a_tiny_run_is_refused(self) -> None:
        with self.assertRaisesRegex(ValueError, "run.jsonl:1: a run with --tiny"):
            publish.render(self.docs, [self.lines])

    def test_a_cut_line_is_refused(self) -> None:
        self.lines.write_text(self.lines.read_text()[:40])
        with self.assertRaisesRegex(ValueError, "run.jsonl:1: not a line"):
            publish.render(self.docs, [self.lines])

    def test_the_last_figure_of_a_title_is_shown_and_no_stand_in(self) -> None:
        figures = [json.loads(line) | {"tiny": False}
                   for line in self.lines.read_text().splitlines()]
        figures.append({**figures[0], "result": "9 times as long", "verdict": "MISSED"})
        self.lines.write_text("".join(json.dumps(figure) + "\n" for figure in figures))
        files = publish.render(self.docs, [self.lines])

        page = files[self.page]
        self.assertEqual(page.count("Search tree: clone"), 1)
        self.assertIn("| 9 times as long | at most 1.5: **missed** |\n\n<!-- end -->\nb", page)
        self.assertIn("gpu -->\n" + publish.NO_FIGURES, page)
        self.assertNotIn("old", page)
        chart = ElementTree.fromstring(files[self.docs / "performance.svg"])
        self.assertIn("9 times as long", list(chart.itertext()))

    def test_each_count_of_cores_has_a_column(self) -> None:
        first = json.loads(self.lines.read_text().splitlines()[0])
        held = first | {"tiny": False, "table": "cores", "backend": "cuda", "title": "Held"}
        figures = [held | {"cores": 4, "result": "9 times as long", "verdict": "MISSED"},
                   held | {"cores": 1, "result": "2 times as long", "at_most": 3},
                   held | {"cores": 1, "title": "Once"}]
        self.lines.write_text("".join(json.dumps(figure) + "\n" for figure in figures))
        self.page.write_text("<!-- figures: cores -->\n<!-- end -->\n")
        page = publish.render(self.docs, [self.lines])[self.page]
        self.assertIn("| 1 core | 4 cores |", page)
        self.assertRegex(page, r"Held \| recursive .* \| 2 \(.*\) \| \*\*9\*\* \(.*\) \| 3, 1.5 \|")
        self.assertRegex(page, r"Once .* \| not measured \| 1.5, none \|")

    def test_the_manual_shows_the_kept_figures(self) -> None:
        for path, content in publish.render(publish.DOCS, []).items():
            self.assertEqual(path.read_text(encoding="utf-8"), content, "run publish.py")


if __name__ == "__main__":
    unittest.main()
