"""A test case with a folder of its own, in which it runs umgen and the compilers."""

import os
import pathlib
import re
import subprocess
import tempfile
import unittest
from typing import Union

ROOT = pathlib.Path(__file__).resolve().parents[2]
INCLUDE = f"-I{ROOT / 'include'}"
UMGEN = os.environ["UMGEN"]
CC = os.environ.get("CC", "cc")
NVCC = os.environ.get("NVCC", "")
UM = "#include <um/um.h>\n"

Result = subprocess.CompletedProcess[str]


class Scratch(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name).resolve()

    def write(self, name: str, content: Union[str, bytes]) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(errors="replace")

    def execute(self, *command: str) -> Result:
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True,
                              errors="replace", check=False)

    def succeed(self, *command: str) -> str:
        result = self.execute(*command)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def generate(self, *arguments: str) -> str:
        return self.succeed(UMGEN, INCLUDE, *arguments)

    def refuse(self, *arguments: str, status: int = 1) -> str:
        """Gives umgen's errors, once it has failed and left the files as they were."""
        before = self.files()
        result = self.execute(UMGEN, INCLUDE, *arguments)
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertNotIn("Sanitizer", result.stderr)
        self.assertNotIn("runtime error", result.stderr)
        self.assertEqual((self.files(), result.stdout), (before, ""))
        return result.stderr

    def files(self) -> dict[pathlib.Path, bytes]:
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def compile(self, *arguments: str) -> Result:
        return self.execute(CC, "-std=c11", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", INCLUDE,
                            *arguments)

    def assert_compiles(self, *arguments: str) -> None:
        result = self.compile(*arguments)
        self.assertEqual(result.returncode, 0, result.stderr)

    def assert_errors(self, text: str, *arguments: str) -> None:
        """Each `//! words` of the header is one error on its line, and there is no other."""
        self.write("x.h", UM + text)
        self.assert_said("x.h", "error", self.refuse("x.h", *arguments))

    def assert_said(self, name: str, severity: str, output: str) -> None:
        """The same for any file, and for warnings."""
        said = re.findall(rf"^(?:.*/)?{re.escape(name)}:(\d+):\d+: {severity}: (.*)$", output, re.M)
        missing = []
        for number, line in enumerate(self.read(name).split("\n"), start=1):
            for words in line.split(" //! ")[1:]:
                found = [each for each in said if int(each[0]) == number and words in each[1]]
                if found:
                    said.remove(found[0])
                else:
                    missing.append((number, words))
        self.assertEqual({"missing": missing, "unexpected": said},
                         {"missing": [], "unexpected": []})


class Drafts(Scratch):
    def draft(self, *arguments: str) -> dict[str, str]:
        """Writes draft.h, and gives its words by field, as in "Cell.mass"."""
        self.write("draft.h", self.generate("--suggest", *arguments))
        rules = re.findall(r"^UM_FIELD\((?:struct )?(.*?), (.*?), (.*)\);", self.read("draft.h"),
                           re.M)
        return {f"{record}.{path}": words for record, path, words in rules}
