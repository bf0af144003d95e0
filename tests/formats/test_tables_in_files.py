"""Tables and lists of transitions, as people save them."""

import gzip
import io

import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

import exactmarkov as em

R = sp.Rational
p, q = sp.symbols("p q")
ROWS = [[R(1, 4), R(3, 4)], [R(1), R(0)]]


def read(text, **options):
    return em.read(io.BytesIO(text) if isinstance(text, bytes) else io.StringIO(text), **options)


def shape(chain):
    return list(chain.states), chain.matrix.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "0.25,0.75\n1,0\n",
        "0.25, 0.75\r\n1, 0",
        "0.25,0.75\r1,0\r",
        "0,25;0,75\n1;0\n",
        "0,25;0,75;\n1;0;\n",
        '"0,25","0,75"\n1,0\n',
        "0,25\t0,75\n1\t\n",
        "25%,75 %\n100%,-\n",
        "1/4,3/4\n1,\n",
        "\uff10\uff0e\uff12\uff15,\uff17\uff15\uff05\n1,0\n",
        "0.25,0.75,\n1,0,\n",
        "  0.25   0.75\n  1      0\n",
        "0,25 0,75\n1 0\n",
        "  0,25   0,75\n  1,00   0,00\n",
        "1/4 3/4\n\n1 0\n\n",
        "1/4, 3/4; 1, 0",
        "1/4 3/4;\n1 0;\n",
        "1/4 3/4;\n1 0\n",
        "Weather in Oslo, Norway, 2020\n\n0.25,0.75\n1,0\n",
        "Weather,\n0.25,0.75\n,\n1,0\nSource: made up,\n",
        "Transition matrix\n0.25 0.75\n1 0\n",
        "P =\n\n    0.2500    0.7500\n    1.0000         0\n",
        "# made by savetxt\n2.500000000000000000e-01 7.500000000000000000e-01\n1 0\n",
        "0.25,0.75,1\n1,0,1\n",
        "0.25,0.75,1\n1,0,1\n1.25,0.75,2\n",
        "0,1\n0.25,0.75\n1,0\n",
        ",0,1\n0,0.25,0.75\n1,1,0\n",
        ",0,1\n0,0.25,0.75\n1,1,\n",
        ",1,0\n0,0.75,0.25\n1,0,1\n",
        "state,0,1\n0,0.25,0.75\n1,1,0\n",
        "0,0.25,0.75\n1,1,0\n",
        "      0     1\n0  0.25  0.75\n1  1.00  0.00\n",
        ",,\n,0.25,0.75\n,1,0\n",
        "sep=;\n0,25;0,75\n1;0\n",
        "0 0 0.25\n0 1 0.75\n1 0 1\n1 1 0\n",
        "from,to,p\n0,0,0.25\n0,1,0.75\n1,0,1\n",
        "```csv\n0.25,0.75\n1,0\n```\n",
    ],
)
def test_numbered_states(text):
    assert shape(read(text)) == ([0, 1], ROWS)


