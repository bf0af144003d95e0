"""The commands explain and check."""

import json
import shlex

import pytest

from exactmarkov.cli.main import main
from tests.tex import require

WEATHER = '"0.4,0.6,0; 0.2,0.5,0.3; 0.1,0.7,0.2"'
TWO = '"p1, 1-p1; p0, 1-p0" --states V,C'
WALK = "--up p --down 1-p --top N --absorbing 0,N"


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        (f"check stationary {WEATHER} --answer 19/85,48/85,18/85", 0, "Right."),
        (f"check {WEATHER} stationary --answer 17/42,18/42,7/42", 1, "(-59/420, 61/420, -1/210)"),
        (f"check stationary {WEATHER} --answer 0.224,0.565,0.212", 1, "correct to 3 places"),
        (f"check covariance {TWO} --reward V --lag 1 --set p0=1,p1=0 --answer -1/4", 0, "Right."),
        (f"check stationary {TWO} --set p1=1/2 --at V --answer p0/(1-d) --where d=p1-p0", 0, "Right."),
        (f"check transition {TWO} --time 1 --at C,V --answer p0", 0, "Right."),
        (f"check is-ergodic {TWO} --answer no --format latex", 1, r"\text{Wrong."),
        (f"check hitting-time {WALK} --target 0,N --set p=1/2 --answer i(N-i)", 0, "Right."),
        ('check mixing-time "0,1; 1,0" --continuous --answer log(2)/2', 3, "neither proved nor refuted"),
        (f"check stationary {WEATHER} --answer 1,2", 2, "with --at"),
        (f"check stationary {TWO} --answer d,1-d", 2, "--where d=..."),
        (f"check stationery {WEATHER} --answer 1", 2, "Did you mean stationary?"),
        (f"explain stationary {WEATHER}", 0, "π(0) = 19/85"),
        (f"explain variance-of-sum {TWO} --reward V --n n --format markdown", 0, "### 6. Chebyshev's bound"),
        (f"explain hitting-time {TWO} --target C --standalone", 0, r"\documentclass"),
        (f"explain hitting-probability {WALK} --target N --where r=(1-p)/p", 0, "(1 - rⁱ)/(1 - rᴺ)"),
        (f"explain stationary {WEATHER} --format text --standalone", 2, "Leave out --format"),
        ('explain stationary "1,0; 0,1"', 3, "not unique"),
        (f"explain {WEATHER}", 2, "Name one first"),
        ("explain --help", 0, "ANALYSIS MATRIX"),
    ],
)
def test_status_and_message(command, status, words, capsys):
    assert main(shlex.split(command)) == status
    assert words in "".join(capsys.readouterr())


def test_a_verdict_as_json(capsys):
    assert main(shlex.split(f"check stationary {WEATHER} --answer 19,48,18 --format json")) == 1
    verdict = json.loads(capsys.readouterr().out)
    assert (verdict["holds"], verdict["slip"], verdict["residual"]) == (False, "not normalised", ["0"] * 3)


@pytest.mark.parametrize(("name", "start"), [("a.md", b"## The"), ("a.tex", b"\\begingroup"), ("a.pdf", b"%PDF")])
def test_the_name_of_the_file_picks_the_format(name, start, tmp_path):
    if name.endswith("pdf"):
        require("pdflatex")
    assert main(["explain", "stationary", "1/2,1/2; 1,0", "-o", str(tmp_path / name)]) == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_the_matrix_is_never_overwritten(tmp_path):
    (path := tmp_path / "chain.txt").write_text("0.5 0.5\n1 0\n")
    assert main(["explain", "stationary", str(path), "-o", str(path)]) == 2
    assert path.read_text() == "0.5 0.5\n1 0\n"
