"""Units, multipliers, decimal marks and date orders belong to a column, not to a cell."""

import bz2
import datetime
import gzip
import lzma
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from homeworth import HomeworthError, limits
from homeworth.params.sections import Spelling
from homeworth.sales.inference import date_column, infer_column
from homeworth.sales.prices import read_prices
from homeworth.sales.schema import id_texts
from homeworth.tables.dates import day_text
from homeworth.tables.points import read_points
from homeworth.tables.table import Table
from tests.test_reading import CLEAN, column, numbers, read, workbook

DAYS = pd.Series(pd.date_range("2021-01-03", "2023-12-20", periods=60).normalize())


def values_of(*cells):
    table = column(*cells)
    found = infer_column(table, "x")
    assert found.kind == "number"
    return list(found.read(table)[0])


@pytest.mark.parametrize(
    ("cells", "prices"),
    [
        (["950K", "1.05M", "600000"], [950e3, 1.05e6, 600e3]),
        (["$1.460M", "$794,000", "$546k"], [1.46e6, 794e3, 546e3]),
        (["₹85 Lac", "₹1.2 Cr", "45.5 Lakh"], [8.5e6, 1.2e7, 4.55e6]),
        (["350万", "1億2000万", "98.5万"], [3.5e6, 1.2e8, 985e3]),
        (["1,2 Mio €", "480.000 €"], [1.2e6, 480e3]),
        (["$300,000", "310000 USD"], [300e3, 310e3]),
    ],
)
def test_multipliers_are_read(cells, prices):
    assert list(read_prices(column(*cells), "x")) == pytest.approx(prices)


def test_an_unknown_currency_is_no_multiplier_and_a_label_is_passed_over():
    lira = column("25.000 TL", "1.250.000 TL", "9.500 TL")
    assert list(read_prices(lira, "x")) == [25_000, 1_250_000, 9_500]
    labelled = column("Slutpris 2 846 000 kr", "Slutpris 990 000 kr")
    assert list(read_prices(labelled, "x")) == [2_846_000, 990_000]


@pytest.mark.parametrize(
    ("cell", "number"), [("5+", 5), ("before 1370", 1370), ("1 floor", 1), ("48+16", 48)]
)
def test_a_few_cells_with_a_bound_or_a_word_leave_a_number_a_number(cell, number):
    assert values_of(*["2", "3", "4"] * 6, cell, cell)[-1] == number


def test_a_month_and_a_year_with_a_dot_are_a_date():
    table = column(*DAYS.dt.strftime("%m.%Y"))
    assert date_column(table, ["x"]).read(table)[0][0] == np.datetime64("2021-01-01")


def test_a_cell_of_thousands_of_digits_is_no_number():
    assert np.isnan(values_of(*map(str, range(200)), "1" * 12_000 + "x")[-1])


def test_two_currencies_are_refused_by_name():
    with pytest.raises(HomeworthError, match="CHF.*one currency"):
        read_prices(column(*["£250,000"] * 30, *["CHF 410,000"] * 5), "x")


def test_areas_are_converted_to_the_columns_unit():
    assert values_of("900 sqft", "1800 sq ft", "100 sqyrd") == pytest.approx([900, 1800, 900])
    assert values_of("85 τ.μ.", "102,5 τ.μ.") == [85, 102.5]
    assert values_of("85 μ²", "60 μ²") == [85, 60]


def test_a_heading_gives_the_unit_of_bare_numbers():
    table = Table.of(pd.DataFrame({"lot_sqft": [*map(str, range(900, 960)), "2 acres"]}))
    assert infer_column(table, "lot_sqft").read(table)[0][-1] == pytest.approx(87_120)


@pytest.mark.parametrize(
    "cells",
    [
        [f"{860_000 + 37 * at}-{at:04d}" for at in range(60)],
        [f"98112-{4_000 + at}" for at in range(60)],
        [*map(str, range(100, 160)), "174-1", "175-2"],
    ],
)
def test_a_code_with_a_hyphen_is_no_range(cells):
    assert infer_column(column(*cells), "x").kind == "category"


def test_thousands_that_could_be_decimals_are_asked_about(tmp_path):
    content = "latitude;price\n47.6273;469.000\n47.5539;512.500\n"
    with pytest.raises(HomeworthError, match=r'"469.000" in "price".*--decimal'):
        read_prices(read(tmp_path, content), "price")
    assert list(read_prices(read(tmp_path, content, decimal="comma"), "price")) == [469e3, 512.5e3]


