"""The argument of the commands that read data, and not a matrix."""

from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager

from exactmarkov.cli.parsing import command_parser, source_of
from exactmarkov.errors import located
from exactmarkov.formats.source import content_of


def file_parser(name: str, description: str, metavar: str, help: str) -> ArgumentParser:
    """A parser for a command that takes a file of data."""
    parser = command_parser(name, description)
    parser.add_argument("file", metavar=metavar, help=help)
    parser.add_argument("--encoding", metavar="NAME", help="such as cp1251")
    return parser


@contextmanager
def opened(file: str) -> Iterator[bytes | str]:
    """The content of a file, whose name then leads every error."""
    with located("" if file == "-" else file):
        yield content_of(source_of(file))
