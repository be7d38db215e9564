"""The model's copy of the driver's host memory, at the same addresses."""

from bisect import bisect_right
from dataclasses import dataclass
from struct import Struct

from schema import Count, Pointer

READERS = {form.size: form.unpack_from for form in map(Struct, ["<b", "<h", "<i", "<q"])}


@dataclass
class Block:
    start: int
    data: bytearray
    is_um: bool = False


class Memory:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.starts: list[int] = []

    def add(self, block: Block) -> None:
        position = bisect_right(self.starts, block.start)
        self.starts.insert(position, block.start)
        self.blocks.insert(position, block)

    def copy(self) -> "Memory":
        other = Memory()
        for each in self.blocks:
            other.add(Block(each.start, each.data[:], each.is_um))
        return other

    def block_at(self, address: int) -> Block:
        """The last block that starts at or before the address."""
        return self.blocks[bisect_right(self.starts, address) - 1]

    def view(self, address: int, size: int) -> memoryview:
        block = self.block_at(address)
        offset = address - block.start
        assert 0 <= offset <= len(block.data) - size
        return memoryview(block.data)[offset:offset + size]

    def read(self, address: int, size: int) -> bytes:
        return bytes(self.view(address, size))

    def write(self, address: int, data: bytes) -> None:
        self.view(address, len(data))[:] = data

    def load(self, address: int, size: int = 8) -> int:
        """The model spends most of its time here."""
        block = self.blocks[bisect_right(self.starts, address) - 1]
        value: int = READERS[size](block.data, address - block.start)[0]
        return value

    def store(self, address: int, value: int, size: int = 8) -> None:
        self.write(address, value.to_bytes(size, "little", signed=True))

    def evaluate(self, count: Count, owner: int) -> int:
        """What the expression gives in the struct at that address."""
        if not count.field:
            return count.add
        value = self.load(owner + count.field.offset, count.field.type.size)
        return value * count.scale + count.add

    def shift(self, pointer: Pointer, owner: int) -> int:
        """How many bytes after the pointer its range starts."""
        return self.evaluate(pointer.first, owner) * pointer.target.size if pointer.first else 0