def test_a_typed_number_is_never_read_as_text(tmp_path):
    lines = [["acres", "price"], [1.125, 5], ["2,5", 6]]
    table = Table.read(workbook(tmp_path / "a.xlsx", S=lines), Spelling(decimal="comma"), ["price"])
    assert list(numbers(table, "acres")) == [1.125, 2.5]
    pd.DataFrame({"acres": [1.125], "price": [5]}).to_parquet(tmp_path / "a.parquet")
    table = Table.read(tmp_path / "a.parquet", Spelling(decimal="comma"), ["price"])
    assert list(numbers(table, "acres")) == [1.125]


def test_ids_come_out_as_they_went_in(tmp_path):
    ids = {
        "nullable": pa.array([1234567, None]),
        "long": pa.array([123456789012345678, 123456789012345679]),
        "decimal": pa.array([Decimal(2134), Decimal(7)], pa.decimal128(38, 10)),
    }
    pq.write_table(pa.table(ids), tmp_path / "a.parquet")
    table = Table.read(tmp_path / "a.parquet", Spelling(), [])
    assert [list(id_texts(table, name)) for name in ids] == [
        ["1234567", ""],
        ["123456789012345678", "123456789012345679"],
        ["2134", "7"],
    ]


def test_ids_that_a_workbook_has_already_cut_short_are_refused(tmp_path):
    path = workbook(tmp_path / "a.xlsx", S=[["id", "price"], [123456789012345678, 5]])
    with pytest.raises(HomeworthError, match="Export them as text"):
        id_texts(Table.read(path, Spelling(), ["price"]), "id")


@pytest.mark.parametrize("form", ["%y-%m-%d", "%d-%m-%y", "%y/%m/%d", "%Y%m", "%b-%y", "%m/%Y"])
def test_the_column_decides_how_its_dates_are_written(form):
    days = column(*DAYS.dt.strftime(form)).dates(["x"], None).floats
    assert [day_text(day)[:7] for day in days] == list(DAYS.dt.strftime("%Y-%m"))


def test_a_year_and_a_month_apart_and_other_calendars():
    table = Table.of(
        pd.DataFrame({"y": [2021, 22], "m": ["March", "11"], "roc": [1081215, 1090102]})
    )
    assert list(map(day_text, table.dates(["y", "m"], None).floats)) == ["2021-03-01", "2022-11-01"]
    assert list(map(day_text, table.dates(["roc"], None).floats)) == ["2019-12-15", "2020-01-02"]


def test_a_year_with_decimals_is_a_share_of_it_or_else_a_month():
    for cells, months in (([2013.583, 2013.25], "08 04"), ([2013.03, 2013.1], "03 10")):
        days = column(*cells).dates(["x"], None).floats
        assert [day_text(day)[5:7] for day in days] == months.split()


def test_a_file_in_another_unit_that_does_not_say_so_is_refused(tmp_path):
    for name, unit in (("a.csv", 1), ("b.csv", 1_000)):
        pd.DataFrame({"price": np.arange(100, 130) * unit, "a": 1}).to_csv(tmp_path / name)
    with pytest.raises(HomeworthError, match="114.5 in a.csv and 114500 in b.csv"):
        read_prices(Table.read(tmp_path, Spelling(), ["price"]), "price")


def test_points_as_text():
    cells = pd.Series(["POINT (-72.7 41.6)", "(41.6520, -72.7764)", "Elm St", None])
    expected = [[41.6, -72.7], [41.652, -72.7764], [np.nan] * 2, [np.nan] * 2]
    np.testing.assert_array_equal(read_points(cells), expected)


@pytest.mark.parametrize(
    ("encoding", "heading", "towns"),
    [
        ("cp1252", "Area m²", ["Leeds", "York"]),
        ("cp1252", "Size (m²)", ["Créteil", "Besançon", "Orléans"]),
        ("cp1252", "Fläche", ["München", "Köln", "Gießen"]),
        ("cp1257", "Plotas", ["Šiauliai", "Panevėžys", "Klaipėda"]),
        ("cp1251", "Площадь", ["Центральный", "Южный"]),
        ("cp932", "面積", ["新宿区", "渋谷区", "港区"]),
    ],
)
def test_a_long_file_of_figures_with_few_accents_is_decoded(tmp_path, encoding, heading, towns):
    lines = [f"{50 + at % 97}.5,{towns[at % len(towns)]},{at * 913}\n" for at in range(3_000)]
    table = read(tmp_path, f"{heading},town,price\n{''.join(lines)}".encode(encoding))
    assert (table.names[0], list(table.cells("town").unique())) == (heading, towns)


def test_a_recorded_encoding_does_not_garble_a_unicode_file(tmp_path):
    assert read(tmp_path, CLEAN, encoding="cp1252").cells("town")[0] == "Łódź"


