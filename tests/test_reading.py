import datetime
import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from homeworth import HomeworthError, limits
from homeworth.params.sections import Spelling
from homeworth.sales.inference import infer_column, number_column
from homeworth.tables.dates import day_text
from homeworth.tables.table import Table
from tests.studies import ROOT, typed

CLEAN = "town,area,price\nŁódź,76.4,310000\nKraków,1200.5,4500000\nPoznań,55,289000\n"


def read(tmp_path, content, name="sales.csv", **spelling):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Table.read(path, Spelling(**spelling), ["price"])


def column(*cells):
    return Table.of(pd.DataFrame({"x": cells}))


def numbers(table, name):
    return number_column(table, name).read(table)[0]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
        for name, lines in sheets.items():
            sheet = book.add_worksheet(name)
            for at, line in enumerate(lines):
                sheet.write_row(at, 0, line)
    return path


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", "|"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", " , "),
        "Sales, by town\nAs of May,,\n\n" + CLEAN + ",,\n\n,,\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN + "Total,,5099000\n",
        CLEAN.replace("Poznań", "town,area,price\nPoznań"),
        CLEAN.replace("310000", '" $310,000 "')
        .replace("1200.5", '"1,200.5 m²"')
        .replace("76.4", "76.4 m2"),
    ],
)
def test_a_file_saved_another_way_reads_as_the_clean_one(tmp_path, content):
    table = read(tmp_path, content)
    homes = typed(table)[1].homes
    assert table.names == ["town", "area", "price"]
    assert list(homes["town"]) == ["Łódź", "Kraków", "Poznań"]
    assert list(homes["area"]) == [76.4, 1200.5, 55]
    assert list(numbers(table, "price")) == [310_000, 4_500_000, 289_000]


def test_a_windows_code_page_is_detected_or_can_be_named(tmp_path):
    streets = [
        "Podgórze Zabłocie",
        "Śródmieście Północne",
        "Praga-Południe",
        "Żoliborz",
        "Białołęka",
        "Grzegórzki",
    ]
    text = "street,price\n" + "".join(
        f"ulica {street},{at}\n" for at, street in enumerate(streets * 9)
    )
    for spelling in ({}, {"encoding": "cp1250"}):
        assert (
            read(tmp_path, text.encode("cp1250"), **spelling).cells("street")[1]
            == f"ulica {streets[1]}"
        )


def test_blank_padded_and_repeated_names_become_distinct(tmp_path):
    table = read(tmp_path, ", area ,area,,price\n0,1,2,a,3\n1,4,5,b,6\n2,7,8,a,9\n")
    assert table.names == ["column 1", "area", "area (2)", "column 4", "price"]
    assert "column 1" not in typed(table)[1].homes


def test_skipped_lines_are_counted(tmp_path):
    assert read(tmp_path, CLEAN + ",,\nTotal,,9\n").skipped == {"empty_line": 1, "total_line": 1}


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        (" $1,234 ", 1234),
        ("R$8,000", 8000),
        ("€ 1.234", 1234),
        ("1.234.567,89", 1234567.89),
        ("1 234 567,5 zł", 1234567.5),
        ("1'250'000", 1250000),
        ("12,34,567", 1234567),
        ("76,4", 76.4),
        ("0,125", 0.125),
        ("(1,500.50)", -1500.5),
        ("−3", -3),
        ("3.5-", -3.5),
        ("１２．５", 12.5),
        ("$250k", 250000),
        ("$1.2M", 1.2e6),
        ("2100 - 2850", 2475),
        ("07 TO 09", 8),
        ("1,5E+3", 1500),
        (" $-   ", 0),
        ("250000,-", 250000),
    ],
)
def test_numbers_as_people_write_them(cell, number):
    assert numbers(column(cell), "x")[0] == pytest.approx(number)


