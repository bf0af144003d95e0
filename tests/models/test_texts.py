import math
import random
import re
import statistics
import unicodedata
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

import exactmarkov as em
from exactmarkov import models

TEXT = " ".join(random.Random(1).choices(["мой", "дядя", "самых", "честных", "правил", "её", "съесть", "и"], k=400))


def test_markovs_figures_from_his_counts():
    study = models.study_from_counts(20000, 8638, 1104, 115, 505)
    figures = study.p, study.p1, study.p0, study.factors[2]
    assert [round(float(value), 3) for value in figures] == [0.432, 0.128, 0.663, 0.195]
    assert (round(study.independent_pairs), round(float(study.factors[1]), 2)) == (3731, 0.30)
    delta = study.p1 - study.p0
    assert study.factors[1] == (1 + delta) / (1 - delta)


def test_the_block_variance_is_the_sum_of_covariances():
    study = models.study_from_counts(20000, 8638, 1104, 115, 505)
    delta = study.p1 - study.p0
    assert study.block_factors[1] == 1 + 2 * sum((100 - lag) * delta**lag for lag in range(1, 100)) / 100


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        ("Мой ёжъ, ѣсть! 12 abc", "CVVVCVCC"),
        (unicodedata.normalize("NFD", "Мой ёж, дя́дя"), "CVVVCCVCV"),
        ("мѵръ и міръ, Ѳома", "CVCVCVCCVCV"),
        ("Naïve ﬁsh, yes", "CVVCVCVCCCVC"),
    ],
)
def test_letters_are_classified(text, classes):
    assert "".join(models.classify(text).classes) == classes


def test_the_study_against_a_direct_count():
    marks = "".join("V" if letter in "аеёийоуыэюя" else "C" for letter in re.sub("[ ъь]", "", TEXT))[:1234]
    study = models.text_study(TEXT, letters=1234)
    for run, count in (study.pairs | study.triples).items():
        assert count == len(re.findall(f"(?={''.join(run)})", marks))
    squares = (np.array(list(marks[:1200])) == "V").reshape(12, 10, 10)
    hundreds = squares.sum(axis=(1, 2)).tolist()
    regrouped = [int(squares[k : k + 5, :, [j, j + 5]].sum()) for k in (0, 5) for j in range(5)]
    assert (list(study.hundreds), list(study.regrouped)) == (hundreds, regrouped)
    p = Fraction(marks.count("V"), 1234)
    for found, counts in (study.observed, hundreds), (study.control, regrouped):
        assert found == statistics.pvariance(map(Fraction, counts)) / (100 * p * (1 - p))
    assert em.stationary(study.first_order)["V"] == p
    assert study.p0 == study.first_order.to_dict()["C"]["V"]


def test_classes_of_ones_own():
    study = models.text_study("ACGT" * 60, {"strong": "GC", "a": "A", "t": "T"})
    assert (study.singles, study.factors[1], study.observed) == ({"strong": 120, "a": 60, "t": 60}, sp.S.Half, 0)
    assert study.control is None
    assert "P(strong after a strong)" in repr(study)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (" \n", {}, "text is empty"),
        ("1913!", {}, "no letters"),
        ("Καλημέρα κόσμε, ok", {}, "neither mainly Russian nor mainly English"),
        ("hello", {"alphabet": "russian"}, "no letters of the alphabet"),
        ("hello", {"alphabet": {"V": "eo", "C": "hlo"}}, '"o" is in both'),
        ("hello", {"letters": 9}, "only 5 letters"),
        ("aeiou", {}, "some outside it"),
        (b"hello", {}, "is a bytes"),
    ],
)
def test_bad_texts_are_named(text, options, message):
    with pytest.raises(em.InputError, match=message):
        models.text_study(text, **options)


def test_counts_that_no_text_has():
    with pytest.raises(em.InputError, match="leave -1 for VVC"):
        models.study_from_counts(100, 40, 5, 6, 1)


def block_entropy(symbols, length):
    ring = [*symbols, *symbols[:length]]
    tally = Counter(tuple(ring[k : k + length]) for k in range(len(symbols)))
    return -sum(count * math.log2(count / len(symbols)) for count in tally.values()) / len(symbols)


@pytest.mark.parametrize("n", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("by", "symbols"), [("letters", TEXT + " "), ("words", TEXT.split())], ids=["letters", "words"]
)
def test_the_entropy_rate_is_a_difference_of_block_entropies(n, by, symbols):
    expected = block_entropy(symbols, n) - block_entropy(symbols, n - 1)
    assert float(models.shannon(TEXT, n, by).entropy_rate) == pytest.approx(expected)


def test_the_zeroth_approximation_is_uniform():
    assert models.shannon("Abba, cab!", 0).entropy_rate == 2


@pytest.mark.parametrize("n", [1, 2, 3, 5])
def test_a_sample_holds_only_runs_of_the_text(n):
    sample = models.shannon(TEXT, n).sample(300, seed=1)
    assert len(sample) == 300
    assert all(sample[k : k + n] in f"{TEXT} {TEXT}" for k in range(300))


def test_words_keep_their_inner_apostrophes():
    assert models.shannon("'Don’t,' I said—don't", 1, "words").chain.states == ("don't", "i", "said")