@pytest.mark.parametrize("names", [("A", "B"), ("dry", "wet"), ("s1", "s2"), ("AA+", "B-"), ("晴", "雨"), ("λ", "μ")])
@pytest.mark.parametrize(
    "text",
    [
        ",{a},{b}\n{a},1/4,3/4\n{b},1,0\n",
        ",{b},{a}\n{a},3/4,1/4\n{b},,1\n",
        "from/to, {a} ,{b}\n {a},1/4,3/4\n{b}\xa0,1,0\n",
        "From \\ To;{b};{a}\n{a};0,75;0,25\n{b};0;1\n",
        ",to {b},to {a},Total\nFrom {a},0.75,0.25,1\nFrom {b},0,1,1\n",
        "     {b:6}{a}\n{a:5}3/4   1/4\n{b:5}      1\n",
        "     {b}    {a}\n{a}  0,75  0,25\n{b}  0,00  1,00\n",
        "P,{b},{a}\n{a},0.75,0.25\n{b},0,1\n",
        "#,{b},{a}\n{a},0.75,0.25\n{b},0,1\n",
        "{a},{b}\n0.25,0.75\n1,0\n",
        "{a},0.25,0.75\n{b},1,0\n",
        "{a},{b}\n1-3/4,3/4\n1,0\n",
        "{b},{a}\n{a},0.75,0.25\n{b},0,1\n",
        '"","{a}","{b}"\n"1",0.25,0.75\n"2",1,0\n',
        '"{b}" "{a}"\n"{a}" 0.75 0.25\n"{b}" 0 1\n',
        "     {b}    {a}\n{a}  0.75  0.25\n{b}  0.00  1.00\n",
        "to    {b}    {a}\nfrom\n{a}  0.75  0.25\n{b}  0.00  1.00\n",
        "Table 1: days that are {a} or not\n\n     {b}    {a}\n{a}  0.75  0.25\n{b}  0.00  1.00\n",
        "Weather in Oslo,,\n,,\n,{a},{b}\n{a},25%,75%\n,,\n{b},100%,\n,,\nSource: made up,,\n",
        "Weather, 2020\n,{a},{b}\n{a},0.25,0.75\n# a comment\n{b},1,0\n",
        ",,To,\n,,{b},{a}\nFrom,{a},0.75,0.25\n,{b},0,1\n",
        ",{a},{b},Total\n{a},0.25,0.75,1\n{b},1,0,1\n",
        ",{a},{b},Sum\n{a},0.25,0.75,1\n{b},1,0,1\nSum,1.25,0.75,2\n",
        ",{a},{b}\n{a},0.25,0.75\n{b},1,0\nTotal,1.25,0.75\n",
        "{a},{b},Total\n0.25,0.75,1\n1,0,1\n",
        "{b},{a},state\n0.75,0.25,{a}\n0,1,{b}\n",
        "from,to,probability\n{a},{a},0.25\n{a},{b},0.75\n{b},{a},1\n",
        "Edges\n\nProb;Target;Source;Note\n0,25;{a};{a};x\n0,75;{b};{a};\n1;{a};{b};\n",
        "depuis,jusque,chance\n{a},{a},0.25\n{a},{b},0.75\n{b},{a},1\n",
        "{a},{a},0.25\n{a},{b},0.75\n{b},{a},1\n",
        "| | {b} | {a} |\n|:--|--:|--:|\n| **{a}** | $\\frac{{3}}{{4}}$ | 0.25 |\n| {b} | | 1 |\n",
        "\\begin{{tabular}}{{l|cc}} & {b} & {a} \\\\ \\hline {a} & 75\\% & $1/4$ \\\\ {b} & 0 & 1 \\end{{tabular}}",
    ],
)
def test_labelled_states(text, names):
    assert shape(read(text.format(a=names[0], b=names[1]).encode())) == (list(names), ROWS)


