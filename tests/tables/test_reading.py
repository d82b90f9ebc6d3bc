from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from doe.errors import InputError
from doe.tables import table
from doe.tables.load import load_table
from doe.tables.meta import Meta, write_meta
from doe.tables.parse.columns import numbers
from doe.tables.read import read_table

CLEAN = """kernel,scale,misses,seconds
größe,0.5,1200,4.25
größe,0.5,1350,4.5
größe,1.5,910,12.125
größe,1.5,2014000,11.75
plain,0.5,77,3.5
plain,0.5,81,3.25
plain,1.5,64000,9.5
plain,1.5,66000,1009.75
"""
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
CONTINENTAL = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "utf-16 and tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "decimal commas": CONTINENTAL,
    "decimal commas and grouping": CONTINENTAL.replace("2014000", "2.014.000").replace("1009", "1.009"),
    "decimal commas and tabs": CONTINENTAL.replace(";", "\t"),
    "quoted grouping": CLEAN.replace("2014000", '"2,014,000"').replace("1009.75", '"1,009.75"'),
    "excel's separator line": "sep=;\n" + CONTINENTAL,
    "bars": CLEAN.replace(",", " | "),
    "aligned with spaces": CLEAN.replace(",", "    "),
    "every cell quoted": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "a title padded with commas": "Monday's runs,,,\n,,,\n" + CLEAN,
    "a title as wide as the table": "Runs on oak, elm, ash, fir\n\n" + CLEAN,
    "comments": "# host: oak\n# by: make bench\n" + HEADER + "".join(ROWS[:4]) + "# again, later\n" + "".join(ROWS[4:]),
    "a commented header": "# " + CLEAN,
    "units beneath the headings": HEADER + ",,count,s\n" + "".join(ROWS),
    "empty rows": HEADER + "\n".join(ROWS) + ",,,\n \n",
    "two files run together": HEADER + "".join(ROWS[:4]) + HEADER + "".join(ROWS[4:]),
    "a total and a remark": CLEAN + "Total,8,2147618,1058.625\nMeasured on oak\n",
    "commas ending the rows": HEADER + "".join(ROWS).replace("\n", ",\n"),
    "commas ending every line": CLEAN.replace("\n", ",,\n"),
    "a pandas index": "," + HEADER + "".join(f"{i},{row}" for i, row in enumerate(ROWS)),
    "a slip of letter case": CLEAN.replace("plain", "Plain", 1),
    "units in the cells": HEADER + "".join(ROWS).replace("\n", " s\n").replace("4.25 s", "4250 ms"),
}


def saved(content, name="table.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


@pytest.mark.parametrize("form", FORMS)
def test_a_table_as_people_save_it_gives_the_clean_result(folder, form):
    clean, other = load_table(saved(CLEAN, "clean.csv")), load_table(saved(FORMS[form]))
    assert clean.structure.levels == {"kernel": ("größe", "plain"), "scale": ("0.5", "1.5")}
    assert other.structure == clean.structure
    pd.testing.assert_frame_equal(other.frame, clean.frame)


def test_levels_stay_as_typed(folder):
    levels = ["None", "NA", "on", "010", "10", "3.10", "3.1", "1e3", "1:30", "-m", "-M", "TRUE"]
    name = saved("level,y\n" + "".join(f"{level},{i}.5\n" for i, level in enumerate(levels * 2)))
    assert sorted(load_table(name).structure.levels["level"]) == sorted(levels)


def test_a_workbook_with_a_title_and_merged_cells_gives_the_clean_result(folder):
    book = openpyxl.Workbook()
    book.active["A1"] = "Read me"
    sheet = book.create_sheet("runs")
    clean = load_table(saved(CLEAN))
    for row in [["Monday's runs"], [], list(clean.frame), *pd.read_csv("table.csv").to_numpy().tolist()]:
        sheet.append(row)
    sheet.merge_cells("A4:A7")
    book.save("table.xlsx")
    data = load_table("table.xlsx")
    pd.testing.assert_frame_equal(data.frame, clean.frame)
    assert "only 'runs' was read" in data.notes[0]


def test_words_for_not_measured_are_gaps_and_fortran_exponents_are_numbers(folder):
    frame = read_table(saved("a,y\nx,\nx,NA\nx,<not counted>\nx,1.25D+02\nx,-\n"))
    np.testing.assert_equal(numbers(frame, "y"), [np.nan, np.nan, np.nan, 125, np.nan])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\n" + CLEAN.replace("3.25", "3.2x"), "line 9, column 'seconds': '3.2x' is not a number"),
        (CLEAN.replace(",910,", ",oops,"), "line 4, column 'misses': 'oops'"),
        (CLEAN.replace("plain,0.5,77", "plain,0.5o,77"), "line 6, column 'scale'"),
        (CLEAN.replace("plain", "#NAME?"), "line 6, column 'kernel'.*spreadsheet"),
        (CLEAN.replace("misses", "scale"), "line 1: the heading 'scale' stands 2 times"),
        (CLEAN.replace("4.5", "4,5"), "line 3 has more cells"),
        (CLEAN.replace("4.5", '"4.5'), "line 3.*must end with one"),
        ("a\ty\nx\t1,234\nx\t2,345\nz\t3,456\nz\t4,567\n", "line 2.*decimals or thousands"),
        (HEADER, "no runs"),
        ("\n", "is empty"),
        (b"\x89PNG\0\0\x81", "is not text"),
    ],
)
def test_a_fault_is_named_with_its_place(folder, content, message):
    with pytest.raises(InputError, match=message):
        load_table(saved(content))


def test_a_table_past_the_limits_is_refused(folder, monkeypatch):
    monkeypatch.setattr(table, "MAX_ROWS", 5)
    with pytest.raises(InputError, match="the limits are 5 rows"):
        read_table(saved(CLEAN))


JOURNAL = "run_order,run_design,run_status,run_started,n,wall_s,run_note\n" + "".join(
    f"{order},full,ok,2024-05-01T10:00:0{order},{order % 2},1.2{order}5,\n" for order in range(1, 6)
)


@pytest.mark.parametrize("cut", range(2, len(JOURNAL.splitlines()[-1]), 3))
def test_a_torn_last_line_is_left_out_and_the_findings_are_provisional(folder, cut):
    data = load_table(saved(JOURNAL[:-cut]))
    assert list(data.frame.wall_s) == [1.215, 1.225, 1.235, 1.245]
    assert data.provisional


@pytest.mark.parametrize(("planned", "provisional"), [(5, False), (6, True)])
def test_a_table_with_runs_to_come_is_provisional(folder, planned, provisional):
    write_meta(Path(saved(JOURNAL)), Meta(planned_runs=planned))
    assert load_table("table.csv").provisional == provisional


def test_a_dataframe_is_read_like_its_file_and_left_unchanged(folder):
    frame = pd.read_csv(saved(CLEAN))
    before = frame.copy()
    pd.testing.assert_frame_equal(load_table(frame).frame, load_table("table.csv").frame)
    pd.testing.assert_frame_equal(load_table(frame.set_index("kernel")).frame, load_table("table.csv").frame)
    pd.testing.assert_frame_equal(frame, before)
