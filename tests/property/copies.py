"""Holds a clone, a mirror or an unpacked image against the model."""

from driver import Driver, require
from reach import Reach, Slot, Span
from schema import Number, Pointer, Word
from shadow import Block, Memory

VECTOR_SIZE = 16


class Copy:
    """Reads the copy by following its own pointers from the root, and verifies it on the way.

    Ranges that overlap form a piece, which must have moved as a whole."""

    def __init__(self, driver: Driver, reach: Reach, root: int, kind: str) -> None:
        self.driver = driver
        self.reach = reach
        self.kind = kind
        self.shifts: dict[Span, int] = {}
        self.memory = Memory()  # the copy's bytes, at the addresses of the originals
        self.locate(reach.root.start, root)
        for slot in reach.slots:
            if slot.target and slot.target.room:
                self.locate(slot.target.start, self.memory.load(slot.address) + slot.shift)
        for slot in reach.slots:
            self.verify_slot(slot)
        self.verify_pieces()

    def require(self, holds: object, complaint: str) -> None:
        require(holds, f"in the {self.kind}, {complaint}")

    def locate(self, original: int, copied: int) -> None:
        piece = self.reach.piece_at(original)
        assert piece
        self.require(copied not in (0, original), f"the pointer to {original:#x} is {copied:#x}")
        if piece not in self.shifts:
            self.shifts[piece] = copied - original
            verb = "peek" if self.kind == "mirror" else "read"
            data = self.driver.ask(verb, piece[0] + copied - original, piece[1] - piece[0]).data
            self.memory.add(Block(piece[0], bytearray(data)))
        self.require(self.moved(original) == copied, f"{original:#x} has lost its offset")

    def moved(self, original: int) -> int:
        piece = self.reach.piece_at(original)
        assert piece
        return original + self.shifts[piece]

    def verify_slot(self, slot: Slot) -> None:
        value, size = slot.type, slot.type.size
        original = self.reach.memory.load(slot.address, size) + slot.shift
        copied = self.memory.load(slot.address, size) + slot.shift
        if slot.is_host_only and self.kind == "image":
            holds = copied == 0
        elif isinstance(value, Number) or slot.is_host_only or not original:
            holds = copied == original
        elif value.word is Word.VIEW:
            # Where one block ends and the next starts, it may belong to either.
            pieces = (self.reach.piece_at(original), self.reach.piece_at(original - 1))
            holds = any(piece and original <= piece[1] and copied == original + self.shifts[piece]
                        for piece in pieces)
        elif value.word is Word.VIEW_OF and value.partner:
            base = slot.owner + value.partner.offset
            holds = copied - self.memory.load(base) == original - self.reach.memory.load(base)
        else:
            is_empty = slot.target is not None and not slot.target.room
            align = max(value.target.align, min(original & -original, VECTOR_SIZE))
            if self.kind != "mirror":
                align = value.target.align
            holds = copied != 0 and (is_empty or copied % align == 0)
        if not holds:
            word = value.word.value if isinstance(value, Pointer) else ""
            self.require(holds, f"the {value.name} {word} at {slot.address:#x}, which was "
                                f"{original:#x}, is {copied:#x}")

    def verify_pieces(self) -> None:
        placed = sorted((start + shift, end + shift) for (start, end), shift in self.shifts.items())
        self.require(all(one[1] <= other[0] for one, other in zip(placed, placed[1:])),
                     "two pieces overlap")
        spare = self.memory.copy()
        for start, end in self.reach.live:
            spare.write(start, bytes(end - start))
        for block in spare.blocks:
            self.require(not any(block.data), f"spare room from {block.start:#x} is not zero")

    def verify_touching(self) -> None:
        """In a copy that no push has changed, so have pieces that touch in one block."""
        for one, other in zip(self.reach.pieces, self.reach.pieces[1:]):
            if one[1] == other[0] and self.reach.memory.block_at(other[0]).start <= one[0]:
                self.require(self.shifts[one] == self.shifts[other],
                             f"the pieces that touch at {other[0]:#x} have come apart")

    def overwrite(self, edited: Reach) -> None:
        """Has a kernel make the mirror hold the edited graph, and spoil what no pull may fetch."""
        was_empty = {(slot.address, slot.type, slot.target.start): slot.shift
                     for slot in self.reach.slots if slot.target and not slot.target.room}
        before = self.memory.copy()
        for slot in edited.slots:
            value = edited.memory.load(slot.address, slot.type.size) + slot.shift
            is_empty = slot.target and not slot.target.room
            if not slot.is_pulled:
                value = ~value
            elif is_empty and (slot.address, slot.type, value) in was_empty:
                value = before.load(slot.address) + was_empty[slot.address, slot.type, value]
            elif isinstance(slot.type, Pointer) and value and slot.type.word is Word.VIEW:
                # Past the end of a live piece, it is not at the start of one that is unlinked.
                piece = edited.piece_at(value)
                assert piece
                value += self.moved(piece[0]) - piece[0]
            elif isinstance(slot.type, Pointer) and value and slot.type.word is not Word.VIEW_OF:
                value = self.moved(value)
            self.memory.store(slot.address, value - slot.shift, slot.type.size)
        for slot in edited.slots:
            if isinstance(slot.type, Pointer) and slot.type.word is Word.VIEW_OF:
                assert slot.type.partner
                base = slot.owner + slot.type.partner.offset
                offset = edited.memory.load(slot.address) - edited.memory.load(base)
                self.memory.store(slot.address, self.memory.load(base) + offset)
        for block in self.memory.blocks:
            self.poke(block.start, bytes(block.data))

    def poke(self, original: int, data: bytes) -> None:
        self.driver.tell("poke", self.moved(original), len(data), data=data)
