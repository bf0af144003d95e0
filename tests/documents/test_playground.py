import math
import shutil

import pytest
import sympy as sp

import exactmarkov as em
from exactmarkov.documents.playground.presets import presets_of
from tests.chains import ONEGIN
from tests.tex import require

SEEDED = "let seed = 1913; Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;"


@pytest.fixture(scope="module")
def tab():
    require("chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.add_init_script(SEEDED)
        yield page


@pytest.fixture
def show(tab, tmp_path):
    """Opens a chain's page from a file. The page must raise no error, and ask for nothing else."""
    path, events = tmp_path / "page.html", []
    listeners = {name: lambda event: events.append(event) for name in ("pageerror", "console", "request", "dialog")}

    def opened(chain, **options):
        path.write_text(em.playground(chain, **options), encoding="utf-8")
        tab.goto(path.as_uri())
        return tab

    for name, listener in listeners.items():
        tab.on(name, listener)
    yield opened
    for name, listener in listeners.items():
        tab.remove_listener(name, listener)
    assert [getattr(event, "url", event) for event in events] == [path.as_uri()]


def column(page, name):
    return [float(text) for text in page.locator(f"#table .{name}").all_text_contents()]


def drag(page, k, value):
    slider = page.locator("#sliders input").nth(k)
    slider.evaluate("(input, x) => { input.value = x; input.dispatchEvent(new Event('input')); }", value)
    return float(slider.input_value())


def test_one_walker_approaches_pi_at_markovs_values(show):
    page = show(ONEGIN)
    assert page.locator("#presets [aria-pressed=true]").text_content() == "Onegin"
    assert page.locator("#sliders output").all_text_contents() == ["0.663", "0.128"]
    assert column(page, "limit") == [0.432, 0.568]
    assert page.locator("#table .fraction").first.locator("> span").all_text_contents() == ["p0", "1 − p1 + p0"]
    for _ in range(5):
        page.click("#skip")
    assert page.text_content("#clock") == "n = 5,000"
    assert column(page, "observed")[0] == pytest.approx(0.432, abs=0.015)


def test_the_crowd_follows_the_exact_curve(show):
    page = show(ONEGIN)
    page.click("#many")
    assert page.locator("#walkers circle").count() == 200
    for chance in 0.128, 0.59452, 0.3449318, 0.478461487:
        page.click("#step")
        assert column(page, "exact")[0] == round(chance, 3)
        assert column(page, "observed")[0] == pytest.approx(chance, abs=0.12)
    page.locator("#speed").fill("3")
    page.click("#play")
    page.locator("#clock", has_text="n = 20").wait_for()
    assert page.text_content("#play") == "Play"


def test_sliders_stay_inside_the_domain(show):
    page = show("1-p-q, p, q; 1, 0, 0; 1, 0, 0", presets={"Low": {"p": "0.1", "q": "0.3"}})
    assert drag(page, 0, 1) == 0.699
    assert drag(page, 0, 0) == 0.001
    assert drag(page, 1, 1) == 0.998
    assert drag(page, 1, 0.249) == 0.249
    assert column(page, "limit") == [0.8, 0.001, 0.199]
    page.click("text=Low")
    assert page.locator("#sliders output").all_text_contents() == ["0.1", "0.3"]


def test_an_assumed_equation_leaves_one_slider(show):
    page = show(em.MarkovChain("p, q; 1/2, 1/2", assume="p+q=1"))
    assert page.locator("#sliders input").count() == 1
    drag(page, 0, 0.75)
    assert page.text_content("#derived") == "q = 1 − p = 0.25"
    assert column(page, "limit") == [0.667, 0.333]


def test_continuous_time_with_an_exponential_rate(show):
    page = show(em.ContinuousChain("0, exp(-beta); 1, 0"), presets={"Cold": {"beta": -1}})
    page.click("#many")
    page.click("#skip")
    time, rate = float(page.text_content("#clock").removeprefix("t = ")), math.e
    assert column(page, "exact")[1] == round(rate / (1 + rate) * (1 - math.exp(-(1 + rate) * time)), 3)


def test_the_long_run_follows_the_start_and_then_the_walker(show):
    page = show(em.models.gamblers_ruin(4, "1/2"))
    page.select_option("#start", "1")
    assert column(page, "limit") == [0.75, 0, 0, 0, 0.25]
    page.click("#skip")
    assert column(page, "limit") == [round(share) for share in column(page, "observed")]


def test_names_stay_text(show):
    names = ["50% & up_1", "</script><b>x</b>", "<!-- Überfluss $data"]
    p = sp.Symbol("<b>a-b</b>")
    chain = em.MarkovChain([[1 - p, p, 0], [0, 0, 1], [1, 0, 0]], names)
    page = show(chain, title=names[1], presets={names[1]: {p: "1/2"}})
    for place in "#diagram text", "#start option", "#table tbody th":
        assert page.locator(place).all_text_contents() == names
    assert page.title() == page.text_content("h1") == page.text_content("#presets") == names[1]
    assert page.text_content("#sliders .math") == p.name
    assert page.locator("b").count() == 0


def test_any_two_state_chain_gets_markovs_values():
    point = presets_of(em.MarkovChain("1-a, a; b, 1-b"), None)["Onegin"]
    assert {str(symbol): value * 1000 for symbol, value in point.items()} == {"a": 872, "b": 663}


@pytest.mark.parametrize("assume", ["p > 0.9995", "p < 1e-5", "p + q > 1.9", "p^2 + q^2 < 1/100"])
def test_a_narrow_domain_still_gets_a_start(assume):
    chain = em.MarkovChain("1-p, p, 0; 0, 1-q, q; 1, 0, 0", assume=assume)
    assert chain.domain.subs(presets_of(chain, None)["Default"]) is sp.true


@pytest.mark.parametrize(
    ("presets", "message"),
    [
        ({"Edge": {"p0": 1, "p1": "1/2"}}, '"Edge" is outside the domain'),
        ({"Half": {"p0": "1/2"}}, '"Half" has no number for p1'),
        ({"Typo": {"r": 1}}, '"Typo": There is no parameter "r"'),
        ([0.1, 0.2], "presets needs values under each name"),
    ],
)
def test_bad_presets_are_named(presets, message):
    with pytest.raises(em.InputError, match=message):
        em.playground(ONEGIN, presets=presets)


def test_the_crowd_shows_the_formula_for_its_start(show):
    page = show(ONEGIN, where={"pi": "p0/(1-p1+p0)", "delta": "p1-p0"})
    page.click("#many")
    law = page.locator("#table tbody td.math").first
    assert "".join(law.text_content().split()) == "π+(1−π)δn"
    page.select_option("#start", "C")
    assert "".join(law.text_content().split()) == "π(1−δn)"


def test_a_formula_that_fails_inside_the_domain_is_not_shown(show):
    page = show("1-p, p, 0; 0, 1-q, q; 0, 0, 1")
    page.click("#many")
    assert page.locator("#table thead th").all_text_contents().count("Formula") == 1
