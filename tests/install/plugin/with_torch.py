"""usage: with_torch.py PLUGIN. Runs the plug-in's kernel on a PyTorch tensor, in its stream."""
import importlib
import importlib.util
import sys

from binding import load

SKIPPED = 77

plugin = load(sys.argv[1])
if not importlib.util.find_spec("torch") or plugin.um_backend() != b"cuda":
    print("Skipped: this needs PyTorch and a GPU")
    sys.exit(SKIPPED)
torch = importlib.import_module("torch")

factors = plugin.factors_new(4)
for stream in torch.cuda.current_stream(), torch.cuda.Stream():
    with torch.cuda.stream(stream):
        tensor = torch.rand(1 << 18, 4, device="cuda")
        expected = tensor * torch.arange(1, 5, device="cuda")
        assert plugin.scale(tensor.data_ptr(), tensor.numel(), factors, stream.cuda_stream) == 0
        assert torch.equal(tensor, expected)

on_host = torch.ones(4)
assert plugin.scale(on_host.data_ptr(), 4, factors, None) != 0
assert b"host memory" in plugin.um_last_error()
assert plugin.factors_delete(factors) == 0
print(f"um's kernel gave PyTorch {torch.__version__}'s result on {torch.cuda.get_device_name()}")
