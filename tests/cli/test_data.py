import gzip
import io
import json
from contextvars import copy_context
from fractions import Fraction

import openpyxl
import pytest

import exactmarkov as em
from exactmarkov.cli.main import main

MOVES = {"sun": {"sun": "1/3", "wet day": "2/3"}, "wet day": {"sun": "1/2", "wet day": "1/2"}}
DAYS = ["sun", "wet day", "sun", "sun", "wet day", "wet day"]
VERSE = "Мой дядя самых честных правил,\nКогда не в шутку занемог,\n" * 12


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, content, *options, status=0):
        (tmp_path / "data.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
        found = copy_context().run(main, [command, "data.txt", *options])
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed.err if status else printed.out

    return run


def fitted(run, content, *options):
    table = json.loads(run("fit", content, *options, "--format", "json"))
    return {
        state: {to: entry for to, entry in zip(table["columns"], row) if entry != "0"}
        for state, row in zip(table["states"], table["values"])
    }


def table(row, header):
    return "\n".join([header, *(row.format(k, day) for k, day in enumerate(DAYS))])


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (",".join(DAYS), []),
        ("; ".join(DAYS) + ";\r\n", []),
        ("\t".join(DAYS), []),
        (" ".join(f'"{day}"' for day in DAYS), []),
        ("\n".join(DAYS), ["--delimiter", ","]),
        ("sun,wet day,sun\nsun,wet day,wet day", ["--lines", "joined"]),
        ("sun,wet day,sun,sun\n\nsun,wet day,wet day,\n", ["--lines", "separate"]),
        (table("{1}", " Sky "), ["--column", "sky"]),
        (table("{0},{1}", ""), ["--column", "2"]),
        (table("{0};{1};0,5\r", "Weather in May\n\nday;sky;rain").encode("utf-16"), ["--column", "sky"]),
        (table('{0},"{1} "\n', "\ufeffsep=,\n# notes\nday,sky"), ["--column", "sky"]),
        ("id,sky\na,sun\nb,sun\na,wet day\nb,wet day\na,sun\na,sun\nb,wet day", ["--column", "sky", "--group", "id"]),
        ("sun,wet day,sun,sun,NA,sun,wet day,wet day", ["--missing", "split"]),
        ("sun,wet day,,sun,sun,#DIV/0!,wet day,wet day", ["--missing", "skip"]),
    ],
)
def test_each_layout_gives_the_same_chain(run, content, options):
    assert fitted(run, content, *options) == MOVES


def test_a_workbook(run):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [("day", "sky"), *enumerate(DAYS)]:
        book.active.append(row)
    book.save(file)
    assert fitted(run, file.getvalue(), "--column", "sky") == MOVES


@pytest.mark.parametrize(
    ("content", "options"),
    [("AACA", []), ("AA\nC A\n", ["--characters", "--lines", "joined"]), (">one CC\nAa\nc\n>two\nCA\n", [])],
)
def test_letters_as_states(run, content, options):
    assert fitted(run, content, *options) == {"A": {"A": "1/2", "C": "1/2"}, "C": {"A": "1"}}


def test_whole_numbers_are_numbers_and_codes_stay_text(run):
    assert list(fitted(run, "10\n2.0\n1.0E+01\n2\n10")) == [2, 10]
    assert list(fitted(run, "0\n1\n1", "--no-heading")) == [0, 1]
    assert list(fitted(run, "10 01 10")) == ["10", "01"]
    assert list(fitted(run, "Aa AA Aa", "--exact-labels")) == ["Aa", "AA"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", [], "data.txt: The data are empty"),
        ("sky\nsun\nrain\nsun", [], 'Line 1 holds "sky", which is never seen again'),
        ("day,sky\n1,sun\n2,sun", [], "pass --column NAME"),
        ("day,sky\n1,sun\n2,sun", ["--column", "rain"], 'Choose from {"day", "sky"}'),
        ("day,sky\n1,sun\n2,\n3,sun", ["--column", "sky"], "Line 3 has an empty cell"),
        ("sun\nrain\nSun\nsun", [], 'Line 3 has "Sun", which is also spelt "sun"'),
        ("id,s\nAnn,a\nANN,a", ["--column", "s", "--group", "id"], 'also spelt "Ann"'),
        ("HTH\nTTH", ["--lines", "separate"], "--characters"),
        ("a b x", ["--states", "a,b"], 'Unknown observation "x"'),
        ("a b", [], "--dead-ends drop"),
        ("a b a", ["-o", "data.txt"], "holds the data"),
    ],
)
def test_unclear_data_are_refused_with_the_remedy(run, content, options, message):
    assert message in run("fit", content, *options, status=2)


