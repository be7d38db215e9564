"""Reads the code samples of a Markdown page.

Each block of C, CUDA, CMake or make follows one of these comments:

    <!-- from: docs/examples/particles/main.c -->
        The block is an excerpt of that file, which the build compiles. Indentation and blank lines
        do not count, and a line `/* ... */` or `# ...` skips ahead.

    <!-- sample: NAME/FILE -->
        The block is appended to FILE in the page's project NAME. Further lines inside the comment
        go in before it, unseen by readers; such a comment needs no block.

A block after `<!-- output: NAME -->` is part of what that project prints. White space does not
count there, and `...` stands for anything.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, Optional

CODE_LANGUAGES = {"c", "h", "cpp", "c++", "cu", "cuda", "cmake", "make", "makefile"}
COMPILED_FOLDERS = ("docs/examples/", "tests/", "include/", "runtime/", "codegen/")
SKIPS = {"/* ... */", "# ..."}

MARK = r"^[ ]*<!--\s*(?P<kind>from|sample|output):[ ]*(?P<target>\S+)(?P<hidden>.*?)-->\s*?$\n*"
BLOCK = r"^[ ]*```(?P<language>[^\n]*)\n(?P<text>.*?)^[ ]*```"
PIECE = re.compile(f"{MARK}|{BLOCK}", re.MULTILINE | re.DOTALL)


@dataclass
class Piece:
    """A comment, a block, or a comment with its block."""

    line: int
    kind: Optional[str] = None
    target: str = ""
    hidden: str = ""
    language: str = ""
    text: Optional[str] = None


@dataclass
class Project:
    place: str
    files: dict[str, str] = field(default_factory=dict)
    outputs: list[str] = field(default_factory=list)


@dataclass
class Page:
    projects: dict[str, Project] = field(default_factory=dict)
    excerpts: int = 0
    errors: list[str] = field(default_factory=list)


def pieces_of(markdown: str) -> Iterator[Piece]:
    pending: Optional[Piece] = None
    end = 0
    for match in PIECE.finditer(markdown):
        if pending and (match["kind"] or match.start() != end):
            yield pending
            pending = None
        end = match.end()
        line = markdown.count("\n", 0, match.start()) + 1
        if match["kind"]:
            hidden = match["hidden"].strip()
            pending = Piece(line, match["kind"], match["target"], hidden and hidden + "\n")
        else:
            piece, pending = pending or Piece(line), None
            piece.language, piece.text = match["language"].strip().lower(), match["text"]
            yield piece
    if pending:
        yield pending


def bare_lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def is_excerpt(block: str, source: str) -> bool:
    runs = [""]
    for line in bare_lines(block):
        if line in SKIPS:
            runs.append("")
        else:
            runs[-1] += f"\n{line}\n"
    return holds_in_order("".join(f"\n{line}\n" for line in bare_lines(source)), runs)


def is_printed(block: str, output: str) -> bool:
    return holds_in_order("".join(output.split()), "".join(block.split()).split("..."))


def holds_in_order(text: str, parts: list[str]) -> bool:
    start = 0
    for part in parts:
        start = text.find(part, start)
        if start < 0:
            return False
        start += len(part)
    return any(parts)


def take_piece(page: Page, piece: Piece, place: str, root: Path) -> Optional[str]:
    """Adds the piece to the page, or says what is wrong with it."""
    if piece.kind is None:
        if piece.language in CODE_LANGUAGES:
            return "no test compiles this block; tests/docs/samples.py says how to mark it"
        return None
    if piece.text is None and not (piece.kind == "sample" and piece.hidden):
        return "no block follows this comment"

    if piece.kind == "from":
        source = root / piece.target
        if not piece.target.startswith(COMPILED_FOLDERS) or not source.is_file():
            return f"{piece.target} is not a file that the build compiles"
        if not is_excerpt(piece.text or "", source.read_text(encoding="utf-8")):
            return f"this block is not in {piece.target}"
        page.excerpts += 1
    elif piece.kind == "output":
        if piece.target not in page.projects:
            return f"no sample named {piece.target} comes before this"
        page.projects[piece.target].outputs.append(piece.text or "")
    else:
        if not re.fullmatch(r"[\w-]+(/\w[\w.-]*)+", piece.target):
            return f"{piece.target} is not of the form NAME/FILE"
        name, file = piece.target.split("/", 1)
        files = page.projects.setdefault(name, Project(place)).files
        files[file] = files.get(file, "") + piece.hidden + (piece.text or "")
    return None


def read_page(markdown: str, name: str, root: Path) -> Page:
    page = Page()
    for piece in pieces_of(markdown):
        place = f"{name}:{piece.line}"
        error = take_piece(page, piece, place, root)
        if error:
            page.errors.append(f"{place}: {error}")
    return page
