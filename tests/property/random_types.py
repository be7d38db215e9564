"""Makes random families of annotated structs, and the header that declares them."""

from random import Random

from schema import (CHAR, CHAR_DATA, CONST_INT, ITEM, LONG, NUMBERS, Array, Choice, Count, Element,
                    Field, Number, Pointer, Role, Struct, Type, Word, define)

CONTROLS = [Number(name, size, Role.CONTROL)
            for name, size in [("signed char", 1), ("short", 2), ("int", 4), ("long", 8)]]


class Family:
    """A few structs that point at each other freely, and embed those defined before them."""

    def __init__(self, random: Random, name: str) -> None:
        self.random = random
        self.structs = [Struct(f"{name}_{k}") for k in range(random.randint(1, 4))]
        self.tailed = [Struct(f"{name}_tailed")] if random.random() < 0.3 else []
        self.embeddable: list[Struct] = []
        self.pointer_elements: list[Pointer] = []
        self.fields: list[Field] = []
        self.has_shifts = random.random() < 0.4
        style = random.choice(["plain", "plain", "packed", "aligned"])
        for struct in self.structs:
            if random.random() < 0.5:
                struct.is_packed = style == "packed"
                struct.least_align = random.choice([16, 64]) if style == "aligned" else 1
            self.fill_in(struct)
            self.embeddable.append(struct)
        self.embeddable = []
        for struct in self.tailed:
            self.fill_in(struct)

    def fill_in(self, struct: Struct) -> None:
        self.fields = struct.fields
        for _ in range(self.random.randint(1, 5)):
            self.add_member()
        if struct in self.tailed:
            element: Element = LONG if self.random.random() < 0.5 else self.pointer_element()
            struct.tail = Array(element, 0, Count(self.control()))
        self.random.shuffle(self.fields)
        if struct.tail:
            self.add(struct.tail)
        struct.lay_out()

    def add(self, value: Type) -> Field:
        self.fields.append(Field(f"f{len(self.fields)}", value))
        return self.fields[-1]

    def control(self) -> Field:
        return self.add(self.random.choice(CONTROLS))

    def add_member(self) -> None:
        if self.random.random() < 0.2:
            tag = self.control()
            self.add(Choice(tag, [Field(f"{tag.name}_{k}", self.value())
                                  for k in range(self.random.randint(1, 3))]))
            return
        value = self.value()
        member = self.add(value)
        has_base = isinstance(value, Pointer) and value.word is Word.LEN and not value.first
        if isinstance(value, Pointer) and has_base and self.random.random() < 0.3:
            value.partner = self.add(Pointer(Word.VIEW_OF, CHAR_DATA, partner=member))

    def value(self) -> Type:
        roll = self.random.random()
        if roll < 0.12:
            return self.random.choice(NUMBERS)
        if roll < 0.22 and self.embeddable:
            return self.random.choice(self.embeddable)
        if roll < 0.35:
            element = self.element(self.embeddable)
            used = Count(self.control()) if self.random.random() < 0.5 else None
            return Array(element, self.random.randint(2, 4), used)
        if roll < 0.7:
            length = Count(self.control(), self.random.choice([1, 1, 2]), self.random.randint(0, 1))
            capacity = Count(self.control()) if self.random.random() < 0.4 else None
            target = CONST_INT if self.random.random() < 0.1 else self.element(self.structs)
            return self.followed(Word.LEN, target, length, capacity)
        return self.plain_pointer()

    def element(self, structs: list[Struct]) -> Element:
        roll = self.random.random()
        if roll < 0.45 and structs:
            return self.random.choice(structs)
        return self.random.choice(NUMBERS) if roll < 0.75 else self.pointer_element()

    def pointer_element(self) -> Pointer:
        """Often one that is in use already, so that different fields can share an array."""
        if not self.pointer_elements or self.random.random() < 0.5:
            self.pointer_elements.append(self.plain_pointer())
        return self.random.choice(self.pointer_elements)

    def plain_pointer(self) -> Pointer:
        """One whose words need no other field."""
        roll = self.random.random()
        if roll < 0.45:
            return self.followed(Word.ONE, self.random.choice(self.structs + self.tailed))
        if roll < 0.55:
            inner = [each for each in self.pointer_elements if not isinstance(each.target, Pointer)]
            targets: list[Element] = [*NUMBERS, *inner]
            return self.followed(Word.LEN, self.random.choice(targets), Count(None, add=2))
        if roll < 0.67:
            return Pointer(Word.STR, CHAR)
        if roll < 0.75:
            return Pointer(Word.UNTIL, ITEM)
        return Pointer(Word.VIEW if roll < 0.92 else Word.HOST, CHAR_DATA)

    def followed(self, word: Word, target: Element, length: Count | None = None,
                 capacity: Count | None = None) -> Pointer:
        is_void = isinstance(target, Struct) and self.random.random() < 0.15
        made = Pointer(word, target, length, capacity, self.random.random() < 0.15, is_void)
        if length and self.has_shifts and self.random.random() < 0.5:
            is_variable = length.field and self.random.random() < 0.7
            made.first = Count(self.control() if is_variable else None,
                               add=self.random.choice([1, 1, -2, 100000]))
        return made


class Header:
    """The text of a header with each seed's family, and the lists that driver.c expands."""

    def __init__(self, seeds: range) -> None:
        self.families = {seed: Family(Random(seed), f"s{seed}") for seed in seeds}
        made = self.families.values()
        structs = [struct for family in made for struct in family.structs + family.tailed]
        self.roots = [struct for family in made for struct in family.structs]
        others = [each.name for family in made for each in family.pointer_elements]
        others += [number.name for number in [*NUMBERS, CONST_INT]]
        self.type_names = [root.name for root in self.roots] + sorted(set(others))
        rows = [f"X({k}, {name})" for k, name in enumerate(self.type_names)]
        self.text = "\n".join([
            '#include "copy.h"',
            *(f"{struct.name};" for struct in structs),
            *(define(struct) for struct in structs),
            f"#define ROOT_TYPES(X) {' '.join(rows[:len(self.roots)])}",
            f"#define OTHER_TYPES(X) {' '.join(rows[len(self.roots):])}",
            "",
        ])