def test_a_number_in_another_unit_is_counted_as_unreadable_and_not_misread():
    table = column(*map(str, range(900, 960)), "30Acres", "?", "", "inf")
    floats, unreadable = infer_column(table, "x").read(table)
    assert np.isnan(floats[-4:]).all()
    assert list(unreadable[-4:]) == [True, True, False, True]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["268.73平米", "99平米"], "number"),
        (["R$540", "Incluso", "R$0", "R$12", "R$7"], "number"),
        (["4室3厅", "2室1厅"], "category"),
        (["3 ROOM"] * 20 + ["4 ROOM", "EXECUTIVE"], "category"),
        (["02134", "10457"], "category"),
        (["19-Dec", "18-May"], "category"),
        (["Yes", "no", "Y"], "yes_no"),
        (["2015-01", "2015-02"], "date"),
        (["20141013", "20150102"], "date"),
        (["1955", "2003"], "number"),
    ],
)
def test_a_column_gets_its_type_from_its_cells(cells, kind):
    assert infer_column(column(*cells), "x").kind == kind


def test_a_mark_that_reads_both_ways_follows_the_rest_of_the_file(tmp_path):
    assert numbers(read(tmp_path, "area;price\n76,4;1.250\n"), "price")[0] == 1250
    assert numbers(read(tmp_path, "area;price\n76.4;1.250\n"), "price")[0] == 1.25
    with pytest.raises(HomeworthError, match=r'"1.250" in "price".*data.decimal'):
        numbers(read(tmp_path, "area;price\n76;1.250\n"), "price")
    assert numbers(read(tmp_path, "area;price\n76;1.250\n", decimal="comma"), "price")[0] == 1250


@pytest.mark.parametrize(
    "cell",
    [
        "2014-10-13",
        "20141013T000000",
        "2014-10-13T22:30:00+02:00",
        "10/13/2014",
        "10/13/14 3:05 PM",
        "13.10.2014",
        "13-Oct-14",
        "October 13th, 2014",
        "Mon, 13 Oct 2014",
        "2014年10月13日",
        "41925",
        datetime.date(2014, 10, 13),
        pd.Timestamp("2014-10-13 09:00", tz="Asia/Tokyo"),
    ],
)
def test_dates_in_their_usual_spellings(cell):
    assert day_text(column(cell).dates(["x"], None).floats[0]) == "2014-10-13"


def test_dates_that_read_both_ways_need_an_order():
    table = column("03/04/2020", "05/06/2020")
    with pytest.raises(HomeworthError, match=r'"03/04/2020" in "x".*data.day_first'):
        table.dates(["x"], None)
    assert day_text(table.dates(["x"], "dmy").floats[0]) == "2020-04-03"
    assert (
        day_text(column("03/04/2020", "12/25/2020").dates(["x"], "dmy").floats[0]) == "2020-03-04"
    )


def test_the_word_none_is_a_category_and_an_empty_cell_is_missing(tmp_path):
    veneer = typed(read(tmp_path, "veneer,price\nBrick,1\nNone,2\n,3\nBRICK ,4\n"))[1].homes[
        "veneer"
    ]
    assert list(veneer.cat.categories) == ["Brick", "None"]
    assert list(veneer.isna()) == [False, False, True, False]


def test_a_workbook_column_of_numbers_and_text_has_one_type(tmp_path):
    day = datetime.date(2020, 4, 3)
    lines = [
        ["Sales"],
        [],
        ["unit", "sold", "price"],
        [12, day, 5],
        ["12B", day.replace(day=9), 6.5],
        [14, day, 7],
    ]
    path = workbook(tmp_path / "sales.xlsx", Notes=[["Made in May"]], Sales=lines)
    homes = typed(Table.read(path, Spelling(), ["price"]))[1].homes
    assert list(homes["unit"]) == ["12", "12B", "14"]
    assert homes["sold"][0] == pd.Timestamp(day)


def test_two_sheets_of_sales_need_a_choice(tmp_path):
    path = workbook(
        tmp_path / "sales.xlsx", May=[["a", "price"], [1, 2]], June=[["a", "price"], [3, 4]]
    )
    with pytest.raises(HomeworthError, match=r'"May", "June".*data.sheet'):
        Table.read(path, Spelling(), ["price"])
    assert list(numbers(Table.read(path, Spelling(sheet="june"), ["price"]), "price")) == [4]


