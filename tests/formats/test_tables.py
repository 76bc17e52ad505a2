"""Table layouts, and the expression, series and label tables that rest on them."""

import numpy as np
import pandas as pd
import pytest

from motifdask.errors import InputError
from motifdask.formats.expression import read_expression
from motifdask.formats.labels import read_labels
from motifdask.formats.series import read_series
from motifdask.formats.table import read_table
from tests.sample_files import gene_list, saved, tabbed

IDS = ["NA", "007", "nan", "None"]
FRAMES = {
    "expression": pd.DataFrame(
        {"gene": IDS, "liver": [1.5, 40, 9, 0], "fat body": [200, 0, 8, 2.25]}
    ),
    "series": pd.DataFrame({"time": [0, 2, 4, 6], "NA": [1.5, 2, 0, -1], "007": [3, 0.25, 1, 2]}),
    "labels": pd.DataFrame({"id": IDS, "label": ["a b", "None", "a b", "01"]}),
}
LAYOUTS = {
    "csv": lambda frame: frame.to_csv(index=False),
    "tsv": lambda frame: frame.to_csv(index=False, sep="\t"),
    "quoted": lambda frame: frame.to_csv(index=False, quoting=1),
    "decimal commas": lambda frame: frame.to_csv(index=False, sep=";", decimal=","),
    "title": lambda frame: "Table S1: levels in 2024\n\n" + frame.to_csv(index=False),
    "padded title": lambda frame: (
        "Table 1" + "," * (frame.shape[1] - 1) + "\n" + frame.to_csv(index=False)
    ),
    "comments": lambda frame: "# made by a script\n" + frame.to_csv(index=False),
    "R": lambda frame: frame.to_csv(index=False, sep="\t").split("\t", 1)[1],
    "R csv": lambda frame: '"",' + frame.to_csv(index=False).split(",", 1)[1],
    "row numbers": lambda frame: frame.to_csv(),
    "row numbers twice": lambda frame: frame.reset_index(names="Unnamed: 0").to_csv(),
    "row numbers last": lambda frame: frame.assign(**{"": range(4)}).to_csv(index=False),
    "R, saved by a spreadsheet": lambda frame: (
        frame.to_csv(index=False).split(",", 1)[1].replace("\n", ",\n", 1)
    ),
    "empty rows": lambda frame: frame.to_csv(index=False).replace("\n", "\n,,\n"),
    "trailing delimiter": lambda frame: frame.to_csv(index=False).replace("\n", ",\n"),
    "reversed columns": lambda frame: frame.iloc[:, ::-1].to_csv(index=False),
    "totals": lambda frame: frame.to_csv(index=False) + "Total" + ",1" * (frame.shape[1] - 1),
}


def check(kind, source):
    frame = FRAMES[kind]
    if kind == "labels":
        assert read_labels(source) == dict(frame.values.tolist())
    elif kind == "expression":
        table = read_expression(source)
        assert table.genes == IDS
        assert np.array_equal(table.values, frame[table.samples])
        assert len(table.samples) == 2
    else:
        table = read_series(source, None, None)
        assert (table.genes, table.times.tolist()) == (["007", "NA"], [0, 2, 4, 6])
        assert np.array_equal(table.values[:, 0].T, frame[table.genes])


