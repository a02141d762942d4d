"""What the training scripts share: the lesson tool, and model files."""

import functools
import json
import subprocess
import zlib
from pathlib import Path

import safetensors.torch
import torch

ROOT = Path(__file__).resolve().parent.parent
MODELS = ROOT / "addons/karst/models"


@functools.cache
def tool() -> str:
    """Builds `rust/training`, and returns the program's path."""
    command = ["cargo", "build", "--release", "-p", "karst-training", "--message-format", "json"]
    lines = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return str(next(filter(None, (json.loads(line).get("executable") for line in lines))))


def lessons(dtype: torch.dtype, *arguments: object, given: bytes = b"") -> torch.Tensor:
    run = subprocess.run([tool(), *map(str, arguments)], input=given, stdout=subprocess.PIPE, check=False)
    if run.returncode:
        # The tool has named the cause.
        raise SystemExit(1)
    return torch.frombuffer(bytearray(run.stdout), dtype=dtype)


def save(network: torch.nn.Module, model: str, path: Path) -> None:
    """In half precision, with a checksum. The old file stays until the new one is whole."""
    tensors = {name: tensor.half().contiguous() for name, tensor in network.state_dict().items()}
    bare = safetensors.torch.save(tensors)
    checksum = zlib.crc32(bare[8 + int.from_bytes(bare[:8], "little") :])
    unfinished = path.with_suffix(".unfinished")
    unfinished.write_bytes(safetensors.torch.save(tensors, {"model": model, "crc32": str(checksum)}))
    unfinished.replace(path)