@pytest.mark.parametrize(
    "text",
    [
        "           New York  Old Town\nNew York   0.25      0.75\nOld Town   1         0\n",
        '"New York" "Old Town"\n"New York" 0.25 0.75\n"Old Town" 1 0\n',
        "\tNew York\tOld  Town\nnew york\t0.25\t0.75\nOld Town\t1\t0\n".replace("\tNew", "\tNEW").replace(
            "new y", "New Y"
        ),
    ],
)
def test_labels_with_spaces(text):
    assert shape(read(text)) == (["New York", "Old Town"], ROWS)


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("1-p,p\nq,1 − q\n", {}, [[1 - p, p], [q, 1 - q]]),
        ("1 - p   p\nq       1 - q\n", {}, [[1 - p, p], [q, 1 - q]]),
        ("p,q\nq,p\n", {"assume": "p+q=1"}, [[p, q], [q, p]]),
        ("1-p-q,p,q\np,1-p,0\nq,0,1-q\n", {}, [[1 - p - q, p, q], [p, 1 - p, 0], [q, 0, 1 - q]]),
        (",p,1-p\np,,1-p\n1-p,p,\n", {}, [[0, p, 1 - p], [p, 0, 1 - p], [1 - p, p, 0]]),
        (",1\n1,\n", {}, [[0, 1], [1, 0]]),
        (",1\n,1\n", {}, [[0, 1], [0, 1]]),
        ("1,\n1,\n", {}, [[1, 0], [1, 0]]),
        (",0.3,0.7\n0.3,,0.7\n0.7,0.3,\n", {}, sp.Matrix([[0, 3, 7], [3, 0, 7], [7, 3, 0]]) / 10),
        (",p\nq,\n", {"continuous": True}, [[-p, p], [q, -q]]),
        (
            ",fail\nfix,\n",
            {"continuous": True},
            sp.Matrix([[-1, 1], [0, 0]]) * sp.Symbol("fail") + sp.Matrix([[0, 0], [1, -1]]) * sp.Symbol("fix"),
        ),
        (",1,\n,,2\n,,\n", {"continuous": True}, [[-1, 1, 0], [0, -2, 2], [0, 0, 0]]),
        ("−2;2\n0,5;−0,5\n", {"continuous": True}, [[-2, 2], [R(1, 2), -R(1, 2)]]),
        ("1-0,5p;0,5p\n1;0\n", {}, [[1 - p / 2, p / 2], [1, 0]]),
        ("1\n", {}, [[1]]),
        ("4.000000000000000222e-01,5.999999999999999778e-01\n1,0\n", {}, [[R(2, 5), R(3, 5)], [1, 0]]),
        ("0.25,1\n0.75,0\n", {"columns": True}, ROWS),
    ],
)
def test_entries_are_not_taken_for_labels(text, options, rows):
    chain = read(text, **options)
    assert chain.states == tuple(range(len(chain.states)))
    assert chain.matrix == sp.Matrix(rows)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (",A,B\nA,1000,3000\nB,7,\n", {}),
        (",A,B,All\nA,1,3,4\nB,7,0,7\nAll,8,3,11\n", {}),
        (',A,B,Total\nA,"1,000","3,000","4,000"\nB,"7,000,000",0,"7,000,000"\n', {}),
        (',A,B\nA,"1,000","3,000"\nB,7,0\n', {"decimal": "."}),
        (";A;B\nA;500;1.500\nB;7;0\n", {"decimal": ","}),
        (";A;B\nA;500,5;1.501,5\nB;7;0\n", {}),
        (";A;B\nA;500;1 500\nB;7;0\n", {}),
        (",A,B,N\nA,25,75,312\nB,100,0,77\n", {"ignore": "N"}),
        ("Count of id,Column Labels,,\nRow Labels,A,B,Grand Total\nA,1,3,4\nB,7,,7\nGrand Total,8,3,11\n", {}),
        ("from,to,count\nA,A,1\nA,B,1\nB,A,5\nA,B,2\nTotal,,9\n", {}),
        (',A,B,Total\nA,$500.50,"$1,501.50","$2,002.00"\nB,$7.00,$ -,$7.00\n', {}),
        (";A;B\nA;500,50 €;1.501,50 €\nB;7,00 €;\n", {}),
        ("from,to,amount\nA,A,£1\nA,B,£3\nB,A,£5\n", {}),
        ("from,to\nA,A\nA,B\nB,A\nA,B\nA,B\n", {}),
        ("A,A,1\nA,B,3\nB,A,5\n", {"format": "edges"}),
    ],
)
def test_counts(text, options):
    assert shape(read(text, normalize="rows", **options)) == (["A", "B"], ROWS)


def test_a_currency_marks_amounts_or_labels():
    assert shape(read("$1,$3\n$3,$0\n", normalize="rows")) == ([0, 1], ROWS)
    assert shape(read(",$1,$3\n$1,1,3\n$3,3,0\n", normalize="rows")) == (["$1", "$3"], ROWS)