def test_an_old_workbook_is_read():
    table = Table.read(ROOT / "tests/data/sales.xls", Spelling(), ["price"])
    assert list(numbers(table, "price")) == [310_000, 4_500_000, 289_000]


def test_files_in_a_folder_may_each_have_their_own_spelling(tmp_path):
    (tmp_path / "1.csv").write_text("area,price\n1.250,10\n2.5,20\n", encoding="utf-8")
    (tmp_path / "2.csv").write_text("PRICE;Area\n30;1.250\n40;2,5\n", encoding="utf-8")
    pd.DataFrame({"area": [7.0], "price": [50]}).to_parquet(tmp_path / "3.parquet")
    assert list(numbers(Table.read(tmp_path, Spelling(), ["price"]), "area")) == [
        1.25,
        2.5,
        1250,
        2.5,
        7,
    ]
    (tmp_path / "4.csv").write_text("size,price\n1,2\n", encoding="utf-8")
    with pytest.raises(HomeworthError, match=r'1.csv and 4.csv.*"area", "size"'):
        Table.read(tmp_path, Spelling(), ["price"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "town,price\nA,1\nNew, York,2\n", "line 3 has more cells"),
        ("a.csv", 'town,price\n"A,b,1\nB,2\n', "could not be read"),
        ("a.csv.gz", "plain", "could not be read"),
        ("a.xlsx", "plain", "could not be read"),
        ("a.parquet", "plain", "could not be read"),
        ("a.csv", "a,price\n" + "x" * 40_000 + ",1\n", "limit of 32,767 characters"),
        ("a.csv", "a," * 2_001 + "price\n", "limit of 2,000 columns"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, name, content, message):
    with pytest.raises(HomeworthError, match=message):
        read(tmp_path, content, name)


def test_files_past_the_limits_on_rows_and_unpacked_size_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 2)
    with pytest.raises(HomeworthError, match="limit of 2 rows"):
        read(tmp_path, CLEAN)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10_000)
    with pytest.raises(HomeworthError, match="bytes unpacked"):
        read(tmp_path, gzip.compress(b"0" * 1_000_000), "a.csv.gz")


@settings(max_examples=60)
@given(
    lines=st.lists(
        st.tuples(
            st.integers(-(10**9), 10**9),
            st.dates(datetime.date(1970, 1, 1), datetime.date(2068, 1, 1)),
            st.from_regex(r'x[a-zé ,;"|]{0,6}z', fullmatch=True),
        ),
        min_size=1,
        max_size=8,
    ),
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
    date_format=st.sampled_from(
        ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%Y%m%d"]
    ),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_a_table_in_any_supported_spelling_reads_back_the_same(
    tmp_path, lines, separator, marks, date_format, encoding, line_end
):
    cents, days, labels = zip(*lines, (150, datetime.date(2020, 1, 25), "xz"), strict=True)
    spelled = {
        "price": [f"{each / 100:,.2f}".translate(str.maketrans(",.", marks)) for each in cents],
        "sold": [day.strftime(date_format) for day in days],
        "label": labels,
    }
    table = read(
        tmp_path,
        pd.DataFrame(spelled)
        .to_csv(sep=separator, index=False, lineterminator=line_end)
        .encode(encoding),
    )
    assert list(numbers(table, "price")) == [each / 100 for each in cents]
    assert [day_text(day) for day in table.dates(["sold"], None).floats] == [
        day.isoformat() for day in days
    ]
    assert tuple(table.cells("label")) == labels


@pytest.mark.parametrize("how", ["file", "frame"])
def test_arrows_lists_and_views_are_text(tmp_path, how):
    columns = {"has": [["Pool", "Garage"], None], "kind": pa.array(["a", None], pa.string_view())}
    pq.write_table(pa.table(columns), tmp_path / "sales.parquet")
    table = (
        Table.read(tmp_path / "sales.parquet", Spelling(), [])
        if how == "file"
        else Table.of(pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype))
    )
    assert [table.cells(name).fillna("").tolist() for name in columns] == [
        ["Pool; Garage", ""],
        ["a", ""],
    ]
