import sys
from io import BytesIO

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import exactmarkov as em

matplotlib.use("agg")

ONEGIN = em.MarkovChain("0.128, 0.872; 0.663, 0.337", ["V", "C"])
NAMES = ["_50% & up_1", r"$\input{x}$", "Überfluss $"]
NAMED = em.MarkovChain("0, 1, 0; 0, 1/2, 1/2; 1/3, 1/3, 1/3", NAMES)
OPENING = (
    "Мой дядя самых честных правил, Когда не в шутку занемог, Он уважать себя заставил "
    "И лучше выдумать не мог. Его пример другим наука"
)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def lines(ax, style):
    return [line for line in ax.lines if line.get_linestyle() == style and len(line.get_ydata())]


def levels(ax):
    return [line.get_ydata()[0] for line in lines(ax, "--")]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_convergence_from_each_start_with_the_limit():
    ax = em.plot_convergence(ONEGIN, "V", 4)
    from_v, from_c = lines(ax, "-")
    assert from_v.get_ydata() == pytest.approx([1, 0.128, 0.59452, 0.3449318, 0.478461487])
    assert from_c.get_ydata()[:2] == pytest.approx([0, 0.663])
    assert levels(ax) == pytest.approx([663 / 1535])
    assert legend(ax) == ["from V", "from C", "limit 0.4319"]


def test_convergence_in_continuous_time():
    curve = lines(em.plot_convergence(em.ContinuousChain("0, 2; 3, 0")), "-")[0]
    assert curve.get_ydata() == pytest.approx(0.6 + 0.4 * np.exp(-5 * curve.get_xdata()))
    assert curve.get_ydata()[-1] == pytest.approx(0.6, abs=0.02)


def test_a_slow_chain_is_followed_until_it_settles():
    curve = lines(em.plot_convergence("1-10^-9, 10^-9; 10^-9, 1-10^-9"), "-")[0]
    assert curve.get_ydata() == pytest.approx(0.5 + 0.5 * np.exp(-2e-9 * curve.get_xdata()), abs=1e-5)
    assert 1e9 < curve.get_xdata()[-1] < 1e10


def test_each_start_of_a_reducible_chain_has_its_limit():
    assert levels(em.plot_convergence(em.models.gamblers_ruin(4, "1/2"), 4)) == [0, 0.25, 0.5, 0.75, 1]


def test_an_oscillation_is_neither_hidden_nor_called_a_limit():
    ax = em.plot_convergence("0, 1; 1, 0", time=2000)
    assert set(lines(ax, "-")[0].get_ydata()) == {0, 1}
    assert legend(ax)[-1] == "time average 0.5"


def test_the_running_share_is_that_of_the_simulated_walk():
    ax, walk = em.plot_running_share(ONEGIN, 500, "C", seed=3), em.simulate(ONEGIN, 500, "C", seed=3)
    steps, shares = lines(ax, "-")[0].get_data()
    assert shares == pytest.approx([walk[1 : int(n) + 1].count("V") / n for n in steps])
    assert steps[-1] == 500 and levels(ax) == pytest.approx([663 / 1535, 872 / 1535])


def test_the_running_share_in_continuous_time_weighs_by_time():
    ax = em.plot_running_share(em.ContinuousChain("0, 1; 9, 0"), 4000, seed=1)
    assert lines(ax, "-")[0].get_ydata()[-1] == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize("start", [0, 1])
def test_an_absorbed_walker_tends_to_its_own_end(start):
    ax = em.plot_running_share(em.ContinuousChain("0, 0, 0; 1, 0, 1; 0, 0, 0"), start=start, seed=1)
    assert [line.get_ydata()[-1] for line in lines(ax, "-")] == pytest.approx(levels(ax), abs=0.06)
    assert sorted(levels(ax)) == [0, 0, 1]


def test_the_letter_square_has_markovs_counts():
    texts = [text.get_text() for text in em.plot_letter_square(OPENING).texts]
    assert "".join(texts[:10]) == "мойдядясам"
    assert "".join(texts[101:120:2]) == "3725535435" and texts[-1] == "42"
    assert "".join(texts[100:120:2]) == "5344544544"


def test_the_diagram_has_every_name_and_label_and_fits_given_axes():
    _, (left, _) = pyplot.subplots(1, 2)
    assert em.plot_diagram("1-p, p; 0, 1", ax=left) is left
    assert [text.get_text() for text in left.texts] == ["0", "1", "$1 - p$", "$p$", "$1$"]
    boxes = [text.get_window_extent() for text in left.texts]
    assert all(box.count_overlaps(boxes) == 1 and left.bbox.contains(*box.max) for box in boxes)


@pytest.mark.parametrize("plot", [em.plot_diagram, em.plot_convergence, em.plot_running_share])
def test_names_stay_text(plot):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        plot(NAMED).figure.savefig(image := BytesIO(), format="svg")
    assert all(name.replace("&", "&amp;") + "</text>" in image.getvalue().decode() for name in NAMES)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: em.plot_convergence("1-p, p; 1, 0"), "needs a value for p"),
        (lambda: em.plot_convergence(ONEGIN, "X"), 'Unknown state "X"'),
        (lambda: em.plot_convergence(ONEGIN, time="n"), "Give a positive number"),
        (lambda: em.plot_running_share(ONEGIN, 0), "steps is 0"),
        (lambda: em.plot_letter_square("too short"), "has 8 letters"),
        (lambda: em.plot_letter_square(OPENING, square=2), "square 2 needs 200"),
    ],
)
def test_bad_input_is_named(draw, message):
    with pytest.raises(em.InputError, match=message):
        draw()
    assert not pyplot.get_fignums()


def test_without_matplotlib_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(em.InputError, match=r"exactmarkov\[plot\]"):
        em.plot_diagram(ONEGIN)


def test_eigenvalues_with_their_multiplicities_and_the_gap():
    ax = em.plot_eigenvalues("0, 1/2, 1/2; 1/2, 0, 1/2; 1/2, 1/2, 0")
    assert ax.lines[0].get_xydata().tolist() == [[1, 0], [-0.5, 0]]
    assert [(text.get_text(), text.xy) for text in ax.texts] == [("×2", (-0.5, 0))]
    assert np.hypot(*lines(ax, "--")[0].get_data()) == pytest.approx(0.5)
    assert legend(ax) == ["eigenvalues", "spectral gap 0.5"]


def test_eigenvalues_of_a_generator():
    ax = em.plot_eigenvalues(em.ContinuousChain("0, 2, 0; 0, 0, 2; 2, 0, 0"))
    assert ax.lines[0].get_xydata() == pytest.approx(np.array([[0, 0], [-3, 3**0.5], [-3, -(3**0.5)]]))
    assert lines(ax, "--")[0].get_xdata()[0] == -3


def test_the_gap_of_a_slow_chain_is_not_lost_to_rounding():
    assert legend(em.plot_eigenvalues("1-10^-30, 10^-30; 10^-30, 1-10^-30"))[1] == "spectral gap 2e-30"
