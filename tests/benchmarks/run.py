"""Time every row beside its peers: python -m tests.benchmarks.run [--seed N] [WORD ...]

Each timing runs in a process of its own, so that nothing is remembered and peak memory can be read.
"""

import argparse
import gc
import multiprocessing
import os
import pkgutil
import random
import resource
import signal
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import sympy as sp

import exactmarkov
from tests.benchmarks.row import Seconds

QUICK = 1.0
"""A job under this many seconds is timed three more times, each after a warm-up on the next seed."""


class Timing(NamedTuple):
    seconds: float
    megabytes: float = 0
    fault: str = ""


def timed(row, tool):
    job = row.ours if tool is None else row.peers[tool]
    row.prepare()
    sp.core.cache.clear_cache()
    gc.collect()
    start = time.perf_counter()
    result = job()
    return result if isinstance(result, Seconds) else time.perf_counter() - start


def child(pipe, rows, tool):
    os.setpgrp()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    try:
        seconds = [timed(row, tool) for row in rows][-1]
    except Exception as error:
        pipe.send(Timing(float("inf"), fault=f"{type(error).__name__}: {str(error)[:80]}"))
    else:
        peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        pipe.send(Timing(float(seconds), peak / 1024))


def in_a_process(rows, tool, patience):
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=child, args=(theirs, rows, tool))
    process.start()
    theirs.close()
    try:
        return ours.recv() if ours.poll(patience) else Timing(patience, fault="over")
    except EOFError:
        return Timing(float("inf"), fault="crashed")
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.join()


def measured(row, warm_up, tool, patience):
    timings = [in_a_process([row], tool, patience)]
    if timings[0].seconds < QUICK:
        timings += [in_a_process([warm_up, row], tool, patience) for _ in range(3)]
    return min(timings)._replace(megabytes=timings[0].megabytes)


def shown(timing):
    if timing.fault not in ("", "over"):
        return timing.fault
    figure = f"{timing.seconds * 1000:.3g} ms" if timing.seconds < 0.9995 else f"{timing.seconds:.3g} s"
    return f"{timing.fault} {figure}".strip()


def report(row, warm_up, patience):
    """The cells of one line, and whether the row met its target."""
    ours = measured(row, warm_up, None, 10 * patience)
    cells = [row.name, shown(ours), f"{ours.megabytes:.0f} MB"]
    if not row.peers:
        return [*cells, "", "", ""], not ours.fault
    patience = max(patience, min(1.5 * row.target * ours.seconds, 10 * patience))
    best, peer = min((measured(row, warm_up, name, patience), name) for name in row.peers)
    ratio = best.seconds / ours.seconds
    is_met = not ours.fault and best.fault in ("", "over") and ratio >= row.target
    figure = f"{'over ' * (best.fault == 'over')}{ratio:.{0 if ratio >= 20 else 1 if ratio >= 1 else 2}f}×"
    return [*cells, f"{peer} {shown(best)}", figure, f"{round(row.target, 2):g}×{'' if is_met else ', missed'}"], is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows whose group or name holds one of these")
    parser.add_argument("--seed", type=int, default=random.randrange(1000), help="a fresh one by default")
    parser.add_argument("--patience", type=float, default=20, help="seconds after which a peer is stopped")
    options = parser.parse_args()
    for module in pkgutil.walk_packages(exactmarkov.__path__, "exactmarkov."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    import_module("scipy.sparse.linalg")
    print(f"Seed {options.seed}.")
    missed = 0
    for path in sorted(Path(__file__).parent.glob("rows_*.py")):
        module, group = import_module(f"tests.benchmarks.{path.stem}"), path.stem.removeprefix("rows_")
        pairs = zip(module.rows(options.seed), module.rows(options.seed + 1))
        chosen = [pair for pair in pairs if any(word in f"{group} {pair[0].name}" for word in options.words or [""])]
        if chosen:
            print(f"\n### {group.replace('_', ' ').capitalize()}\n")
            print("| Job | Time | Peak | Fastest peer | Ratio | Target |\n|---|---|---|---|---|---|")
        for row, warm_up in chosen:
            cells, is_met = report(row, warm_up, options.patience)
            print(f"| {' | '.join(cells)} |", flush=True)
            missed += not is_met
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