@pytest.mark.parametrize("kind", FRAMES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_give_the_same_table(tmp_path, kind, layout):
    check(kind, saved(tmp_path, LAYOUTS[layout](FRAMES[kind])))


@pytest.mark.parametrize("kind", FRAMES)
def test_workbooks_and_frames(tmp_path, kind):
    frame = FRAMES[kind]
    frame.to_excel(tmp_path / "book.xlsx", index=False, startrow=2)
    for source in (tmp_path / "book.xlsx", frame, frame.set_index(frame.columns[0])):
        check(kind, source)


def test_a_cover_sheet_is_passed_over(notes, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Read me": ["FPKM"]}).to_excel(book, sheet_name="about", index=False)
        FRAMES["expression"].to_excel(book, sheet_name="data", index=False)
    assert read_table(tmp_path / "book.xlsx").text(0) == IDS
    assert "sheet 'data', of 2" in notes[0]


def test_gct(tmp_path):
    rows = FRAMES["expression"].copy()
    rows.insert(1, "Description", [7, 8, 9, 10])
    body = rows.rename(columns={"gene": "Name"}).to_csv(sep="\t", index=False)
    check("expression", saved(tmp_path, f"#1.2\n4\t2\n{body}"))
    annotated = body.replace("\n", "\nsex\tna\tF\tM\n", 1)
    check("expression", saved(tmp_path, f"#1.3\n4\t2\t1\t1\n{annotated}"))
    with pytest.raises(InputError, match="promises 5 rows, but there are 4"):
        read_table(saved(tmp_path, f"#1.2\n5\t2\n{body}"))


def test_rows_know_their_lines(notes, tmp_path):
    table = read_table(saved(tmp_path, "Title\n\nid,x,y\na,1,2\n\n# gone\nb,3,4\n"))
    assert (table.header, table.lines.tolist()) == (["id", "x", "y"], [4, 7])
    assert "1 title line" in notes[0]
    assert "1 comment line" in notes[1]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("1,234.5|2", [1234.5, 2]),
        ("1,234,567|2", [1234567, 2]),
        ("1.234,5|2", [1234.5, 2]),
        ("1 234,5|1'000", [1234.5, 1000]),
        ("1,234|0,5", [1.234, 0.5]),
        ("\N{MINUS SIGN}3|1e2", [-3, 100]),
        ("#N/A|NA", [np.nan, np.nan]),
    ],
)
def test_spellings_of_numbers(tmp_path, cells, values):
    table = read_table(saved(tmp_path, tabbed(f"id|x|y\na|{cells}")), header=True)
    assert np.array_equal(table.matrix([1, 2])[0], values, equal_nan=True)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b|1,234|2", "decimal comma or a thousands separator"),
        ("b|1.234,5|2.5", "decimal comma or a thousands separator"),
        ("b|about 5|2", "'about 5' in column 'x' is not a number"),
        ("b|inf|2", "not a finite number"),
        ("b|1", r"2 cell\(s\) where other rows have 3"),
        ("b|1|2|3", r"4 cell\(s\)"),
        ('"b|1|2', "quotation mark is not closed"),
        ("a|1|2", "'a' is repeated.*--combine"),
        ("b|-1|2", "negative.*--scale"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, message):
    path = saved(tmp_path, tabbed(f"gene|x|y\na|100|2\n{row}\nc|3|4\nd|5|6"))
    with pytest.raises(InputError, match=f"input.txt, line 3: .*{message}"):
        read_expression(path)


def test_empty_cells_and_the_columns_taken_are_noted(notes, tmp_path):
    text = "Geneid,symbol,Length,x,y\n1,A,900,,200\n2,B,800,3,NA\n3,C,700,0,5\n"
    table = read_expression(saved(tmp_path, text))
    assert table.genes == ["1", "2", "3"]
    assert np.array_equal(table.values, [[np.nan, 200], [3, np.nan], [0, 5]], equal_nan=True)
    for part in ("2 columns as tissues: x, y", "symbol, Length", "2 empty cell"):
        assert part in " ".join(notes)


@pytest.mark.parametrize(("rule", "merged"), [("sum", 130), ("mean", 65), ("max", 100)])
def test_repeated_genes_are_combined_by_the_rule(tmp_path, rule, merged):
    path = saved(tmp_path, "gene,x,y\na,100,\nb,1,2\na,30,\n")
    table = read_expression(path, combine=rule)
    assert np.array_equal(table.values, [[merged, np.nan], [1, 2]], equal_nan=True)


def test_logarithms_need_a_scale(tmp_path):
    path = saved(tmp_path, "gene,x,y\na,3,0.5\nb,10,0\n")
    with pytest.raises(InputError, match=r"look like logarithms.*--scale"):
        read_expression(path)
    for scale, column in (("log2", [8, 1024]), ("log2+1", [7, 1023]), ("linear", [3, 10])):
        assert read_expression(path, scale=scale).values[:, 0].tolist() == column


