"""Every form of a matrix, as one sparse table of unread cells."""

from exactmarkov.core.tables.objects import table_of
from exactmarkov.core.tables.table import RankOne, Reading, Table

__all__ = ["RankOne", "Reading", "Table", "table_of"]
