"""What a file says."""

from collections.abc import Sequence
from typing import NamedTuple

from sympy.logic.boolalg import Boolean

from exactmarkov.core.tables import Table


class Parsed(NamedTuple):
    """The cells, and what else the file states: the kind of time, and conditions on the parameters."""

    table: Table
    continuous: bool | None = None
    assume: Sequence[Boolean] = ()
