"""Checks the manual: its links, its excerpts, and with --build its samples, built and run.

usage: check_docs.py ROOT [--build SCRATCH_FOLDER] [--page PAGE]

The samples are built against the um that CMake finds, so set CMAKE_PREFIX_PATH. They run under the
um-watch in PATH, and must draw no note from it.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from samples import BLOCK, Project, is_printed, read_page

CMAKE_HEAD = "cmake_minimum_required(VERSION 3.22)\nproject(sample C)\n"


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> list[str]:
    text = page.read_text(encoding="utf-8")
    prose = re.sub(f"{BLOCK}|`[^`]*`|<!--.*?-->", "", text, flags=re.MULTILINE | re.DOTALL)
    broken = []
    for link in re.findall(r"\]\(([^):]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    return broken


def has_main(project: Project) -> bool:
    return any(re.search(r"\bint main\(", text) for text in project.files.values())


def cmake_lists(project: Project) -> str:
    """The page's own lines, or else ones that build every file of the project."""
    own = project.files.get("CMakeLists.txt")
    if own:
        return own if "cmake_minimum_required" in own else CMAKE_HEAD + own
    headers = [name for name in project.files if name.endswith(".h")]
    sources = [name for name in project.files if name.endswith(".c")]
    kernels = [name for name in sources if re.search("UM_KERNEL", project.files[name])]
    host = " ".join(name for name in sources if name not in kernels)
    lines = [
        "find_package(um REQUIRED)",
        f"add_executable(app {host})" if has_main(project) else f"add_library(app SHARED {host})",
        "target_link_libraries(app PRIVATE um::um m)",
    ]
    if headers:
        kernel_list = " ".join(["SOURCES", *kernels]) if kernels else ""
        lines.append(f"um_generate(app HEADERS {' '.join(headers)} {kernel_list})")
    return CMAKE_HEAD + "\n".join(lines) + "\n"


def run(*command: object) -> str:
    """What the command prints. Raises CalledProcessError if it fails."""
    return subprocess.run(
        [str(word) for word in command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=True,
    ).stdout


def try_project(project: Project, folder: Path) -> list[str]:
    """Builds and runs the project in a new folder, and returns what went wrong."""
    build, programs = folder / "build", folder / "bin"
    programs.mkdir(parents=True)
    for name, text in {**project.files, "CMakeLists.txt": cmake_lists(project)}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    try:
        run("cmake", "-S", folder, "-B", build, f"-DCMAKE_RUNTIME_OUTPUT_DIRECTORY={programs}",
            "-DCMAKE_C_FLAGS=-g -Wall -Werror -Wno-unused")
        run("cmake", "--build", build)
        output = "".join(run("um-watch", program) for program in sorted(programs.iterdir()))
    except subprocess.CalledProcessError as failure:
        return [f"{project.place}: `{' '.join(failure.cmd)}` failed:\n{failure.stdout}"]
    if re.search(r" um_\w+ note: ", output):
        return [f"{project.place}: the sample draws a note:\n{output}"]
    return [
        f"{project.place}: the page shows\n{block}but the sample prints\n{output}"
        for block in project.outputs
        if not is_printed(block, output)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("--build", type=Path)
    parser.add_argument("--page", type=Path)
    arguments = parser.parse_args()
    root: Path = arguments.root
    paths = [*root.glob("README.md"), *sorted(root.glob("docs/**/*.md"))]

    errors = []
    for path in [root / arguments.page] if arguments.page else paths:
        name = str(path.relative_to(root))
        page = read_page(path.read_text(encoding="utf-8"), name, root)
        print(f"{name}: {page.excerpts} excerpts, {len(page.projects)} samples", flush=True)
        if arguments.build:
            for sample, project in page.projects.items():
                errors += try_project(project, arguments.build / name / sample)
        else:
            errors += page.errors
            errors += [f"{name}: the link to {link} leads nowhere" for link in broken_links(path)]
    for error in errors:
        print(error, file=sys.stderr)
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