@pytest.mark.parametrize(("ending", "pack"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file_is_unpacked(tmp_path, ending, pack):
    assert len(read(tmp_path, pack.compress(CLEAN.encode()), f"sales.csv.{ending}")) == 3


def test_an_archive_must_hold_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("sales.csv", CLEAN)
        archive.writestr("__MACOSX/._sales.csv", "x")
    assert len(Table.read(tmp_path / "a.zip", Spelling(), ["price"])) == 3
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("more.csv", CLEAN)
    with pytest.raises(HomeworthError, match='one table, but holds "sales.csv", "more.csv"'):
        Table.read(tmp_path / "a.zip", Spelling(), ["price"])


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.mdb", b"\x03|\x01\x01" + bytes(40)), ("a.json", '[{"price": 1}]'), ("a.pdf", "%PDF-1.7")],
)
def test_a_format_that_is_not_read_is_named(tmp_path, name, content):
    with pytest.raises(HomeworthError, match=f"is a {name[2:].upper()} file"):
        read(tmp_path, content, name)


def test_a_folder_is_read_in_one_order_and_without_its_litter(tmp_path):
    for name, price in (("b.csv", 2), ("Z.csv", 1), ("desktop.ini", 9), ("~$b.xlsx", 9)):
        (tmp_path / name).write_text(f"area,price\n5,{price}\n", encoding="utf-8")
    assert list(numbers(Table.read(tmp_path, Spelling(), ["price"]), "price")) == [1, 2]


def test_a_file_with_no_header_keeps_its_first_sale(tmp_path):
    table = read(tmp_path, "".join(f"Elm,{at + 50},2021-03-0{at}\n" for at in range(1, 8)))
    assert (table.names, len(table)) == (["column 1", "column 2", "column 3"], 7)
    with pytest.raises(HomeworthError, match=r'no header.*"column 2" holds 51'):
        table.find("price", "--target")


def test_row_names_without_a_heading(tmp_path):
    table = read(tmp_path, '"area" "price"\n"1" 50 7\n"2" 60 8\n')
    assert (table.names, list(numbers(table, "price"))) == (["column 1", "area", "price"], [7, 8])


def test_a_sale_glued_to_the_header_is_not_lost(tmp_path):
    with pytest.raises(HomeworthError, match="line break seems to be missing"):
        read(tmp_path, "town,price,area" + "Elm,1,2\n" * 5)


def test_stray_quotes_swallow_no_rows(tmp_path):
    notes = ["ok", '"big', "ok", "ok", 'pipe 5"', '"', "ok"]
    lines = [f"{at}\t{note}\t{at}00\n" for at, note in enumerate(notes)]
    assert list(read(tmp_path, "n\tnote\tprice\n" + "".join(lines)).cells("note")) == notes
    # A cell that needs its quotes rules out ignoring them all.
    with pytest.raises(HomeworthError, match="quote mark on line 4 is not closed until line 7"):
        read(tmp_path, 'n\tnote\tprice\n9\t"a\tb"\t1\n' + "".join(lines[:5]))


def test_lines_are_counted_past_a_title_and_a_line_break_in_a_cell(tmp_path):
    table = read(tmp_path, 'Sales\n\nnote,price\n"two\nlines",1\n\nplain,2\n')
    assert list(table.sources["line"]) == [4, 7]


def test_a_workbooks_errors_merged_cells_and_hidden_sheets(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet, old = book.add_worksheet("Sales"), book.add_worksheet("Old")
        for each in (sheet, old):
            each.write_row(0, 0, ["district", "area", "price"])
            each.write_column(1, 2, [5, 6, 7])
        old.hide()
        sheet.merge_range(1, 0, 3, 0, "North")
        sheet.write(1, 1, 80)
        sheet.write_formula(2, 1, "=1/0", None, "#DIV/0!")
        sheet.write_formula(3, 1, "=B2*2", None, "")
    table = Table.read(tmp_path / "a.xlsx", Spelling(), ["price"])
    assert list(table.cells("district")) == ["North"] * 3
    assert list(infer_column(table, "area").read(table)[1]) == [False, True, True]


def test_a_small_parquet_file_that_unpacks_to_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1_000_000)
    pd.DataFrame({"price": 1, "note": ["x" * 10_000] * 500}).to_parquet(tmp_path / "a.parquet")
    assert (tmp_path / "a.parquet").stat().st_size < 100_000
    with pytest.raises(HomeworthError, match="bytes unpacked"):
        Table.read(tmp_path / "a.parquet", Spelling(), ["price"])


def test_dates_that_a_spreadsheet_half_swapped_are_refused():
    cells = [
        datetime.date(day.year, day.day, day.month) if day.day <= 12 else f"{day:%d/%m/%Y}"
        for day in pd.date_range("2021-01-01", periods=200)
    ]
    with pytest.raises(HomeworthError, match="swapped days and months"):
        column(*cells).dates(["x"], None)
