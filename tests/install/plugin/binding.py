"""Loads the plug-in with ctypes."""
import ctypes
from ctypes import c_char_p, c_int, c_size_t, c_void_p


def load(path: str) -> ctypes.CDLL:
    plugin = ctypes.CDLL(path)
    for name in "factors_new", "factors_mirror", "ones_new", "hooked_new":
        getattr(plugin, name).restype = c_void_p
    for name in ("factors_delete", "factors_mirror", "factors_push", "hooked_delete",
                 "holder_delete"):
        getattr(plugin, name).argtypes = [c_void_p]
    plugin.factors_new.argtypes = [c_int]
    plugin.ones_new.argtypes = [c_size_t]
    plugin.scale.argtypes = [c_void_p, c_size_t, c_void_p, c_void_p]
    plugin.um_backend.restype = plugin.um_last_error.restype = c_char_p
    return plugin
