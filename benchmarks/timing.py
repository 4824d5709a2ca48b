"""Timing and printing."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median


def seconds(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def side_by_side(actions, rounds=5):
    """Median seconds of each. They take turns, so that noise falls on all alike."""
    times = {name: [] for name in actions}
    for _ in range(rounds + 1):
        for name, action in actions.items():
            times[name].append(seconds(action))
    return {name: median(each[1:]) for name, each in times.items()}


def command(*arguments):
    subprocess.run([sys.executable, "-m", "citelens", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def memory_mb(pid=None, field="VmHWM"):
    """Peak by default. Linux only."""
    lines = Path(f"/proc/{pid or os.getpid()}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) // 1024


def ms(value):
    return f"{value * 1000:,.{2 if value < 0.001 else 1 if value < 0.1 else 0}f} ms"


def table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def by_size(label, results):
    """`results` maps each size to its rows' values."""
    names = dict.fromkeys(name for found in results.values() for name in found)
    table(
        [label, *(f"{size:,}" for size in results)],
        [[name, *(found.get(name, "") for found in results.values())] for name in names],
    )
