"""umgen's options, and the files that it reads and writes."""

import os
import subprocess
import unittest
from unittest import mock

from scratch import INCLUDE, UM, UMGEN, Scratch

CELL = UM + "typedef struct Cell { int n; float *mass UM_LEN(n); } Cell;\nUM_TYPE(Cell);\n"


class CommandLine(Scratch):
    def setUp(self) -> None:
        super().setUp()
        self.write("cell.h", CELL)

    def names(self) -> list[str]:
        return sorted(str(path.relative_to(self.folder)) for path in self.files())

    def test_help_and_version(self) -> None:
        for option in ("-h", "--help"):
            self.assertIn("Usage: umgen [OPTION]... HEADER...", self.succeed(UMGEN, option))
        self.assertRegex(self.succeed(UMGEN, "--version"), r"^umgen \d+\.\d+\.\d+, on .*clang")

    def test_a_full_standard_output_is_an_error(self) -> None:
        with open("/dev/full", "w", encoding="ascii") as full:
            result = subprocess.run([UMGEN, "--help"], stdout=full, stderr=subprocess.PIPE,
                                    text=True, check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn("cannot write to the standard output", result.stderr)

    def test_a_wrong_command_line(self) -> None:
        cases: list[tuple[list[str], str]] = [
            ([], "no header was given"),
            (["cell.h", "--names=x"], "unknown option --names=x"),
            (["cell.h", "-O2"], "compiler flags go after --"),
            (["cell.h", "-o"], "-o needs a value"),
            (["cell.h", "--name="], "--name needs a value"),
            (["cell.h", "--name", "a/b"], "give the directory with -o"),
            (["cell.h", "./cell.hpp"], "would both give cell.um.h"),
            (["cell.h", '--name=a"b'], "cannot be named in an #include"),
            (['a"b.h'], "cannot be named in an #include"),
            (["cell.h", "-k", "what??/é.c"], r'what?\?/\303\251.c" cannot be named'),
            (["@absent"], "cannot read absent: No such file"),
            (["--suggest", "cell.h"], "--suggest needs a header and a type"),
        ]
        for arguments, words in cases:
            with self.subTest(arguments):
                self.assertIn(words, self.refuse(*arguments, status=2))

    def test_files_that_cannot_be_read(self) -> None:
        os.mkfifo(self.folder / "pipe.c")
        (self.folder / "folder.h").mkdir()
        errors = self.refuse("absent.h", "folder.h", "-k", "pipe.c")
        self.assertIn("cannot read absent.h: No such file", errors)
        self.assertIn("cannot read folder.h: Is a directory", errors)
        self.assertIn("cannot read pipe.c", errors)
        self.assertIn("cannot read absent.c", self.refuse("cell.h", "-k", "absent.c"))

    # libclang leaks two strings of its own when it refuses a flag.
    @mock.patch.dict("os.environ", ASAN_OPTIONS="detect_leaks=0")
    def test_flags_that_libclang_refuses(self) -> None:
        self.assertIn("check the compiler flags", self.refuse("cell.h", "-std=c3000"))
        self.assertIn("'absent.h' file not found", self.refuse("cell.h", "-include", "absent.h"))

    def test_the_outputs_and_their_names(self) -> None:
        self.write("two", UM)
        self.generate("cell.h", "./cell.h")
        self.generate("--output=a/../b/./c", "--name", "my-app", "--cuda", "cell.h", "two")
        self.assertEqual([name for name in self.names() if "um" in name], [
            "b/c/cell.um.h", "b/c/cell.um.my-app.origin", "b/c/my-app.um.c", "b/c/my-app.um.cu",
            "b/c/two.um.h", "b/c/two.um.my-app.origin", "b/c/um_stdbool.h", "cell.um.c",
            "cell.um.h", "um_stdbool.h"])
        self.assert_compiles("b/c/my-app.um.c", "cell.um.c")

    def test_headers_are_named_from_the_base_or_from_the_folder_of_their_namesakes(self) -> None:
        headers = ["src/types.h", "src/mesh/types.h", f"{self.folder}/src/a/../solver//types.h",
                   "include/geo/cell.h", "cell.h"]
        self.write("src/a/nothing", "")
        for number, header in enumerate(headers):
            self.write(header, CELL.replace("Cell", f"Cell{number}"))
        self.generate("-o", "out", "--name=all", "--base-dir", "./include/", *headers)
        self.assertEqual([name for name in self.names() if name.endswith(".um.h")], [
            f"out/{stem}.um.h"
            for stem in ("cell", "geo/cell", "mesh/types", "solver/types", "types")])
        self.assert_compiles("out/all.um.c", "-Isrc/mesh")

    def test_no_output_is_written_unless_all_are(self) -> None:
        self.generate("cell.h")
        self.write("cell.h", CELL.replace("int n", "long n"))
        self.assertIn("cannot write cell.h/x.d", self.refuse("cell.h", "-MF", "cell.h/x.d"))
        (self.folder / "taken").mkdir()
        self.assertIn("cannot write taken: Is a directory", self.refuse("cell.h", "-MF", "taken"))

    def test_an_unchanged_output_keeps_its_time(self) -> None:
        self.generate("cell.h")
        outputs = [self.folder / "cell.um.c", self.folder / "cell.um.h"]
        for path in outputs:
            os.utime(path, (1, 1))
        self.write("cell.h", CELL + "/* A comment changes nothing. */\n")
        self.generate("cell.h")
        self.assertEqual([path.stat().st_mtime for path in outputs], [1, 1])
        self.write("cell.h", CELL.replace("(n)", "(n + 1)"))
        self.generate("cell.h")
        self.assertNotIn(1, [path.stat().st_mtime for path in outputs])

    def test_the_output_holds_no_path_of_the_machine(self) -> None:
        for tree in ("one", "other/tree"):
            self.write(f"{tree}/src/cell.h", CELL)
            self.generate("--cuda", "-o", f"{self.folder}/{tree}/out", f"{tree}/src/cell.h")
        for name in ("cell.um.h", "cell.um.c", "cell.um.cu"):
            self.assertEqual(self.read(f"one/out/{name}"), self.read(f"other/tree/out/{name}"))

    def test_a_generated_header_can_be_installed_beside_its_source(self) -> None:
        self.generate("-o", "out", "cell.h")
        self.write("installed/cell.um.h", self.read("out/cell.um.h"))
        self.write("installed/cell.h", CELL)
        self.write("cell.h", "#error this is the source tree's\n")
        self.write("use.c", "#include <cell.um.h>\nCell *f(void) { return um_new(Cell); }\n")
        self.assert_compiles("-Iinstalled", "use.c")

    def test_the_depfile_lists_what_was_read_and_not_what_is_written(self) -> None:
        self.write("top.h", '#include "cell.um.h"\n#include "a b#$.h"\n')
        self.write("a b#$.h", "")
        self.write("k.c", '#include "top.um.h"\n#include "only_here.h"\n')
        self.write("only_here.h", "")
        self.generate("top.h", "cell.h", "--kernels", "k.c", "--depfile", "x.d")
        rule = self.read("x.d")
        self.assertTrue(rule.startswith("top.um.c: \\\n"))
        for name in ("top.h", "cell.h", "k.c", "only_here.h", r"a\ b\#$$.h"):
            self.assertIn(f"\n {self.folder}/{name}", rule)
            self.assertIn(f"\n{self.folder}/{name}:\n", rule)
        self.assertNotIn(".um.h", rule)
        self.generate("cell.h", "-MFx.d", "-MT", "my stamp")
        self.assertTrue(self.read("x.d").startswith("my\\ stamp:"))

    def test_compiler_flags_reach_libclang_and_the_cuda_file(self) -> None:
        self.write("in c/wide.h", "typedef long wide;\n")
        self.write("first.h", "enum small { SMALL };\n")
        self.write("x.h", UM + "#include <wide.h>\n#if defined GONE || !ONE\n#error\n#endif\n"
                   "struct S { wide a[COUNT(2)]; enum small e; };\n"
                   "UM_GLOBAL void k(struct S *s);\n")
        self.write("flags",
                   "-isystem\r\nin c\r\n\r\n--\n-Wall\n-o\nx.o\n-fshort-enums\n--sysroot=/\n")
        self.generate("x.h", "--cuda", "-DCOUNT(n)=n + 1", "-D", "ONE", "-DGONE", "-UGONE",
                      "-include", "first.h", "@flags")
        self.assertIn("(struct S, a, 0, 24, ", self.read("x.um.h"))
        self.assertIn("(struct S, e, 24, 1, ", self.read("x.um.h"))
        for line in ("#define COUNT(n) n + 1\n", "#define ONE 1\n", "#undef GONE\n"):
            self.assertIn(line, self.read("x.um.cu"))
        self.assertNotIn("#define GONE", self.read("x.um.cu"))

    def test_cmakes_shell_options_keep_their_quotes(self) -> None:
        self.write("x.h", UM + "struct T { A a; B b; C c; char d[sizeof D]; };\n"
                   "UM_TYPE(struct T);\n")
        self.generate("x.h", "--", "-Wp,,-DE",
                      r"""SHELL: -D "A=long int"  '-DB=short int' -DC=signed\ char '-DD="\0"' """)
        self.assertIn("UM_ASSERT_FIELD_(struct T, d, 11, 2,", self.read("x.um.h"))

    def test_an_installed_umgen_finds_its_headers(self) -> None:
        with open(UMGEN, "rb") as program:
            self.write("prefix/bin/umgen", program.read())
        (self.folder / "prefix/bin/umgen").chmod(0o755)
        (self.folder / "prefix/include").symlink_to(INCLUDE[2:])
        self.succeed(f"{self.folder}/prefix/bin/umgen", "cell.h")
        self.assertIn("cell.um.h", self.names())


if __name__ == "__main__":
    unittest.main()