def test_a_generator_with_numbered_states_and_blanks():
    text = ",1,2,3\n1,-2,2,\n2,,-3,3\n3,3,,-3\n"
    assert shape(read(text, continuous=True)) == ([1, 2, 3], [[-2, 2, 0], [0, -3, 3], [3, 0, -3]])


def test_a_formula_is_not_a_date():
    assert read("1-decay,decay\n1,0\n").parameters == (sp.Symbol("decay"),)


def test_a_header_above_entries_that_repeat():
    assert read("dry,wet\n0,1\n1,0\n").states == read("dry,wet\np,1-p\n1-p,p\n").states == ("dry", "wet")


def test_letter_case_only_pairs_labels_without_a_partner():
    chain = read(",aa,Aa,AA\nAA,0,0,1\nAa,1/4,1/2,1/4\naa,1,0,0\n")
    assert chain.to_dict() == {"AA": {"AA": 1}, "Aa": {"AA": R(1, 4), "Aa": R(1, 2), "aa": R(1, 4)}, "aa": {"aa": 1}}
    assert read(",Aa,aa\nAa,1/2,1/2\n").to_dict()["aa"] == {"aa": 1}
    assert shape(read(",WET,DRY\ndry,3/4,1/4\nwet,0,1\n")) == (["dry", "wet"], ROWS)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (",A,B,Default\nA,0.9,0.1,\nB,0.1,0.7,0.2\n", {}),
        ("A B Default\nA 0.9 0.1 0\nB 0.1 0.7 0.2\n", {}),
        (",A,B,Default,Total\nA,90,10,,100\nB,10,70,20,100\n", {"normalize": "rows"}),
        (",A,B,Default\nA,0.9,0.1,\nB,0.1,0.7,0.2\nDefault,,,\n", {"absorbing": "Default"}),
        ("A,B,Default\n0.9,0.1,0\n0.1,0.7,0.2\n", {"absorbing": ["Default"]}),
        (",A,B\nA,0.9,0.1\nB,0.1,0.7\nDefault,0,0.2\n", {"columns": True}),
        ("from,to,p\nA,A,.9\nA,B,.1\nB,A,.1\nB,B,.7\nB,Default,.2\n", {}),
    ],
)
def test_a_state_with_no_row_is_absorbing(text, options):
    rows = (sp.Matrix([[9, 1, 0], [1, 7, 2], [0, 0, 10]]) / 10).tolist()
    assert shape(read(text, **options)) == (["A", "B", "Default"], rows)


def test_a_rate_table_with_no_row_for_the_last_state():
    assert shape(read(",up,dead\nup,,2\n", continuous=True)) == (["up", "dead"], [[-2, 2], [0, 0]])


def test_a_lone_row_and_a_lone_column_may_be_a_typo():
    text = "place;exit;shop\ndoor;0;1\nshop;0.25;0.75\n"
    with pytest.raises(em.InputError, match=r'"door" is only a row.*"exit" is only a column.*absorbing="exit"'):
        read(text)
    expected = {"door": {"shop": 1}, "shop": {"shop": R(3, 4), "exit": R(1, 4)}, "exit": {"exit": 1}}
    assert read(text, absorbing="exit").to_dict() == expected


def test_a_state_may_be_called_like_totals():
    assert shape(read(",None,All\nNone,1/4,3/4\nAll,1,0\n")) == (["None", "All"], ROWS)
    assert read(",Part,Total\nPart,1-p,p\nTotal,q,1-q\n").states == ("Part", "Total")


def test_states_reorder_labels_and_name_numbers():
    assert shape(read(",B,A\nB,0,1\nA,3/4,1/4\n", states=["A", "B"])) == (["A", "B"], ROWS)
    assert shape(read("0,1\n1/4,3/4\n1,0\n", states=["A", "B"])) == (["A", "B"], ROWS)
    assert shape(read("1/4,3/4\n1,0\n", states=[1, 0])) == ([1, 0], ROWS)


