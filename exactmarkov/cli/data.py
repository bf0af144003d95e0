"""The commands that study a text, fit a chain to data, and simulate one."""

import csv
import json
import os
import re
import sys
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

import exactmarkov
from exactmarkov import models
from exactmarkov.algebra.bulk import collector_paused
from exactmarkov.algebra.numerics import numerical
from exactmarkov.cli import chain_options, output, sequence_files
from exactmarkov.cli.values import HELP, assignments, read_option, split_list
from exactmarkov.core.chain import Chain
from exactmarkov.core.substitution import substitution
from exactmarkov.errors import InputError, UndefinedError
from exactmarkov.formats.source import content_of, text_of
from exactmarkov.notation.display import Displayed, Prose, Shape, rounded
from exactmarkov.notation.escapes import visible
from exactmarkov.notation.printer import to_text
from exactmarkov.notation.reader import plain_number

SUMMARIES = {
    "text": "Markov's study of the vowels in a text, or Shannon's n-gram approximation of it.",
    "fit": "The chain with the exact frequencies of the moves in observed sequences.",
    "simulate": "The states that random walkers visit.",
}
_MARKED_UP = re.compile(r"\s*(?:\{\\rtf|%PDF-|<\?xml|<!doctype html|<html)", re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class _Shown(Displayed):
    shape: Shape

    def display(self) -> Shape:
        return self.shape


def run(name: str, arguments: Sequence[str]) -> int:
    """Run one of the commands and print its result."""
    try:
        {"text": _text, "fit": _fit, "simulate": _simulate}[name](["--output" if x == "-o" else x for x in arguments])
    except InputError as error:
        message = re.sub(r'\bdead_ends="(\w+)"', r"--dead-ends \1", str(error).replace("cyclic=True", "--cyclic"))
        raise type(error)(re.sub(r"\b(smoothing|alphabet)= ?", r"--\1 ", message)) from None
    return 0


def _file_parser(name: str, metavar: str, help: str) -> ArgumentParser:
    parser = ArgumentParser(prog=f"exactmarkov {name}", description=SUMMARIES[name], allow_abbrev=False)
    parser.add_argument("file", metavar=metavar, help=help)
    parser.add_argument("--encoding", metavar="NAME", help="such as cp1251")
    parser.add_argument("--limit", action="append", metavar="NAME=SIZE", help="raise a limit")
    return parser


@contextmanager
def _opened(file: str) -> Iterator[bytes | str]:
    """The content of a file, whose name then leads every error."""
    try:
        yield content_of(getattr(sys.stdin, "buffer", sys.stdin) if file == "-" else file)
    except InputError as error:
        raise error if file == "-" else type(error)(f"{file}: {error}") from None


def _text(arguments: Sequence[str]) -> None:
    parser = _file_parser("text", "FILE", "a plain text file, or - for standard input")
    group = parser.add_argument_group("Markov's study")
    group.add_argument("--alphabet", metavar="NAME", help="russian, english, or classes of letters: V=aeiouy,C=bcd…")
    group.add_argument("--letters", type=int, metavar="COUNT", help="study only the first so many")
    group = parser.add_argument_group("Shannon's approximation")
    group.add_argument("--ngram", type=int, metavar="N", help="keep the frequencies of runs of N letters or words")
    group.add_argument("--words", action="store_true", help="take words in place of letters")
    group.add_argument("--sample", type=int, metavar="LENGTH", help="print a random text of this length")
    group.add_argument("--seed", type=int, help="a whole number that fixes the sample")
    output.add_options(parser)
    options = chain_options.parse(parser, arguments)
    if options.ngram is None and (options.words or options.sample is not None or options.seed is not None):
        raise InputError("--words, --sample and --seed are for an approximation. Pass --ngram N too.")
    if options.ngram is not None and (options.alphabet or options.letters is not None):
        raise InputError("--alphabet and --letters are for Markov's study. Leave them out, or leave out --ngram.")
    with _opened(options.file) as content:
        (_study if options.ngram is None else _approximation)(_plain_text(content, options), options)


def _plain_text(content: bytes | str, options: Namespace) -> str:
    # Every letter counts here, so an encoding that is only a guess will not do.
    with warnings.catch_warnings(action="error", category=UnicodeWarning):
        try:
            text = text_of(content, options.encoding)
        except UnicodeWarning:
            raise InputError(
                "The file is not Unicode. Name its encoding: --encoding cp1251 for Russian from Windows, or "
                "--encoding cp1252 for English."
            ) from None
    if _MARKED_UP.match(text):
        raise InputError(
            "The file is HTML, XML, RTF or PDF, whose markup would count as letters. Save it as plain text."
        )
    return text


def _study(text: str, options: Namespace) -> None:
    alphabet = options.alphabet
    if alphabet and "=" in alphabet:
        alphabet = assignments([alphabet], "--alphabet")
    study = models.text_study(text, alphabet, letters=options.letters)
    if options.format == "json":
        print(json.dumps(study.figures(), ensure_ascii=False, indent=2, default=to_text))
    else:
        output.show(_Shown(study.display(options.digits)), options)


def _approximation(text: str, options: Namespace) -> None:
    found = models.shannon(text, options.ngram, "words" if options.words else "letters")
    parts = [
        ("States", len(found.chain.states)),
        (f"Bits per {found.by[:-1]}", _decimal(found.entropy_rate, options)),
    ]
    if options.sample is not None:
        parts.append(("Sample", found.sample(options.sample, options.seed)))
    output.show(_Shown(parts), options)


def _decimal(value: sp.Expr, options: Namespace) -> sp.Expr:
    digits = 6 if options.digits is None else options.digits
    return value if value.free_symbols else rounded(numerical(value, digits), digits)


@collector_paused()
def _fit(arguments: Sequence[str]) -> None:
    parser = _file_parser("fit", "DATA", 'a file, - for standard input, or the sequence itself: "sun rain sun"')
    parser.add_argument("--order", type=int, default=1, help="how many past states a move depends on")
    parser.add_argument("--states", metavar="A,B", help="all the states, in order")
    parser.add_argument("--smoothing", default=0, metavar="COUNT", help="added to the count of every move")
    parser.add_argument(
        "--dead-ends", choices=["error", "absorbing", "drop"], default="error", help="for a state never seen to move"
    )
    parser.add_argument("--cyclic", action="store_true", help="join the end of each sequence to its beginning")
    parser.add_argument("--test", action="store_true", help="also print the log-likelihood and the tests of order")
    parser.add_argument("--output", metavar="FILE", help="write the chain to a file (also -o)")
    sequence_files.add_options(parser)
    output.add_options(parser)
    options = chain_options.parse(parser, arguments)
    if options.output and os.path.exists(options.output) and _is_same(options.file, options.output):
        raise InputError(f"{options.output} holds the data. Write the chain to another file.")
    sequences, states = _observed(options)
    keywords = {name: getattr(options, name) for name in ("smoothing", "dead_ends", "cyclic")}
    chain = models.fit(sequences, options.order, states=states, **keywords)
    parts = [] if options.output else [("Chain", _with_digits(chain, options.digits))]
    if options.test:
        parts += _tests(chain, sequences, options)
    if options.output:
        exactmarkov.write(chain, options.output)
    if parts:
        output.show(_Shown(parts) if options.test else parts[0][1], options)


def _is_same(first: str, second: str) -> bool:
    return os.path.exists(first) and os.path.samefile(first, second)


def _observed(options: Namespace) -> tuple[list[list[Any]], list[Any] | None]:
    """The sequences and the states that were listed. If all are whole numbers, they become numbers."""
    if options.file == "-" or os.path.exists(options.file) or re.search(r"[/\\]|\.[A-Za-z]\w+$", options.file):
        with _opened(options.file) as content:
            sequences = sequence_files.sequences_in(content, options)
    else:
        sequences = sequence_files.sequences_in(options.file, options)
    states = None if options.states is None else split_list(options.states)
    labels = set(states or ()).union(*sequences)
    wholes = {label: _whole(label) for label in labels}
    if None in wholes.values():
        return sequences, states
    number = wholes.__getitem__
    return [list(map(number, part)) for part in sequences], states and list(map(number, states))


def _whole(label: str) -> int | None:
    """The value of "7", "7.0" or "7E+00". A label such as "01" or "1E3" is more likely a code, and stays text."""
    is_number = re.fullmatch(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]{1,20})?(?:[Ee]\+[01]?[0-9])?", label)
    value = plain_number(label) if is_number else None
    return int(value) if value is not None and value.is_Integer else None


