"""Each kind of result in each format."""

import json

import pytest
import sympy as sp

import exactmarkov as em
from exactmarkov.cli.main import main

TWO = ["p1, 1-p1; p0, 1-p0", "--states", "V,C"]


@pytest.fixture
def printed(capsys):
    def run(*arguments, status=0):
        assert main(arguments) == status
        return "".join(capsys.readouterr()).rstrip("\n")

    return run


def test_where(printed):
    assert printed("stationary", *TWO, "--where", "pi=p0/(1-p1+p0)") == "V  π\nC  1 - π"
    assert r"\pi & 1 - \pi" in printed("stationary", *TWO, "--where", "pi=p0/(1-p1+p0)", "--format", "latex")
    data = json.loads(printed("stationary", *TWO, "--where", "delta=p1-p0", "--format", "json"))
    assert data == {"states": ["V", "C"], "values": ["p0/(1 - delta)", "(1 - p1)/(1 - delta)"]}


def test_plain_ascii(printed):
    assert printed("stationary", *TWO, "--plain", "--ascii") == "V  p0/(1 - p1 + p0)\nC  (1 - p1)/(1 - p1 + p0)"


def test_bad_options(printed):
    assert "NAME=VALUE" in printed("stationary", *TWO, "--where", "delta", status=2)
    assert "at least 10" in printed("stationary", *TWO, "--width", "3", status=2)


def test_json_of_an_overview(printed):
    data = json.loads(printed("analyze", *TWO, "--format", "json"))
    assert data["classes"] == [{"states": ["V", "C"], "closed": True, "period": 1}]
    assert data["ergodic"]["holds"] is True
    assert data["transition_matrix"]["values"] == [["p1", "1 - p1"], ["p0", "1 - p0"]]


def test_digits(printed):
    assert printed("hitting-time", "1/4 3/4; 0 1", "--target", "1", "--start", "0", "--digits", "6") == "1.33333"


def test_integers_past_the_limit_of_str(printed):
    arguments = "stationary", "1-1e-5000, 1e-5000; 1, 0"
    values = json.loads(printed(*arguments, "--format", "json"))["values"]
    assert em.read_formula(values[1]) == sp.Rational(1, 10**5000 + 1)
    for kind in "text", "latex":
        assert "1" + "0" * 4999 + "1" in printed(*arguments, "--format", kind)
