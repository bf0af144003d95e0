from contextvars import copy_context
from pathlib import Path

import pytest

import exactmarkov as em
from exactmarkov.cli.main import main
from tests.tex import Typeset, require

TWO = "1-p, p; q, 1-q"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (copy_context().run(main, arguments), *capsys.readouterr())


def test_options_reach_the_functions(run):
    chain = em.MarkovChain(TWO, ["A", "B"])
    options = "--states", "A,B", "--widths-at", "p=1/4,q=1/2", "--where", "r=1-p"
    keywords = {"widths": {"p": "1/4", "q": "1/2"}, "where": {"r": "1-p"}}
    assert run("dot", TWO, *options) == (0, em.dot(chain, **keywords) + "\n", "")
    picture = em.tikz(chain, positions={"A": (0, 0), "B": (0, -1)}, **keywords)
    assert run("tikz", TWO, *options, "--positions", "A=(0,0),B=(0,-1)") == (0, picture + "\n", "")


def test_the_playground_is_written_with_its_presets(run):
    assert run("playground", TWO, "--preset", "At 1:1: p=1/2,q=1/2", "--title", "Coins", "-o", "page.html")[0] == 0
    expected = em.playground(TWO, presets={"At 1:1": {"p": "1/2", "q": "1/2"}}, title="Coins")
    assert Path("page.html").read_text(encoding="utf-8") == expected


def test_pdf_goes_to_a_default_name_but_never_over_an_existing_file(run):
    require("pdflatex")
    assert run("tikz", TWO, "--pdf")[0] == 0
    assert Path("diagram.pdf").read_bytes().startswith(b"%PDF")
    Path("report.pdf").write_text("mine")
    status, _, error = run("report", TWO, "--pdf")
    assert (status, Path("report.pdf").read_text()) == (2, "mine") and "already exists" in error


def test_a_report_is_compiled_with_its_options(run):
    require("pdflatex")
    assert run("report", TWO, "--states", "A,B", "--reward", "B", "--title", "Two coins", "--pdf") == (0, "", "")
    text = Typeset(Path("report.pdf").read_bytes(), "").text
    assert "Two coins" in text and "visits to state B" in text


def test_without_tex_the_old_file_is_kept(run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    Path("old.pdf").write_text("mine")
    status, _, error = run("tikz", TWO, "-o", "old.pdf")
    assert (status, Path("old.pdf").read_text()) == (2, "mine") and "needs pdflatex" in error


def test_the_matrix_file_is_never_replaced(run):
    Path("chain.txt").write_text(TWO)
    status, _, error = run("dot", "chain.txt", "-o", "./chain.txt")
    assert (status, Path("chain.txt").read_text()) == (2, TWO) and "holds the matrix" in error


def test_a_plot_takes_its_format_from_the_name(run):
    assert run("plot-convergence", TWO, "--set", "p=1/2,q=1/4", "--state", "1", "-o", "curves.svg")[0] == 0
    assert "limit 0.6667" in Path("curves.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tikz", TWO, "--widths"], "--widths-at p=1/3"),
        (["tikz", TWO, "--set", "r=1"], 'no parameter "r"'),
        (["tikz", TWO, "--pdf", "-o", "a.tex"], "does not end in .pdf"),
        (["tikz", TWO, "-o", "missing/a.tex"], "Could not write"),
        (["dot", TWO, "-o", "a.png"], "use plot-diagram"),
        (["plot-diagram", TWO, "-o", "a.txt"], "not the name of an image"),
        (["plot-eigenvalues", TWO, "-o", "a.png"], "needs a value for p, q. Use --set"),
        (["plot-running-share", TWO, "-o", "a.png"], "needs a value for p, q. Use --set"),
        (["playground", TWO, "--preset", "Far:p=2,q=1/2", "-o", "a.html"], "outside the domain"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(run, arguments, message):
    status, printed, error = run(*arguments)
    assert (status, printed, list(Path().iterdir())) == (2, "", []) and message in error
