"""Makes and edits random graphs in the model's memory."""

from __future__ import annotations

from collections import deque
from random import Random

from driver import Driver
from reach import Range, Reach
from schema import (LONG, SENTINEL, Array, Choice, Count, Element, Field, Number, Pointer, Role,
                    Struct, Type, Word)
from shadow import Block, Memory

GARBAGE = 0x5A5A5A5A5A40
WIDTH = 2500  # enough roots for um to share a walk among threads
MOST_CANDIDATES = 50


class Graph:
    """Memory starts as noise, which stays in padding, spare room and dead fields.

    While `pushed` is set, edits are those that a kernel may make: nothing is allocated, and
    pointers stay within those ranges."""

    def __init__(self, random: Random, driver: Driver, struct: Struct, is_wide: bool) -> None:
        self.random = random
        self.driver = driver
        self.memory = Memory()
        self.share_of_um = random.choice([0, 0.9, 1, 1])
        self.sharing = random.choice([0.1, 0.4, 0.7])
        self.budget = WIDTH if is_wide else random.choice([4, 10, 25])
        self.known: list[Range] = []  # what a new pointer may lead into
        self.pushed: list[Range] | None = None
        self.unfilled: deque[tuple[int, Element, bool]] = deque()
        count = WIDTH if is_wide else random.choice([1, 1, 3])
        before = random.choice([0, 0, 0, 1])
        start = self.allocate(struct, before + count, before + count) + before * struct.size
        self.root = Range(start, struct, count, count * struct.size, count * struct.size)
        self.settle()

    def edit(self, pushed: list[Range] | None = None) -> Reach:
        """Gives a few live fields and elements new values."""
        self.pushed = pushed
        self.budget = 6
        reach = Reach(self.memory, self.root)
        for _ in range(self.random.choice([0, 1, 2, 4])):
            # An edit can kill a struct in a union, so each looks at the graph anew.
            address, struct = self.random.choice(reach.structs)
            member = self.random.choice(struct.fields)
            if member.type is struct.tail and struct.tail.length:
                used = self.memory.evaluate(struct.tail.length, address)
                self.set(struct.tail.length.field, address, self.random.randint(0, used))
            else:
                self.fill(address + member.offset, member.type, address, False)
            reach = self.settle()
        for slot in reach.slots:
            if isinstance(slot.type, Number) and self.random.random() < 0.5:
                self.fill(slot.address, slot.type, slot.owner, False)
        return reach

    def settle(self) -> Reach:
        """Fills what was allocated, and moves each view that points out of the graph into it."""
        while self.unfilled:
            address, element, is_shared = self.unfilled.popleft()
            self.fill(address, element, 0, is_shared)
        reach = Reach(self.memory, self.root)
        ranges = [each for each in reach.ranges if each.room]
        for slot in reach.slots:
            if isinstance(slot.type, Pointer) and slot.type.word is Word.VIEW:
                view = self.memory.load(slot.address)
                if view and not reach.piece_at(view):
                    into = self.random.choice(ranges)
                    offset = self.random.choice([0, into.room, self.random.randint(0, into.room)])
                    self.memory.store(slot.address, into.start + offset)
        return reach

    def new_block(self, element: Element, count: int) -> int:
        is_um = self.random.random() < self.share_of_um
        size = count * element.size
        if is_um:
            start = self.driver.ask("new", 0, count, element.name).value
        else:
            start = self.driver.ask("malloc", max(element.align, 16), size).value
        self.memory.add(Block(start, bytearray(self.random.randbytes(size)), is_um))
        return start

    def allocate(self, element: Element, valid: int, room: int) -> int:
        if isinstance(element, Struct) and element.tail and element.tail.length:
            used = self.random.randint(0, 4)
            start = self.new_block(LONG, element.size // LONG.size + used)
            self.set(element.tail.length.field, start, used)
        else:
            start = self.new_block(element, room)
        self.known.append(Range(start, element, valid, valid * element.size, room * element.size))
        self.unfilled.extend((start + k * element.size, element, True) for k in range(valid))
        return start

    def set(self, control: Field | None, owner: int, value: int) -> None:
        if control:
            self.memory.store(owner + control.offset, value, control.type.size)

    def fill(self, address: int, value: Type, owner: int, is_shared: bool) -> None:
        """is_shared lets pointers lead to the structs and arrays inside, which then stay live."""
        if isinstance(value, Number):
            if value.role in (Role.DATA, Role.CONST):
                self.memory.write(address, self.random.randbytes(value.size))
        elif isinstance(value, Struct):
            for member in value.fields:
                self.fill_member(address, member, is_shared and not value.is_packed)
        elif isinstance(value, Array):
            if value.length and value.extent:
                self.set(value.length.field, owner, self.random.randint(0, value.extent))
            used = self.memory.evaluate(value.length, owner) if value.length else value.extent
            for k in range(used):
                self.fill(address + k * value.element.size, value.element, owner, False)
        elif isinstance(value, Choice):
            tag = self.random.randint(0, len(value.arms))
            self.set(value.tag, owner, tag)
            if tag < len(value.arms):
                self.fill(address, value.arms[tag].type, owner, False)
        else:
            self.fill_pointer(address, value, owner)

    def fill_member(self, owner: int, member: Field, is_shared: bool) -> None:
        address, value = owner + member.offset, member.type
        if is_shared and isinstance(value, Struct):
            self.known.append(Range(address, value, 1, value.size, value.size))
        elif is_shared and isinstance(value, Array) and not value.length:
            self.known.append(Range(address, value.element, value.extent, value.size, value.size))
        self.fill(address, value, owner, is_shared)

    def fill_pointer(self, address: int, pointer: Pointer, owner: int) -> None:
        if pointer.word is Word.VIEW_OF:
            return
        if pointer.word in (Word.VIEW, Word.HOST):
            self.memory.store(address, self.random.choice([0, GARBAGE, GARBAGE, GARBAGE]))
            return
        length = pointer.length or Count(None, add=1)
        self.set(length.field, owner, self.random.choice([0, 1, 1, 2, 3, 5]))
        count = self.memory.evaluate(length, owner)
        room = count + (self.random.choice([0, 1, 4]) if pointer.capacity else 0)
        if pointer.capacity:
            self.set(pointer.capacity.field, owner, room)
        start = self.target(pointer, count, room)
        if pointer.first:
            self.set(pointer.first.field, owner, self.random.randint(-3, 3))
        self.memory.store(address, start - self.memory.shift(pointer, owner) if start else 0)
        if pointer.partner:
            offset = self.random.choice([0, count, room]) * pointer.target.size
            self.memory.store(owner + pointer.partner.offset, start + offset if start else 0)

    def target(self, pointer: Pointer, count: int, room: int) -> int:
        if self.random.random() < 0.08:
            return 0
        if self.pushed is not None:
            return self.share(self.pushed, pointer.target, count, room)
        if room == 0 and not pointer.partner and self.random.random() < 0.5:
            return GARBAGE
        if self.budget <= 0 or self.random.random() < self.sharing:
            start = self.share(self.known, pointer.target, count, room)
            if start or self.budget <= 0:
                return start
        self.budget -= 1
        if pointer.word in (Word.STR, Word.UNTIL):
            return self.terminated(pointer)
        is_single = isinstance(pointer.target, Struct) and pointer.target.tail
        before, after = (0 if is_single else self.random.choice([0, 0, 0, 2]) for _ in range(2))
        start = self.allocate(pointer.target, before + count + after, max(before + room + after, 1))
        return start + before * pointer.target.size

    def terminated(self, pointer: Pointer) -> int:
        count, size = self.random.randint(1, 12), pointer.target.size
        start = self.allocate(pointer.target, count, count)
        for k in range(count - 1):
            self.memory.store(start + k * size, self.random.randint(1, 127), size)
        last = 0 if pointer.word is Word.STR else SENTINEL
        self.memory.store(start + (count - 1) * size, last, size)
        return start

    def share(self, ranges: list[Range], element: Element, count: int, room: int) -> int:
        """A place inside one of the ranges, or 0. A kernel may bring spare elements to life."""
        may_grow = self.pushed is not None and self.budget > 0
        if len(ranges) > MOST_CANDIDATES:
            ranges = self.random.sample(ranges, MOST_CANDIDATES)
        places = [(each, first) for each in ranges if each.element == element
                  for first in range(max(each.count, 1))
                  if (first + max(room, 1)) * element.size <= each.room
                  and (may_grow or first + count <= each.count)]
        if not places:
            return 0
        chosen, first = self.random.choice(places)
        for k in range(chosen.count, first + count):
            self.budget -= 1
            self.unfilled.append((chosen.start + k * element.size, element, False))
        return chosen.start + first * element.size
