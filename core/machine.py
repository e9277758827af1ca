"""What this machine, or the share of it that a scheduler grants, has to offer."""

import os
import platform
import re
from pathlib import Path

import psutil

_MOST_THREADS = 8  # small batches gain nothing from more


def cores() -> int:
    """The cores that this process may use."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [text.split() for text in _cgroup_files("cpu.max")]
    granted = [int(quota) // int(period) for quota, period in quotas if quota != "max"]
    return max(1, min([allowed, psutil.cpu_count(logical=False) or allowed, *granted]))


def threads() -> int:
    """For a job that names no number."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return (asked.isdecimal() and int(asked)) or min(cores(), _MOST_THREADS)


def free_memory_bytes() -> int:
    """Slurm and containers cap memory through control groups, which the system's own figure ignores."""
    caps = _cgroup_files("memory.max") + _cgroup_files("memory.limit_in_bytes", "memory")
    return min([psutil.virtual_memory().available, *(int(cap) for cap in caps if cap != "max")])


def _cgroup_files(name: str, controller: str = "") -> list[str]:
    membership = Path("/proc/self/cgroup")
    lines = membership.read_text().splitlines() if membership.exists() else []
    groups = [
        Path(group) for _, owner, group in (line.split(":", 2) for line in lines) if owner == controller
    ]
    root = Path("/sys/fs/cgroup", controller)
    files = [root / level.relative_to("/") / name for group in groups for level in (group, *group.parents)]
    return [file.read_text().strip() for file in files if file.exists()]


def _cpu_field(name: str) -> str:
    table = Path("/proc/cpuinfo")
    found = re.search(rf"^{name}\s*: (.*)$", table.read_text(), re.MULTILINE) if table.exists() else None
    return found[1] if found else ""


def bfloat16_units() -> str:
    """`AMX`, `AVX-512` or, where the CPU would only emulate bfloat16, nothing."""
    flags = _cpu_field("flags").split()
    return "AMX" if "amx_bf16" in flags else "AVX-512" if "avx512_bf16" in flags else ""


def hardware() -> dict[str, str | int]:
    return {
        "cpu": _cpu_field("model name") or platform.machine(),
        "cores": cores(),
        "bfloat16": bfloat16_units() or "none",
        "memory_bytes": psutil.virtual_memory().total,
        "system": f"{platform.system()} {platform.machine()}",
    }
