"""How busy this machine is. A run's own share is in its state, wherever it runs."""

import re
import subprocess
from typing import NamedTuple

import psutil

_GPU_QUERY = ("--query-gpu=utilization.gpu,memory.used,memory.total", "--format=csv,noheader,nounits")


class Load(NamedTuple):
    percent: float
    used_bytes: int
    total_bytes: int


def cpu_load() -> Load:
    """Of all cores, since this thread last asked."""
    memory = psutil.virtual_memory()
    return Load(psutil.cpu_percent(), memory.total - memory.available, memory.total)


def gpu_load() -> Load | None:
    """Over every NVIDIA card, or None without one. `nvidia-smi` needs no CUDA context, unlike torch."""
    try:
        answer = subprocess.run(["nvidia-smi", *_GPU_QUERY], capture_output=True, text=True, timeout=3).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    cards = [list(map(int, card)) for card in re.findall(r"^(\d+), (\d+), (\d+)$", answer, re.MULTILINE)]
    if not cards:
        return None
    percent, used, total = map(sum, zip(*cards, strict=True))
    return Load(percent / len(cards), used << 20, total << 20)
