"""Listed data from lists, NumPy, pandas and CSV files."""

import numpy as np
import pandas as pd
import pytest
from sympy import Lambda, Matrix, Symbol
from sympy import Rational as R

import exactlearn as el
from exactlearn import Data, P, Sample, exact, read_csv, rv
from exactlearn.model.data import containers

x = Symbol("x", real=True)
MASSES = {(0, 0): R(1, 4), (0, 1): R(1, 20), (1, 0): R(3, 20), (1, 1): R(11, 20)}
T, W = rv("T W", el.Finite(MASSES))
ROWS = [(R(1, 10), R(-5, 2)), (R(1, 4), R(2469, 2)), (3, R(7, 100))]


@pytest.fixture
def read(tmp_path):
    def reader(text, *args, **options):
        (path := tmp_path / "d.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_csv(path, *args, **options)

    return reader


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n0.1,-2.5\n0.25,1234.5\n3,0.07\n",
        "\ufeffX , Y\r\n0.1, -2.5\r\n0.25, 1234.5\r\n3, 7e-2",
        "x;y\n0,1;−2,5\n0,25;1.234,5\n3;0,07\n",
        "sep=;\nx;y\n10 %;-2,5\n25 %;1\u00a0234,5\n3;7%\n",
        "y\tx\n-2,5\t0,1\n1234,5\t1/4\n0,07\t3\n",
        '"x","y"\n"0,1","-2,5"\n"0,25","1234,5"\n"3","0,07"\n',
        'Marks,,,\n"Spring, 2024",,,\n,,,\n,x,,y\n,0.1,,-2.5\n,,,\n,0.25,,"1,234.5"\n,3,,0.07\n\n',
        "name,x,y\nAnn,0.1,-2.5\nBo,0.25,1234.5\nCy,3,0.07\nTotal,3.35,1232.07\n",
        "x,y\n0.1,-2.5\n0.25,1234.5\n3,0.07\nTotal,1232.07\n",
        ",x,y\n0,0.1,-2.5\n1,0.25,1234.5\n2,3,0.07\n",
    ],
)
def test_exports_read_as_the_clean_file(read, text):
    assert read(text)["x", "y"].rows() == ROWS


@pytest.mark.parametrize(
    ("text", "message", "options", "rows"),
    [
        ('x,y\n"1,234",2\n', r"line 2 .*column 'x'.*decimal=", {"decimal": "."}, [(1234, 2)]),
        ('x,y\n"1,234",0.5\n', "decimal=", {"decimal": "."}, [(1234, R(1, 2))]),
        ("x;y\n1.234;2\n", "decimal=", {"decimal": ","}, [(1234, 2)]),
        ("x;y\n1,234;2\n", "decimal=", {"decimal": ","}, [(R(617, 500), 2)]),
        ("x\n1,5\n2,5\n", 'decimal=","', {"decimal": ","}, [(R(3, 2),), (R(5, 2),)]),
        ("x\n1\n2\n2,5\n", 'decimal=","', {"decimal": ","}, [(1,), (2,), (R(5, 2),)]),
        ("x,2020\n1,2\n", "header=1", {"header": 1}, [(1, 2)]),
        ("x,y\n1,2\n3,5\nTotal,9\n", "totals=True", {"totals": True}, [(1, 2), (3, 5)]),
        ("x,y\n1,2\n3,5\n,7\n", "totals=True", {"totals": True}, [(1, 2), (3, 5)]),
        ("x,y\nNo,2\nyes,3\n", "row 1 .*codes=", {"codes": {"no": 0, "Yes": 1}}, [(0, 2), (1, 3)]),
        ("x,y\n1,2\n".encode("utf-16-le"), "encoding=", {"encoding": "utf-16-le"}, [(1, 2)]),
        ("1,5\n2,25\n", "decimal=", {"decimal": ","}, [(R(3, 2),), (R(9, 4),)]),
        ("1,5\n2,25\n", "delimiter=", {"delimiter": ","}, [(1, 5), (2, 25)]),
        ("x y\n1 200\n2 300\n", "delimiter=", {"delimiter": " "}, [(1, 200), (2, 300)]),
        ("x,y\n1,2\n3,1\n4,4\n8,7\n", "totals or means", {"totals": True}, [(1, 2), (3, 1), (4, 4)]),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(read, text, message, options, rows):
    with pytest.raises(el.InvalidModel, match=message):
        read(text).rows()
    assert read(text, **options).rows() == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n\n3,\n", r"row 2 \(line 4 of d.csv\), column 'y': the value is missing"),
        ("x,y\nNA,NA\n3,4\n", "row 1 .*column 'x'.*missing"),
        ("1,,3\n4,5,6\n", "row 1 .*column 2.*missing"),
        ('x\n1\n""\n2\n', "row 2 .*missing"),
        ("x,y\n1,2\n3,4o\n", "row 2 .*column 'y'.*'4o' is not a number"),
        ("x,y\n1,2\n1,234,5\n", "line 3 of d.csv has 3 cells"),
        ('x,y\n1,"2\n3,4\n', "line 2 .*quotes"),
        ("k,y\na,1\nSubtotal,1\nb,2\nTotal,3\n", "line 3 .*labelled 'subtotal'"),
        ("k,y\na,1\nb,2\nmean,2\n", "line 4 .*totals=False"),
        ("x,y\n", "no data"),
        ("", "no data"),
    ],
)
def test_a_faulty_file_is_refused_with_the_place(read, text, message):
    with pytest.raises(el.InvalidModel, match=message):
        read(text).rows()


