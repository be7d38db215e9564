"""The model of annotated C types: their layout, and how they are written in a header."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import Union


class Role(Enum):
    """What a number is for, which decides who may change it."""

    DATA = "data"
    CONST = "the target of a pointer to const"
    CONTROL = "a length or a tag"
    TERMINATED = "an element of a string, or of an array that ends in a sentinel"


class Word(Enum):
    ONE = "UM_ONE"
    LEN = "UM_LEN"
    STR = "UM_STR"
    UNTIL = "UM_UNTIL"
    VIEW = "UM_VIEW"
    VIEW_OF = "UM_VIEW_OF"
    HOST = "UM_HOST"


@dataclass(frozen=True)
class Number:
    name: str
    size: int
    role: Role

    @property
    def align(self) -> int:
        return self.size


@dataclass(eq=False)
class Field:
    name: str
    type: Type
    offset: int = 0


@dataclass(frozen=True)
class Count:
    """The expression `field * scale + add`, or just `add`."""

    field: Field | None
    scale: int = 1
    add: int = 0

    def __str__(self) -> str:
        if not self.field:
            return str(self.add)
        scaled = self.field.name if self.scale == 1 else f"{self.field.name} * {self.scale}"
        return f"{scaled} + {self.add}" if self.add else scaled


@dataclass(eq=False)
class Pointer:
    word: Word
    target: Element
    length: Count | None = None
    capacity: Count | None = None
    is_borrowed: bool = False
    is_void: bool = False
    first: Count | None = None
    partner: Field | None = None  # joins a UM_LEN and the UM_VIEW_OF it, both ways
    size = 8
    align = 8

    @property
    def name(self) -> str:
        return "void *" if self.is_void else f"{self.target.name} *"


@dataclass(eq=False)
class Array:
    """A fixed array, or with no extent a trailing one."""

    element: Element
    extent: int
    length: Count | None = None

    @property
    def size(self) -> int:
        return self.extent * self.element.size

    @property
    def align(self) -> int:
        return self.element.align


@dataclass(eq=False)
class Choice:
    """A union whose arm k is live where the tag is k. With one arm, it is a plain field."""

    tag: Field
    arms: list[Field]

    @property
    def size(self) -> int:
        return round_up(max(arm.type.size for arm in self.arms), self.align)

    @property
    def align(self) -> int:
        return max(arm.type.align for arm in self.arms)


@dataclass(eq=False)
class Struct:
    tag: str
    is_packed: bool = False
    least_align: int = 1
    fields: list[Field] = field(default_factory=list)
    tail: Array | None = None
    size: int = 0
    align: int = 1

    @property
    def name(self) -> str:
        return f"struct {self.tag}"

    def lay_out(self) -> None:
        self.align = self.least_align
        for member in self.fields:
            align = 1 if self.is_packed else member.type.align
            member.offset = round_up(self.size, align)
            self.size = member.offset + member.type.size
            self.align = max(self.align, align)
        self.size = round_up(self.size, self.align)


Element = Union[Number, Pointer, Struct]
Type = Union[Number, Pointer, Struct, Array, Choice]

SENTINEL = -1
CHAR = Number("char", 1, Role.TERMINATED)
ITEM = Number("int", 4, Role.TERMINATED)
LONG = Number("long", 8, Role.DATA)
CHAR_DATA = Number("char", 1, Role.DATA)
CONST_INT = Number("const int", 4, Role.CONST)
NUMBERS = [CHAR_DATA, Number("short", 2, Role.DATA), Number("int", 4, Role.DATA), LONG]


def round_up(size: int, align: int) -> int:
    return -(-size // align) * align


def words_of(value: Type) -> list[str]:
    words = []
    if isinstance(value, Pointer):
        argument = {
            Word.LEN: f"({value.length})",
            Word.UNTIL: f"(UM_IT == {SENTINEL})",
            Word.VIEW_OF: f"({value.partner.name})" if value.partner else "",
        }
        words.append(value.word.value + argument.get(value.word, ""))
        if value.capacity:
            words.append(f"UM_CAP({value.capacity})")
        if value.first:
            words.append(f"UM_FIRST({value.first})")
        if value.is_borrowed:
            words.append("UM_BORROWED")
        if value.is_void:
            words.append(f"UM_AS({value.target.name})")
        inner = value.target
    elif isinstance(value, Array):
        if value.length:
            words.append(f"UM_LEN({value.length})")
        inner = value.element
    else:
        return words
    if isinstance(inner, Pointer):
        words.append(f"UM_EACH({' '.join(words_of(inner))})")
    return words


def declare(member: Field, condition: str = "") -> str:
    value = member.type
    if isinstance(value, Choice):
        arms = [declare(arm, f"{value.tag.name} == {k}") for k, arm in enumerate(value.arms)]
        return arms[0] if len(arms) == 1 else f"union {{ {' '.join(arms)} }};"
    words = " ".join(words_of(value))
    if condition:
        words = f"UM_IF({condition}, {words})" if words else f"UM_IF({condition})"
    if isinstance(value, Array):
        return f"{value.element.name} {member.name}[{value.extent or ''}] {words};"
    return f"{value.name} {member.name} {words};"


def define(struct: Struct) -> str:
    """The struct's definition, and proof that the compiler lays it out as the model does."""
    attribute = "packed" if struct.is_packed else f"aligned({struct.least_align})"
    is_plain = not struct.is_packed and struct.least_align == 1
    lines = [f"struct {'' if is_plain else f'__attribute__(({attribute})) '}{struct.tag} {{"]
    lines += [f"    {declare(member)}" for member in struct.fields]
    lines += ["};", f"UM_TYPE({struct.name});"]
    lines.append(f'_Static_assert(sizeof({struct.name}) == {struct.size}, "as in the model");')
    return "\n".join(lines)