def test_a_fitted_chain_is_written_and_tested(run):
    printed = run("fit", "aabb" * 10, "--order", "2", "--test", "-o", "chain.json")
    assert em.read("chain.json") == em.fit("aabb" * 10, 2)
    assert "Order 1 against order 2: G = 52.57" in printed


def test_a_simulation_can_be_fitted_again(run):
    walks = run(
        "simulate", ",x,y\nx,0.9,0.1\ny,0.5,0.5", "--start", "x", "--steps", "2e3", "--walkers", "3", "--seed", "1"
    )
    assert [len(line.split(",")) for line in walks.splitlines()] == [2001] * 3
    assert float(Fraction(fitted(run, walks, "--lines", "separate")["x"]["y"])) == pytest.approx(0.1, abs=0.02)


def test_a_simulation_in_continuous_time(run):
    options = "--continuous", "--set", "a=2", "--start", "0", "--until", "3", "--seed", "1"
    path = em.simulate(em.ContinuousChain("0, 2; 1, 0"), start=0, until=3, seed=1)
    found = json.loads(run("simulate", "0,a\n1,0", *options, "--format", "json"))
    assert found == {"states": path, "times": path.times, "end": 3}
    assert run("simulate", "0,a\n1,0", *options).splitlines()[:3] == [
        "walker,time,state",
        "1,0.0,0",
        f"1,{path.times[1]},1",
    ]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (VERSE, []),
        (VERSE.upper().replace("\n", "\r\n").encode("utf-16"), []),
        (VERSE.replace("й", "и\u0306").encode("utf-8-sig"), []),
        (VERSE.encode("cp1251"), ["--encoding", "cp1251"]),
    ],
)
def test_a_text_however_it_is_saved(run, content, options):
    figures = json.loads(run("text", content, *options, "--format", "json"))
    assert (figures["letters"], figures["counts"]["VV"], figures["p"], figures["p1"]) == (540, 12, "2/5", "1/18")


def test_a_packed_text_and_standard_input(run, tmp_path, capsys, monkeypatch):
    expected = run("text", VERSE)
    (tmp_path / "verse.txt.gz").write_bytes(gzip.compress(VERSE.encode()))
    monkeypatch.setattr("sys.stdin", io.StringIO(VERSE))
    for name in "verse.txt.gz", "-":
        assert (main(["text", name]), capsys.readouterr().out) == (0, expected)


def test_classes_and_approximations(run):
    assert json.loads(run("text", "ACGT" * 9, "--alphabet", "S=gc,W=at", "--format", "json"))["counts"]["SS"] == 9
    found = json.loads(run("text", "a b a c", "--ngram", "2", "--words", "--sample", "4", "--format", "json"))
    assert (found["states"], float(found["bits_per_word"]), found["sample"].count("a")) == (3, 0.5, 2)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("\n", [], "data.txt: The text is empty"),
        (VERSE.encode("cp1251"), [], "--encoding cp1251"),
        ("{\\rtf1\\ansi To be}", [], "Save it as plain text"),
        ("Καλημέρα", [], "Pass --alphabet to"),
        (VERSE, ["--words"], "--ngram"),
    ],
)
def test_a_text_that_cannot_be_studied(run, content, options, message):
    assert message in run("text", content, *options, status=2)