ROWS_FREE = {"normalize": "rows"}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "empty"),
        (",,\n,,\n", {}, "empty"),
        ("0,1\n0.33,0.66\n1,0\n", {}, 'Row 0 sums to 99/100.*normalize="rows"'),
        (",A,B\nA,1,2\nB,1\n", ROWS_FREE, "Line 3 has 2 entries"),
        ("1,2,3\n4,5\n6,7,8\n", ROWS_FREE, "Line 2 has 2 entries"),
        ("1,2\n1,4,5\n2,7,8\n3,1,1\n", ROWS_FREE, "only a row|Line"),
        ("1  2  3\n4  5\n6  7  8\n", ROWS_FREE, "Line 2 has 2 entries"),
        ("from,to,n\ndry,wet,1\nwet,dry,5\nWet,wet,2\n", ROWS_FREE, '"Wet" is left and never entered.*states='),
        (",6\n6,1\n", ROWS_FREE, "labels="),
        ("10,20\n1,2\n2,0\n", ROWS_FREE, "labels="),
        (",A,B\nA,$1,€2\nB,$1,$1\n", ROWS_FREE, "one currency"),
        ("[[0.5 ... 0. ]\n ...\n [1.  ... 0. ]]", {}, "printed with"),
        (",A,A\nA,1,0\nA,0,1\n", {}, '"A" is listed twice'),
        (",A,B\nA,1,2\n,1,3\nB,1,1\n", ROWS_FREE, "Line 3 has no label"),
        (",A,B\nX,1,2\nY,1,3\n", ROWS_FREE, "only a row"),
        (",A,B\nA,2-Jan,1/2\nB,1,0\n", ROWS_FREE, "is a date"),
        (",A,B\nA,1/2/2024,1/2\nB,1,0\n", ROWS_FREE, "is a date"),
        (",A,B\nA,NaN,1\nB,1,0\n", ROWS_FREE, 'Row "A", column "A".*not a finite'),
        ("#DIV/0!,1\n1,0\n", {}, "Row 0, column 0"),
        (',A,B\nA,"1,250",3\nB,1,0\n', ROWS_FREE, '"1,250".*decimal='),
        (";A;B\nA;1.250;3\nB;1;0\n", ROWS_FREE, '"1.250".*decimal='),
        (",A,B,Total\nA,1,3,9\nB,7,0,7\n", ROWS_FREE, 'ignore="Total"'),
        (",A,B,Yhteensä\nA,1,3,4\nB,7,0,7\n", ROWS_FREE, 'ignore="Yhteensä"'),
        (",A,B,Remarks\nA,1,3,checked\nB,7,0,\n", ROWS_FREE, 'ignore="Remarks"'),
        ("1,3,4\n7,0,7\n8,3,11\n", ROWS_FREE, "totals"),
        ("A,B,D\n1,3,4\n7,0,1\n", ROWS_FREE, "labels="),
        ("0,1,2\n.5,.3,.2\n.1,.1,.8\n", ROWS_FREE, "labels="),
        (",1,2\n1,,3\n2,3,\n", {"continuous": True}, "labels="),
        (",up,down\n,-1,1\n,2,-2\n", {"continuous": True}, "labels="),
        ("1.0e+03 *\n-1 1\n2 -2\n", {"continuous": True}, "Line 1|square"),
        ("rating,AAA,BB\n", ROWS_FREE, "square"),
        ("A,A,1\nA,B,3\nB,A,5\n", ROWS_FREE, 'format="edges"'),
        ("from,to,p\nA,B,1\nA,B,1\n", {}, 'from "A" to "B" is listed twice'),
        ("from,to,p\nA,B,1\nB,A\n", {}, "Line 3"),
        ("from,to,count,rate\nA,B,1,2\n", {}, "ignore="),
        ("from,to,p\ndry,wet,1\nwet,dry,.5\nwet,Wet,.25\nwet,wet,.25\n", {}, '"Wet".*looks like "wet"'),
        (",A,B\nA,0,1\nB,1,0\n", {"absorbing": "B"}, "transitions out of it"),
        (",A,B\nA,0,1\nB,1,0\n", {"absorbing": "C"}, 'Unknown absorbing state "C"'),
        (",A,B\nA,0,1\nB,1,0\n", {"states": ["A", "C"]}, "matched by label"),
        (",A,B\nA,0,1\nB,1,0\n", {"ignore": "C"}, "ignore= names"),
        ("1", {"labels": "top"}, 'labels is "top". Use one of'),
        ("1", {"delimiter": ";;"}, "one character"),
        ("0 1\n1 0\n", {"continuous": True, "normalize": "rows"}, "for probabilities"),
        (b"0\0,\0001\0", {}, "encoding="),
        (b"\xff\xfd", {"encoding": "utf-8"}, "cannot be read as utf-8"),
        (b"1", {"encoding": "hex"}, "cannot be read as hex"),
    ],
)
def test_what_is_unclear_is_refused(text, options, message):
    with pytest.raises(em.InputError, match=message):
        read(text, **options)