@pytest.mark.parametrize("top", ["", "x\n", 'Marks\n""\nx\n', "# one\n# two\nx\n", "sep=,\nx\n"])
def test_one_column(read, top):
    assert list(read(top + "1.5\n\n2\n")) == [R(3, 2), 2]


@pytest.mark.parametrize(
    "tail",
    [
        "Mean,3\nSD,2.65",
        "Class average,3",
        "Rata,3\nSimpangan,2.65",
        "Jumlah,9",
        "Median,2",
        "Count,3\nMean,3",
        "Min,1\nMax,6",
        "Std. dev.,2.65",
        "Total,9\nAverage,3",
        "Среднее,3",
        ",3",
    ],
)
def test_a_summary_is_left_out_only_as_the_message_says(read, tail):
    text, count = f"name,x\nA,1\nB,2\nC,6\n{tail}\n", tail.count("\n") + 1
    with pytest.raises(el.InvalidModel, match=f"line 5 .*totals=False.*totals={count == 1 or count} "):
        read(text)
    assert list(read(text, "x", totals=count)) == [1, 2, 6]
    assert len(read(text, totals=False)) == 3 + count


@pytest.mark.parametrize(("word", "number"), [("average", 30), ("average", 15), ("total", 30)])
def test_a_row_that_may_be_data_is_never_dropped(read, word, number):
    text = f"kind,x\ngood,10\npoor,20\n{word},{number}\n"
    with pytest.raises(el.InvalidModel, match="totals=False"):
        read(text)
    assert list(read(text, "x", totals=False)) == list(read(text, "x", codes={word: 1})) == [10, 20, number]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("k,x\nA,1\nB,2\nC,6\nMean,3\nSD,2.65\n", {"totals": True}, "line 5 .*totals=1 .*totals=2"),
        ("k,x\nTotal,9\nA,1\nB,2\nC,6\n", {}, "line 2 .*remove it$"),
        ("k,x\nA,1\nB,3\nMean,2\nC,5\nD,9\nMean,7\n", {}, "line 4 "),
        ("k,x\nWorld,60\nAsia,35\nAfrica,15\nEurope,10\n", {}, "line 2 .*remove it$"),
        ("k,x\nA,70\nB,85\nC,91\nJumlah,246\nRata,82\n", {}, "line 5 .*totals=2"),
        ("k,x\nA,1\n", {"totals": 1}, "no data"),
        ("k,x\nA,1\n", {"totals": "no"}, "True, False or a number"),
    ],
)
def test_other_summaries_are_refused(read, text, options, message):
    with pytest.raises(el.InvalidModel, match=message):
        read(text, **options)


def test_a_coded_label_of_a_two_way_table_is_no_margin(read):
    table = read(",0,1\nsome,1,2\nall,3,4\n", codes={"some": 0, "all": 1})
    masses = {(0, 0): "0.1", (0, 1): "0.2", (1, 0): "0.3", (1, 1): "0.4"}
    assert el.Finite.two_way(table, counts=True) == el.Finite(masses)


