"""The check of the manual notices a page that is wrong."""

import tempfile
import unittest
from pathlib import Path

from check_docs import broken_links
from samples import Page, is_excerpt, is_printed, read_page

ROOT = Path(__file__).resolve().parents[2]
SOURCE = "int a;\n\n    int b;\nint c;\nint d;\n"


def read(markdown: str) -> Page:
    return read_page(markdown, "page.md", ROOT)


class Samples(unittest.TestCase):
    def assert_refused(self, markdown: str, reason: str) -> None:
        self.assertIn(reason, "\n".join(read(markdown).errors))

    def test_unmarked_code_is_refused(self) -> None:
        self.assert_refused("Text.\n\n```c\nint a;\n```\n", "page.md:3: no test compiles")
        self.assert_refused("- Item:\n  ```cmake\n  x()\n  ```\n", "no test compiles")
        self.assertEqual(read("```sh\nls\n```\n").errors, [])

    def test_a_comment_marks_only_the_block_next_to_it(self) -> None:
        markdown = "<!-- sample: a/a.c -->\nText.\n```c\nint a;\n```\n"
        self.assert_refused(markdown, "no block follows")
        self.assert_refused(markdown, "no test compiles")

    def test_an_excerpt_must_be_in_a_compiled_file(self) -> None:
        block = "```c\nint absent;\n```\n"
        self.assert_refused(f"<!-- from: include/um/um.h -->\n{block}", "is not in include/um/um.h")
        self.assert_refused(f"<!-- from: LICENSE -->\n{block}", "not a file that the build")

    def test_an_excerpt_skips_only_where_it_says_so(self) -> None:
        self.assertTrue(is_excerpt("int a;\nint b;\n/* ... */\nint d;\n", SOURCE))
        for block in ("int a;\nint c;\n", "int d;\n/* ... */\nint a;\n", "a;\n", "/* ... */\n"):
            self.assertFalse(is_excerpt(block, SOURCE), block)

    def test_hidden_lines_surround_a_sample(self) -> None:
        page = read("<!-- sample: a/a.c\n1\n-->\n```c\n2\n```\n<!-- sample: a/a.c\n3\n-->\n")
        self.assertEqual((page.errors, page.projects["a"].files), ([], {"a.c": "1\n2\n3\n"}))

    def test_output_must_be_printed(self) -> None:
        self.assertTrue(is_printed("sum:\n  6 in ... ms", "sum: 6 in 12 ms\n"))
        self.assertFalse(is_printed("sum: 7", "sum: 6\n"))
        self.assert_refused("<!-- output: a -->\n```text\n6\n```\n", "no sample named a")

    def test_broken_links_are_found(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "a.md")
            page.write_text("# `um_x`, too\n[1](a.md#um_x-too) [2](#no) [3](b.md) `f[4](x)`\n")
            self.assertEqual(broken_links(page), ["#no", "b.md"])


if __name__ == "__main__":
    unittest.main()
