"""Builds driver.c for one random header, and talks to it."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from random_types import Header

HERE = Path(__file__).resolve().parent


class Failure(Exception):
    """um and the model disagree."""


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise Failure(complaint)


@dataclass
class Toolchain:
    umgen: Path
    library: Path
    include: Path
    compiler: list[str]

    def build(self, header: Header, folder: Path) -> Path:
        (folder / "random.h").write_text(header.text)
        paths = [f"-I{path}" for path in (self.include, HERE, folder)]
        program = folder / "driver"
        generate = [self.umgen, *paths, "-o", folder, folder / "random.h", HERE / "copy.h"]
        sources = [HERE / "driver.c", HERE / "copy.c", folder / "random.um.c"]
        link = [self.library, f"-Wl,-rpath,{self.library.parent}", "-o", program]
        for command in (generate, [*self.compiler, *paths, *sources, *link]):
            done = subprocess.run([str(word) for word in command], check=False)
            require(done.returncode == 0, f"{command[0]} failed")
        return program


@dataclass
class Answer:
    value: int
    status: str
    data: bytes


class Driver:
    def __init__(self, program: Path, header: Header) -> None:
        self.process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdin and self.process.stdout
        self.requests, self.answers = self.process.stdin, self.process.stdout
        self.types = {name: number for number, name in enumerate(header.type_names)}

    def tell(self, verb: str, address: int, count: int = 0, type_name: str = "",
             data: bytes = b"") -> None:
        number = self.types[type_name] if type_name else 0
        self.requests.write(f"{verb} {address} {count} {number}\n".encode() + data)

    def attempt(self, verb: str, address: int = 0, count: int = 0, type_name: str = "") -> Answer:
        self.tell(verb, address, count, type_name)
        self.requests.flush()
        line = self.answers.readline().split()
        require(line, f"the driver died, in or before {verb}")
        return Answer(int(line[0]), line[1].decode(), self.answers.read(int(line[2])))

    def ask(self, verb: str, address: int = 0, count: int = 0, type_name: str = "",
            status: str = "UM_OK") -> Answer:
        answer = self.attempt(verb, address, count, type_name)
        message = "" if answer.status == "UM_OK" else answer.data.decode()
        require(answer.status == status, f"{verb} gave {answer.status}, not {status}: {message}")
        return answer

    def close(self) -> int:
        self.process.communicate()
        return self.process.returncode