@pytest.mark.parametrize(
    "text",
    [
        "Aufgabe;x\n1.1;1.234\n1.2;12.345\n1.3;987\n",
        "Aufgabe\tx\n1.1\t1.234\n1.2\t12.345\n1.3\t987\n",
        'y,x\n"0,5",1.234\n1,12.345\n2,987\n',
        "x\n1.234\n12.345\n987\n",
    ],
)
def test_only_its_own_column_settles_a_mark(read, text):
    with pytest.raises(el.InvalidModel, match="decimal="):
        list(read(text)["x"])
    assert list(read(text, "x", decimal=",")) == [1234, 12345, 987]


@pytest.mark.parametrize("title", ["", "Survey\n"])
@pytest.mark.parametrize("cell", ["A;B", "1;2", "a|b"])
def test_another_delimiter_within_a_text_column(read, title, cell):
    assert list(read(title + f"x,y,options\n1,2,{cell}\n3,4,{cell}\n5,6,{cell}\n")["x"]) == [1, 3, 5]


@pytest.mark.parametrize(
    ("heading", "encoding"),
    [("Größe", "latin-1"), ("€ ½", "cp1252"), ("Балл", "cp1251"), ("Балл", "utf-16"), ("½", "utf-8")],
)
def test_encodings(read, heading, encoding):
    text = f"{heading};y\r\n1\u00a0234,5;2\r\n"
    assert list(read(text.encode(encoding))[heading]) == [R(2469, 2)]


def test_a_name_is_not_a_summary(read):
    assert list(read("name,state,x\nAnn,SC,1\nMax,SD,4\nBo,TN,9\n", "x")) == [1, 4, 9]


def test_a_category_is_not_a_summary(read):
    assert list(read("rule,y\nmean,1\nmedian,1\nmean,1\n", "y")) == [1, 1, 1]


def test_a_file_keeps_every_digit_and_needs_no_headings(read):
    assert list(read("0.3333333333333333\n1.234\n")) == [R(3333333333333333, 10**16), R(617, 500)]


@pytest.mark.parametrize(
    "source",
    [
        [(0.1, -2.5), (0.25, 1234.5), (3, "7%")],
        np.array(ROWS, dtype=np.float32),
        np.array(ROWS, dtype=">f4"),
        pd.DataFrame(np.array(ROWS, dtype=np.float32)).astype("category"),
        list(np.array(ROWS, dtype=np.float32)),
        pd.DataFrame(np.array(ROWS, dtype=float)).astype({0: "float32"}),
        pd.DataFrame(np.array(ROWS, dtype=float)).astype("Float32"),
        pd.DataFrame(np.array(ROWS, dtype=float), columns=["x", "y"]).to_records(index=False),
        {"x": [0.1, 0.25, 3], "y": np.array([-2.5, 1234.5, 0.07])},
        [{"x": a, "y": b} for a, b in ROWS],
        Matrix(ROWS),
    ],
)
def test_containers(source):
    assert Data(source).rows() == ROWS


def test_floats_and_long_integers_in_one_frame():
    frame = pd.DataFrame({"n": [2**60 + 1, 1], "v": [1 / 3, 0.1 + 0.2]})
    assert Data(frame).rows() == [(2**60 + 1, R(1, 3)), (1, R(30000000000000004, 10**17))]


@pytest.mark.parametrize("size", [3, 100])
@pytest.mark.parametrize("cell", [None, float("nan"), pd.NA, pd.NaT, "", "two", float("inf"), True])
def test_a_bad_cell_is_named_in_every_reader(size, cell):
    rows = [[1, 0]] * (size - 1) + [[1, cell]]
    frame = pd.DataFrame(rows, columns=["T", "W"], dtype=object)
    for data, column in [(rows, "2"), (frame, "'W'")]:
        for use in (
            Sample((T, W), size).observed,
            el.Finite.empirical,
            el.Ridge(1).matrix,
            lambda data: el.Task(T, W, el.squared).erm([0, 1], data),
        ):
            with pytest.raises(el.InvalidModel, match=f"row {size}.*column {column}"):
                use(data)


def test_dates_are_not_numbers():
    with pytest.raises(el.InvalidModel, match="row 1"):
        Data(np.array(["2020-01-01"], dtype="datetime64[ns]")).rows()


