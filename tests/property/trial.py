"""Takes one random graph through um's calls, and holds each result against the model."""

from collections import Counter

from copies import Copy
from driver import Answer, Failure, require
from random_graphs import Graph
from reach import Reach
from schema import Field, Pointer, Word
from shadow import Block, Memory

ROUNDS = 3


class Trial:
    def __init__(self, graph: Graph, tally: Counter[str]) -> None:
        self.graph = graph
        self.tally = tally
        self.random = graph.random
        self.driver = graph.driver
        self.memory = self.graph.memory
        self.root = self.graph.root
        self.reach = Reach(self.memory, self.root)

    def run(self) -> None:
        self.count_features()
        self.upload(self.memory)
        self.check()
        self.clone()
        self.pack()
        mirror = self.call("mirror").value
        copy = Copy(self.driver, self.reach, mirror, "mirror")
        copy.verify_touching()
        for _ in range(ROUNDS):
            self.refuse_a_negative_length(mirror, copy)
            self.edit_in_a_kernel_and_pull(mirror, copy)
            mirror = self.edit_on_the_host_and_push(mirror, copy)
            copy = Copy(self.driver, self.reach, mirror, "mirror")
        self.driver.ask("delete", mirror)
        self.check()
        self.delete()

    def count_features(self) -> None:
        targets = [slot.target for slot in self.reach.slots if slot.target and slot.target.room]
        words = [slot.type.word for slot in self.reach.slots if isinstance(slot.type, Pointer)]
        self.tally.update({
            "graphs": 1,
            "ranges": len(targets) + 1,
            "shared ranges": len(targets) - len({each.start for each in targets}),
            "cycles through the root": sum(each.start == self.root.start for each in targets),
            "ranges with spare room": sum(each.room > each.live for each in targets),
            "shifted pointers": sum(each.shift != 0 for each in targets),
            "views": words.count(Word.VIEW) + words.count(Word.VIEW_OF),
        })

    def call(self, verb: str, status: str = "UM_OK", root: int = 0) -> Answer:
        return self.driver.ask(verb, root or self.root.start, self.root.count,
                               self.root.element.name, status)

    def upload(self, memory: Memory) -> None:
        for block in memory.blocks:
            self.driver.tell("write", block.start, len(block.data), data=bytes(block.data))

    def download(self) -> Memory:
        memory = Memory()
        for block in self.memory.blocks:
            data = self.driver.ask("read", block.start, len(block.data)).data
            memory.add(Block(block.start, bytearray(data), block.is_um))
        return memory

    def require_host(self, expected: Memory, after: str) -> None:
        for found, block in zip(self.download().blocks, expected.blocks):
            if found != block:
                at = next(k for k, byte in enumerate(block.data) if found.data[k] != byte) & ~7
                raise Failure(f"{after} changed the host at {block.start + at:#x} from "
                              f"{block.data[at:at + 8].hex()} to {found.data[at:at + 8].hex()}")

    def check(self) -> None:
        targets = [each.start for each in self.reach.ranges if each.room]
        targets += [self.memory.load(slot.address) for slot in self.reach.slots
                    if isinstance(slot.type, Pointer) and slot.type.word is Word.VIEW_OF]
        usable = all(self.memory.block_at(target).is_um for target in targets if target)
        self.call("check", "UM_OK" if usable else "UM_ERROR_HOST_POINTER")

    def verify_and_delete(self, root: int, kind: str) -> None:
        Copy(self.driver, self.reach, root, kind).verify_touching()
        self.call("check", root=root)
        self.driver.ask("delete", root)

    def clone(self) -> None:
        self.verify_and_delete(self.call("clone").value, "clone")
        self.require_host(self.memory, "a clone's life")

    def pack(self) -> None:
        image = self.call("pack").data
        self.verify_and_delete(self.call("unpack").value, "image")
        noise = self.memory.copy()
        for block in noise.blocks:
            block.data[:] = self.random.randbytes(len(block.data))
        for slot in self.reach.slots:
            if not slot.is_host_only:
                noise.write(slot.address, self.memory.read(slot.address, slot.type.size))
        self.upload(noise)
        require(self.call("pack").data == image, "the image depends on dead bytes")
        self.upload(self.memory)

    def refuse_a_negative_length(self, mirror: int, copy: Copy) -> None:
        lengths: list[tuple[int, Field]] = [
            (slot.owner, slot.type.length.field) for slot in self.reach.slots
            if slot.target and isinstance(slot.type, Pointer)
            and slot.type.length and slot.type.length.field]
        if not lengths or self.random.random() < 0.7:
            return
        owner, field = self.random.choice(lengths)
        address, size = owner + field.offset, field.type.size
        negative = (-5).to_bytes(size, "little", signed=True)
        self.driver.tell("write", address, size, data=negative)
        for verb in ("clone", "mirror", "pack"):
            self.call(verb, "UM_ERROR_LENGTH")
        self.driver.ask("push", mirror, status="UM_ERROR_LENGTH")
        self.driver.ask("pull", mirror, status="UM_ERROR_LENGTH")
        self.upload(self.memory)
        copy.poke(address, negative)
        self.driver.ask("pull", mirror, status="UM_ERROR_LENGTH")
        self.require_host(self.memory, "a pull that failed")
        copy.poke(address, self.memory.read(address, size))
        Copy(self.driver, self.reach, mirror, "mirror")
        self.tally["refusals"] += 1

    def edit_in_a_kernel_and_pull(self, mirror: int, copy: Copy) -> None:
        before, pushed = self.memory.copy(), self.reach
        self.reach = self.graph.edit(pushed.ranges)
        copy.overwrite(self.reach)
        for slot in self.reach.slots:
            if not slot.is_pulled:
                self.memory.write(slot.address, before.read(slot.address, slot.type.size))
        for _ in range(2):
            self.driver.ask("pull", mirror)
            self.verify_pull(before, pushed)
        self.tally["pulls"] += 2

    def verify_pull(self, before: Memory, pushed: Reach) -> None:
        pulled = self.download()
        for slot in self.reach.slots:
            expected = self.memory.load(slot.address, slot.type.size)
            found = pulled.load(slot.address, slot.type.size)
            if found != expected:
                raise Failure(f"a pull made the {slot.type.name} at {slot.address:#x} "
                              f"{found:#x}, not {expected:#x}")

        # Dead bytes in ranges that were or are live may have come back too, but no others.
        for start, end in pushed.live + self.reach.live:
            before.write(start, pulled.read(start, end - start))
        require(before.blocks == pulled.blocks, "a pull wrote outside the live ranges")

    def edit_on_the_host_and_push(self, mirror: int, copy: Copy) -> int:
        self.reach = self.graph.edit()
        self.upload(self.memory)
        pushed = self.driver.attempt("push", mirror)
        self.require_host(self.memory, "a push")
        if pushed.status == "UM_OK":
            self.tally["pushes"] += 1
            return mirror
        old, new = (each.piece_at(self.root.start) for each in (copy.reach, self.reach))
        assert old and new
        # Only what overlaps the root can force it to move.
        has_grown = new[0] < old[0] or new[1] > old[1]
        require(has_grown and pushed.status == "UM_ERROR_STALE", pushed.data.decode())
        self.tally["pushes that would move the root"] += 1
        self.driver.ask("delete", mirror)
        return self.call("mirror").value

    def delete(self) -> None:
        left = {block.start: block for block in self.memory.blocks if block.is_um}
        blocks = dict(left)
        if self.root.start in left:
            self.driver.ask("delete", self.root.start)
            for owned in Reach(self.memory, self.root, owned_only=True).ranges:
                block = blocks.get(owned.start - owned.shift)
                holds_it = block and 0 < owned.shift <= len(block.data) - (owned.room > 0)
                left.pop(block.start if block and holds_it else owned.start, None)
            self.tally["deletes"] += 1
        for start, block in left.items():
            self.driver.ask("count", start)
            self.driver.tell("write", start, len(block.data), data=bytes(len(block.data)))
        for block in self.memory.blocks:
            if block.start in left:
                self.driver.ask("delete", block.start)
            elif not block.is_um:
                self.driver.tell("free", block.start)
        require(self.driver.ask("live").value == 1, "a delete left a block that the root owned")
