"""Errors and warnings name their remedies for Python. Here those become options and commands."""

import re

import exactmarkov

_KEYWORDS = (
    "absorbing|alphabet|assume|at|decimal|delimiter|digits|discount|encoding|ignore|kind|labels|rate|reward|sheet"
    "|smoothing|start|states?|time|transitions"
)
_PHRASES = [
    (r"raised_limits\((\w+)=\.\.\.\)", r"--limit \1=..."),
    (r'\bwhere=\{"(\w+)": "([^"]*)"\}', r"--where \1=\2"),
    (r'\bwidths=\{"(.*)": "(.*)"\}', r"--widths-at \1=\2"),
    (r'\bpresets=\{"(.*)": \{"(.*)": "(.*)"\}\}', r"--preset \1:\2=\3"),
    (r'\bnormalize="(\w+)"', r"--normalize \1"),
    (r'\bdead_ends="(\w+)"', r"--dead-ends \1"),
    (r"\b(columns|continuous|cyclic)=True", r"--\1"),
    (r"\bContinuousChain(?= for)", "--continuous"),
    (r"\buse MarkovChain(?= for)", "leave out --continuous"),
    (r"(?<=with )subs\b|(?<=Use )subs\b|\bsubs(?= or)", "--set"),
    (r"(?<=Give one, as in )(?=\w+=)", "--set "),
    (r"\bformat=", "--input-format "),
    (rf"(?<![\w-])(?<!--limit )(?<!--set )({_KEYWORDS})=(?=[\s.,:]|$)", r"--\1"),
    (rf"(?<![\w-])(?<!--limit )(?<!--set )({_KEYWORDS})=", r"--\1 "),
]


def in_command_line_terms(message: str) -> str:
    """The message as the user of a command needs it."""
    for pattern, replacement in _PHRASES:
        message = re.sub(pattern, replacement, message)
    return re.sub(r'(?<!["\w])[a-z]+(_[a-z]+)+\b(?![("])', _as_command, message)


def _as_command(name: re.Match[str]) -> str:
    return name[0].replace("_", "-") if name[0] in dir(exactmarkov) else name[0]