def test_headings_are_matched_to_variables():
    frame = pd.DataFrame({"name": list("abc"), "w": [0, 0, 1], "t": [0, 1, 1]})
    task = el.Task(T, W, el.zero_one)
    assert exact(P(Sample((T, W), 3).observed(frame))) == R(1, 4) * R(3, 20) * R(11, 20)
    assert exact(task.empirical_risk(Lambda(x, x), frame)) == R(1, 3)
    assert exact(task.empirical_risk(task.erm([1, 0], frame), frame)) == R(1, 3)
    assert exact(task.leave_one_out(task.nearest_neighbour, frame)) == R(2, 3)
    with pytest.raises(el.InvalidModel, match="columns for T, W"):
        task.empirical_risk(0, pd.DataFrame({"W": [0], "other": [1]}))


def test_ridge_by_named_columns(read):
    data = read("id,a,b,y\np,1,0,0.2\nq,0,1,0.6\n")
    X, y = data.without("id", "y"), data["Y"]
    assert exact(el.Ridge(1).coefficients(X, y)) == Matrix([R(1, 10), R(3, 10)])
    assert exact(el.Ridge(1).predictions(X, y, at={"b": [1], "a": [0]})) == Matrix([R(3, 10)])
    with pytest.raises(el.InvalidModel, match="no column 'z': the headings are 'id', 'a'"):
        data["z"]


def test_joint_tables(read):
    law = el.Finite(MASSES)
    draws = pd.DataFrame([point for point, mass in MASSES.items() for _ in range(20 * mass)])
    assert el.Finite.empirical(draws) == el.Finite.uniform(draws) == law
    assert el.Finite.from_table(read("t;w;p\n0;0;25%\n0;1;5%\n1;0;15%\n1;1;55%\nTotal;;100%")) == law
    assert el.Finite.from_table(read("n,t,w\n5,0,0\n1,0,1\n3,1,0\n11,1,1"), counts="n") == law
    assert el.Finite.two_way(read("T\\W,0,1,Total\n0,.25,.05,.3\n1,.15,.55,.7\nTotal,.4,.6,1")) == law
    assert el.Finite.two_way(read("Counts\n,W=1,W=0\nT=0,1,5\nT=1,11,3"), counts=True) == law
    assert el.Finite.two_way(read(",,,\n,,0,1\n,0,5,1\n,1,3,11"), counts=True) == law
    assert el.Finite.two_way([["T", 0, 1], [0, 5, 1], [1, 3, 11]], counts=True) == law
    assert el.Finite.two_way(pd.DataFrame({"no": [5, 3], "yes": [1, 11]}), columns=[0, 1], counts=True) == law
    words = read(",no,yes\nno,5,1\nyes,3,11", codes={"no": 0, "yes": 1})
    assert el.Finite.two_way(words, counts=True) == law
    assert el.Finite.two_way(pd.crosstab(draws[0], draws[1], margins=True), counts=True) == law
    assert el.Finite.two_way(np.array([[5, 1], [3, 11]]) / 20, rows=[0, 1], columns=[0, 1]) == law
    with pytest.raises(el.InvalidModel, match=r"total 20.*counts=True"):
        el.Finite.two_way(pd.crosstab(draws[0], draws[1]))
    with pytest.raises(el.InvalidModel, match="lacks labels"):
        el.Finite.two_way([[0.5, 0.5]])


def test_the_size_limit(read, monkeypatch):
    monkeypatch.setattr(containers, "MOST_CELLS", 5)
    with pytest.raises(el.TooLarge, match="cells of data"):
        read("1,2\n" * 3)
    with pytest.raises(el.TooLarge, match="cells of data"):
        Data(np.zeros((3, 2)))
    with el.budget(2):
        assert len(read("1,2\n" * 3, delimiter=",")) == 3


def test_many_rows_have_the_losses_of_each():
    rows = [(R(i - 100, 7), R(i % 5, 3)) for i in range(210)]
    for loss, body in [(el.squared, x**2 / 3), (el.absolute, el.Indicator(x > 1)), (el.pinball("1/4"), x)]:
        expected = sum(exact(loss(body.subs(x, t), w)) for t, w in rows) / len(rows)
        assert exact(el.Task(T, W, loss).empirical_risk(Lambda(x, body), rows)) == expected
