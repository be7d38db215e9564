"""usage: reload.py PLUGIN. Uses it, unloads it under its own kernel, and loads it again."""
import ctypes
import mmap
import sys
from pathlib import Path

from binding import load

COUNT = 3 << 20

path = sys.argv[1]
dlclose = ctypes.CDLL(None).dlclose
dlclose.argtypes = [ctypes.c_void_p]

plugin = load(path)
values, factors = plugin.ones_new(COUNT), plugin.factors_new(3)
mirror, hooked = plugin.factors_mirror(factors), plugin.hooked_new()
assert values and factors and mirror and hooked
seen = (ctypes.c_float * COUNT).from_address(values)

obstacles = []
for power in 1, 2, 3:
    assert plugin.scale(values, COUNT, factors, None) == 0
    assert dlclose(plugin._handle) == 0
    assert Path(path).name not in Path("/proc/self/maps").read_text()
    assert seen[-3:] == [1, 2**power, 3**power]
    # From the second time on, it comes back at another address.
    if power > 1:
        obstacles += [mmap.mmap(-1, mmap.PAGESIZE, prot=0) for _ in range(4000)]
    plugin = load(path)

for delete in plugin.hooked_delete, plugin.holder_delete:
    assert delete(hooked) != 0
    assert b"described Hooked has been unloaded" in plugin.um_last_error()
    assert delete(plugin.hooked_new()) == 0
assert plugin.factors_push(mirror) != 0
assert b"described Factors has been unloaded" in plugin.um_last_error()
assert plugin.factors_delete(mirror) == 0
assert plugin.factors_delete(factors) == 0
assert plugin.um_report_leaks(None) == 3  # the values, the Hooked and its Holder