def test_labels_settles_the_layout():
    text = ",1,2\n1,,3\n2,3,\n"
    assert shape(read(text, continuous=True, labels="both")) == ([1, 2], [[-3, 3], [3, -3]])
    assert read(text, continuous=True, labels="none").matrix.tolist() == [[-3, 1, 2], [1, -4, 3], [2, 3, -5]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("names", [("α", "β"), ("☀", "☂"), ("Ü", "µ"), ("Солнце", "Дождь")])
def test_unicode_is_never_taken_for_another_encoding(encoding, names):
    assert read("{},{}\r\n1/4,3/4\r\n1,0\r\n".format(*names).encode(encoding)).states == names


def test_older_encodings():
    with pytest.warns(UnicodeWarning, match="encoding="):
        assert read("Año,Niño\n1/4,3/4\n1,0\n".encode("cp1252")).states == ("Año", "Niño")
    assert read("да,нет\n1/4,3/4\n1,0\n".encode("cp1251"), encoding="cp1251").states == ("да", "нет")


def test_files_and_their_limits(tmp_path):
    path = tmp_path / "chain.csv.gz"
    path.write_bytes(gzip.compress(b"A,B\n1/4,3/4\n1,0\n" + b"\n" * 5000))
    assert shape(em.read(path)) == (["A", "B"], ROWS)
    with em.raised_limits(file_bytes=1000), pytest.raises(em.LimitError, match=r"chain\.csv\.gz.*file_bytes"):
        em.read(path)
    for text in "A,B\n0,1\n1,0", "0,1\n1,0", "[[0,1],[1,0]]", "from,to,p\nA,B,1":
        with em.raised_limits(states=1), pytest.raises(em.LimitError, match="states"):
            read(text)
    path.write_bytes(path.read_bytes()[:-9])
    for bad in path, tmp_path / "missing.csv", tmp_path:
        with pytest.raises(em.InputError, match="Check the name"):
            em.read(bad)


CELLS = [
    "",
    "",
    "0",
    "1",
    "2",
    "0.5",
    "1,5",
    "A",
    "B",
    "a",
    "Total",
    "from",
    "to",
    "p",
    "1-p",
    "a title",
    "#",
    '"',
    "[",
    "|",
]


@given(st.randoms(use_true_random=False))
def test_any_table_gives_a_chain_or_our_error(random):
    for _ in range(8):
        width, delimiter = random.randint(1, 4), random.choice(",;\t ")
        rows = [random.choices(CELLS, k=width - (random.random() < 0.2)) for _ in range(random.randint(1, 5))]
        options = random.choice([{}, ROWS_FREE, {"continuous": True}, {"columns": True}, {"format": "edges"}])
        try:
            chain = read("\n".join(map(delimiter.join, rows)), **options)
        except em.InputError:
            continue
        assert {sp.cancel(sum(row)) for row in chain.matrix.tolist()} == {0 if chain.continuous else 1}
