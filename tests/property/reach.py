"""What a root leads to, by the meaning of the words. It shares nothing with um's walker."""

from __future__ import annotations

from bisect import bisect_right
from collections import deque
from dataclasses import dataclass

from schema import (SENTINEL, Array, Choice, Element, Number, Pointer, Role, Struct, Type, Word)
from shadow import Memory


@dataclass(slots=True)
class Range:
    """Elements in a row. live and room are in bytes, and count a trailing array too."""

    start: int
    element: Element
    count: int
    live: int
    room: int
    shift: int = 0  # from the pointer to the start


@dataclass(slots=True)
class Slot:
    """A live number or pointer, inside the struct at `owner`."""

    address: int
    type: Number | Pointer
    owner: int
    target: Range | None = None  # of a followed pointer that is not NULL

    @property
    def shift(self) -> int:
        return self.target.shift if self.target else 0

    @property
    def is_host_only(self) -> bool:
        return isinstance(self.type, Pointer) and self.type.word is Word.HOST

    @property
    def is_pulled(self) -> bool:
        if isinstance(self.type, Number):
            return self.type.role is not Role.CONST
        return not self.is_host_only


Span = tuple[int, int]


def merge(spans: list[Span]) -> list[Span]:
    """Joins the (start, end) pairs that overlap."""
    merged: list[Span] = []
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


class Reach:
    """Every slot comes after one that leads to it."""

    def __init__(self, memory: Memory, root: Range, owned_only: bool = False) -> None:
        self.memory = memory
        self.root = root
        self.owned_only = owned_only
        self.ranges = [root]
        self.slots: list[Slot] = []
        self.structs: list[tuple[int, Struct]] = []
        self.pending = deque([root])
        seen: set[tuple[int, Element]] = set()
        while self.pending:
            taken = self.pending.popleft()
            for k in range(taken.count):
                place = (taken.start + k * taken.element.size, taken.element)
                if place not in seen:
                    seen.add(place)
                    self.visit(*place, owner=0)
        self.pieces = merge([(each.start, each.start + each.room) for each in self.ranges])
        self.live = merge([(each.start, each.start + each.live) for each in self.ranges])

    def piece_at(self, address: int) -> Span | None:
        """The piece that holds the address, or else ends there."""
        piece = self.pieces[bisect_right(self.pieces, address, key=lambda each: each[0]) - 1]
        return piece if piece[0] <= address <= piece[1] else None

    def visit(self, address: int, value: Type, owner: int) -> None:
        if isinstance(value, Struct):
            self.structs.append((address, value))
            for member in value.fields:
                self.visit(address + member.offset, member.type, address)
        elif isinstance(value, Array):
            used = self.memory.evaluate(value.length, owner) if value.length else value.extent
            for k in range(used):
                self.visit(address + k * value.element.size, value.element, owner)
        elif isinstance(value, Choice):
            tag = self.memory.load(owner + value.tag.offset, value.tag.type.size)
            if 0 <= tag < len(value.arms):
                self.visit(address, value.arms[tag].type, owner)
        elif isinstance(value, Number):
            self.slots.append(Slot(address, value, owner))
        else:
            target = self.target_of(address, value, owner)
            self.slots.append(Slot(address, value, owner, target))
            if target and not (self.owned_only and value.is_borrowed):
                self.ranges.append(target)
                self.pending.append(target)

    def target_of(self, address: int, pointer: Pointer, owner: int) -> Range | None:
        start = self.memory.load(address)
        if not start or pointer.word in (Word.VIEW, Word.VIEW_OF, Word.HOST):
            return None
        element = pointer.target
        shift = self.memory.shift(pointer, owner)
        start += shift
        count = self.memory.evaluate(pointer.length, owner) if pointer.length else 1
        if pointer.word in (Word.STR, Word.UNTIL):
            last = 0 if pointer.word is Word.STR else SENTINEL
            while self.memory.load(start + (count - 1) * element.size, element.size) != last:
                count += 1
        live = count * element.size
        if isinstance(element, Struct) and element.tail and element.tail.length:
            live += self.memory.evaluate(element.tail.length, start) * element.tail.element.size
        room = self.memory.evaluate(pointer.capacity, owner) if pointer.capacity else 0
        return Range(start, element, count, live, max(live, room * element.size), shift)
