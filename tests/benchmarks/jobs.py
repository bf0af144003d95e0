"""Rows that run one analysis on a seeded chain."""

from functools import partial

from tests.benchmarks.chains import chain_of, complete
from tests.benchmarks.row import Row


def on(seed, name, shape, size, ours, peers=None, target=2):
    """``ours`` and each peer take the chain, which is built outside the timing."""
    chain = partial(chain_of, shape, size, seed)
    theirs = {tool: lambda job=job: job(chain()) for tool, job in (peers or {}).items()}
    return Row(f"{name}: {shape.__name__} {size:,}", lambda: complete(ours(chain())), theirs, target, chain)