def test_a_header_is_needed_but_may_be_numbers(tmp_path):
    with pytest.raises(InputError, match="no header"):
        read_expression(saved(tmp_path, "a,100,2.5\nb,3,4\n"))
    assert read_expression(saved(tmp_path, "gene,1,2\nb,300,4\n")).samples == ["1", "2"]


def test_series_are_sorted_by_time_within_replicates(notes, tmp_path):
    text = "Rep,Time (h),a,b\ny,10,4,0\nx,10,2,0\nx,2,1,0\ny,2,3,0\nx,30,5,0\n"
    table = read_series(saved(tmp_path, text), None, None)
    assert np.array_equal(table.values[0], [[1, 2, 5], [3, 4, np.nan]], equal_nan=True)
    assert "2 value(s) are missing" in notes[1]


@pytest.mark.parametrize(
    ("labels", "times"),
    [
        ("day-1,day-2,day-10", [1, 2, 10]),
        ("T-0h,T-2h,T-4h", [0, 2, 4]),
        ("day-1,day0,day2", [-1, 0, 2]),
        ("-3h,-2h,-1h", [-3, -2, -1]),
    ],
)
def test_a_hyphen_in_every_label_does_not_reverse_time(tmp_path, notes, labels, times):
    table = read_series(saved(tmp_path, f"gene,{labels}\na,1,2,3\nb,4,5,6\n"), None, None)
    assert (table.times.tolist(), table.values[0, 0].tolist()) == (times, [1, 2, 3])


def test_series_with_genes_in_rows(tmp_path):
    for header in ("gene,10min,0min,5min", "gene,10,0,5", "10,0,5"):
        table = read_series(saved(tmp_path, f"{header}\nb,1,2,3\na,4,5,6\n"), None, None)
        assert table.values[:, 0].tolist() == [[5, 6, 4], [2, 3, 1]]


@pytest.mark.parametrize(
    ("text", "time", "message"),
    [
        ("time,a,b\n0,1,2\n0,2,3\n", None, "line 3: time 0 is repeated.*--replicate"),
        ("time,a,a\n0,1,2\n1,2,3\n", None, "'a' more than once"),
        ("time,a,b\n30min,1,2\n1h,2,3\n", None, "all in one unit"),
        ("age,a,b\n0,1,2\n1,2,3\n", None, "--time"),
        ("age,a,b\n0,1,2\n1,2,3\n", "day", "no column 'day'; it has age, a, b"),
    ],
)
def test_unusable_series_are_refused(tmp_path, text, time, message):
    with pytest.raises(InputError, match=message):
        read_series(saved(tmp_path, text), time, None)


def test_labels_and_gene_lists_need_no_header(tmp_path):
    assert read_labels(saved(tmp_path, "a\tx\nb\ty\n")) == {"a": "x", "b": "y"}
    assert read_labels(saved(tmp_path, "a 1\nb 0\nc 1\n")) == {"a": "1", "b": "0", "c": "1"}
    assert len(read_labels(saved(tmp_path, "a,bound\nb,free\nc,bound\n"))) == 3
    assert read_labels({"a": 1, "b": 0}) == {"a": "1", "b": "0"}
    for text in ("a\nb\nc\n", "Gene\na\nb\nb\nc\n", "a, b, c", "p,gene\n0.1,a\n0.2,b\n0.3,c\n"):
        assert [*dict.fromkeys(gene_list(saved(tmp_path, text)))] == ["a", "b", "c"]
    with pytest.raises(InputError, match="line 2: 'Liver' is nearly 'liver'"):
        read_labels(saved(tmp_path, "a,liver\nb,Liver\nc,gut\n"))
    with pytest.raises(InputError, match="line 3: 'a' is repeated"):
        read_labels(saved(tmp_path, "a,x\nb,y\na,y\n"))