def _with_digits(chain: Chain, digits: int | None) -> Displayed:
    if digits is None:
        return chain
    grid = chain.display()
    return _Shown(replace(grid, cell=lambda i, j: numerical(grid.cell(i, j), digits), digits=digits))


def _tests(chain: Chain, sequences: list[list[Any]], options: Namespace) -> list[tuple[str, Any]]:
    parts: list[tuple[str, Any]] = []
    if options.dead_ends != "drop":  # A chain without some of the states gives the data no likelihood.
        parts.append(("Log likelihood", _decimal(models.log_likelihood(chain, sequences), options)))
    for order in range(max(options.order - 1, 0), options.order + 1):
        try:
            verdict: Displayed = models.order_test(sequences, order)
        except (UndefinedError, InputError) as error:
            verdict = _Shown(Prose([str(error)]))
        parts.append((f"Test of order {order}", verdict))
    return parts


def _simulate(arguments: Sequence[str]) -> None:
    parser = chain_options.new_parser("simulate", SUMMARIES["simulate"])
    parser.add_argument("--start", required=True, help=HELP["start"])
    parser.add_argument("--steps", type=float, help="how many moves each walker makes")
    parser.add_argument("--until", metavar="TIME", help="when to stop, in continuous time")
    parser.add_argument("--walkers", type=int, help="how many independent walks")
    parser.add_argument("--seed", type=int, help="a whole number that fixes the walks")
    parser.add_argument("--format", choices=["text", "json"], default="text")
    options = chain_options.parse(parser, arguments)
    if options.steps is None and options.until is None:
        raise InputError("Pass --steps, or --until in continuous time, to say when to stop.")
    chain, others = chain_options.load(options)
    substitution(chain.parameters, others, (), {})  # Refuses a name in --set that is no parameter.
    start = read_option("start", options.start, chain)
    found = models.simulate(chain, options.steps, start, options.seed, walkers=options.walkers, until=options.until)
    walks: list[Any] = [found] if options.walkers is None else found
    if options.format == "json":
        records = (
            [{"states": walk, "times": walk.times, "end": walk.end} for walk in walks] if chain.continuous else walks
        )
        print(json.dumps(records if options.walkers else records[0], ensure_ascii=False, default=str))
        return
    label, writer = {state: visible(state) for state in chain.states}, csv.writer(sys.stdout, lineterminator="\n")
    if chain.continuous:
        writer.writerow(["walker", "time", "state"])
        writer.writerows((k, time, label[s]) for k, walk in enumerate(walks, 1) for time, s in zip(walk.times, walk))
    else:
        writer.writerows(map(label.__getitem__, walk) for walk in walks)
