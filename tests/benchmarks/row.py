"""One line of the benchmark."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Row:
    """A job, as exactmarkov does it and as each peer does it. ``target`` is the least ratio of their times."""

    name: str
    ours: Callable[[], object]
    peers: dict[str, Callable[[], object]] = field(default_factory=dict)
    target: float = 2
    prepare: Callable[[], object] = lambda: None
    """Builds the input and imports the peers, outside the timing."""


class Seconds(float):
    """What a peer returns if it times itself, to leave out the conversion of its input."""
