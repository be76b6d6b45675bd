import csv
import io
import os
from pathlib import Path

import pytest

import hubbub
from hubbub.base.bad_input import BadInput
from hubbub.studies.define.design import CellDesign, Design, write_design
from hubbub.studies.execute.runs_writer import RunsWriter
from hubbub.studies.results.rows import Reader, Row
from hubbub.studies.results.study import load_study

OUT = Path("out")
RUNS = OUT / "runs.csv"
DIGEST = "0a" * 16


def new_ledger(runs=3, key="pace", values=(1, 0.5)):
    cells = [CellDesign({key: value}, runs) for value in values]
    design = Design(
        title="race",
        scenario="race",
        seed=0,
        settings={},
        keys=[key],
        axes=[key],
        baseline={},
        censored=["time"],
        show=[],
        code={},
        cells=cells,
    )
    OUT.mkdir(exist_ok=True)
    write_design(OUT, design)
    return RunsWriter(OUT, design)


def add(ledger, cell, seed, *remarks, **metrics):
    metrics = metrics or {"time": 1.125 + seed / 8 + cell, "odd": seed % 2 == 1}
    ledger.add(Row(cell, seed, "finished", metrics, "", DIGEST, remarks), metrics, {})


def filled(seeds=3):
    ledger = new_ledger()
    for seed in range(seeds):
        for cell in 0, 1:
            add(ledger, cell, seed)
    return ledger


def table():
    with RUNS.open(newline="") as file:
        return list(csv.reader(file))


def save(rows, delimiter=",", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    RUNS.write_bytes(text.getvalue().encode(encoding))


def test_the_remarks_column_comes_with_the_first_remark_and_is_safe_to_open():
    ledger = filled(seeds=1)
    assert table()[0] == ["pace", "seed", "outcome", "time", "odd", "error", "digest"]
    add(ledger, 0, 1, "=1+1", "Two\nlines | and a bar.")
    add(ledger, 1, 1, *["long " * 1000] * 500)
    header, first, _, short, long = table()
    assert header[-2:] == ["remarks", "digest"]
    assert (first[-2], short[-2]) == ("", "'=1+1 | Two lines / and a bar.")
    assert len(long[-2]) < 20 * 303 and long[-2].endswith("481 more are left out.")
    assert list(Reader(OUT, ledger.design))[2].remarks == ("=1+1", "Two lines / and a bar.")
    before = RUNS.read_bytes()
    new_ledger()
    assert RUNS.read_bytes() == before


def test_a_study_counts_remarks_by_cell_as_text_as_html_and_in_its_report():
    ledger = new_ledger(runs=5)
    for seed in range(5):
        add(ledger, 0, seed, f"It ended at {seed}.5 s.", "<b> is idle.")
        add(ledger, 1, seed, f"It ended at 1,00{seed} s.", *["Robot 1 won."][seed:])
    study = load_study(OUT)
    assert str(study).endswith(
        "  10 runs (every cell): It ended at 0.5 s. (The figures vary.)\n"
        "  5 runs (pace=1): <b> is idle.\n"
        "  1 run (pace=0.5): Robot 1 won."
    )
    assert study.rows[0]["remarks"] == "It ended at 0.5 s. | <b> is idle."
    for page in study._repr_html_(), hubbub.report(OUT).read_text():
        assert "5 runs (pace=1): &lt;b&gt; is idle." in page


def test_remarks_that_all_differ_take_a_few_lines():
    ledger = new_ledger(runs=1200)
    for seed in range(1200):
        add(ledger, 0, seed, "".join("abcdefghij"[int(digit)] for digit in str(seed)))
    lines = str(load_study(OUT)).partition("remarks:\n")[2].splitlines()
    assert lines[8:] == ["  1,192 more, which runs.csv has."]


def test_cells_that_differ_only_in_remarks_are_still_called_alike():
    ledger = new_ledger(runs=1)
    add(ledger, 0, 0, time=1)
    add(ledger, 1, 0, "pace has no effect.", time=1)
    assert "had no effect on any run" in str(load_study(OUT))


def test_an_earlier_folders_metric_or_setting_may_be_called_remarks():
    new_ledger()
    RUNS.write_text(f"pace,seed,outcome,remarks,error,digest\n1,0,finished,7,,{DIGEST}\n")
    add(new_ledger(), 0, 1, "Late.", remarks=9)
    assert list(load_study(OUT).cells[0].values("remarks")) == [7, 9]
    RUNS.unlink()
    add(new_ledger(key="remarks", values=["on", "off"]), 1, 0, "Late.")
    (row,) = load_study(OUT).rows
    assert (row["remarks"], row["run.remarks"]) == ("off", "Late.")


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("change", [str, str.upper, str.title, lambda text: text.replace(".", ",")])
def test_other_delimiters_letter_case_and_decimal_commas_read_and_resume_the_same(delimiter, change):
    filled()
    clean, rows = RUNS.read_bytes(), load_study(OUT).rows
    save([list(map(change, row)) for row in table()], delimiter)
    assert load_study(OUT).rows == rows
    new_ledger()
    assert RUNS.read_bytes() == clean


def test_a_metric_with_capitals_keeps_one_column_after_the_header_was_recased():
    add(new_ledger(), 0, 0, gain_dB=1)
    RUNS.write_text(RUNS.read_text().upper())
    add(new_ledger(), 0, 1, gain_dB=2)
    assert [row["gain_dB"] for row in load_study(OUT).rows] == [1, 2]


@pytest.mark.parametrize(
    ("place", "texts"),
    [(0, ["1", "2"]), (4, ["odd,\nthis one", ""]), (7, ["-007", "looks fine"]), (7, ["0.5", "0.25"])],
)
def test_an_added_column_changes_no_result_and_outlasts_a_resumed_sweep(place, texts):
    filled(seeds=1)
    clean = str(load_study(OUT))
    save([[*row[:place], text, *row[place:]] for row, text in zip(table(), ["Mine", *texts])])
    assert str(load_study(OUT)) == clean
    ledger = new_ledger()
    add(ledger, 0, 1, "Late.", laps=3)
    ledger.tidy()
    assert [row[-2] for row in table()] == ["Mine", *texts, ""]
    assert list(load_study(OUT).metrics) == ["time", "odd", "laps"]


def test_a_metric_is_not_split_between_a_moved_column_and_a_new_one():
    filled(seeds=1)
    save([[row[4], *row[:4], *row[5:]] for row in table()])
    with pytest.raises(BadInput, match=r"the metric odd, but .* between outcome and error"):
        add(new_ledger(), 0, 1)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_and_the_file_left_alone(encoding):
    filled(seeds=1)
    save([[*row, text] for row, text in zip(table(), ["note", "café", ""])], encoding=encoding)
    before = RUNS.read_bytes()
    with pytest.raises(BadInput, match="not UTF-8, but perhaps Windows-1252 or UTF-16"):
        new_ledger()
    assert RUNS.read_bytes() == before


@pytest.mark.parametrize("times", [("1,500", "2.5"), ("1.500", "2,5"), ("1,500", "2")])
def test_a_mark_that_may_separate_thousands_is_refused(times):
    new_ledger()
    rows = [["1", seed, "finished", time, "", DIGEST] for seed, time in enumerate(times)]
    save([["pace", "seed", "outcome", "time", "error", "digest"], *rows], ";")
    with pytest.raises(BadInput, match=r"line 2: time is '1.500', which may be a fraction"):
        load_study(OUT)


@pytest.mark.slow
def test_a_varied_setting_may_be_a_long_list():
    add(new_ledger(values=[[1], list(range(50_000))]), 1, 0)
    assert [cell.runs for cell in load_study(OUT).cells] == [0, 1]


def test_text_that_an_earlier_folder_left_unquoted_is_still_its_cell():
    new_ledger(values=["-.5", "0.5"])
    RUNS.write_text(f"pace,seed,outcome,error,digest\n'-.5,0,finished,,{DIGEST}\n")
    assert load_study(OUT).rows[0]["pace"] == "-.5"


def test_a_report_needs_neither_jupyters_backend_nor_a_home_folder(start):
    filled(seeds=1)
    unusable = {"MPLBACKEND": "inline", "HOME": "/dev/null", "MPLCONFIGDIR": "/dev/null/matplotlib"}
    process = start("-m", "hubbub", "report", OUT, env=os.environ | unusable)
    assert "Traceback" not in process.communicate()[1]
    assert list(OUT.glob("figures/time*.svg"))


def test_a_word_in_other_letter_case_finds_its_cell_unless_two_would_fit():
    new_ledger(values=["csma", "Fast", "fast"])
    RUNS.write_text(f"pace,seed,outcome,error,digest\nCSMA,0,finished,,{DIGEST}\n")
    assert load_study(OUT).rows[0]["pace"] == "csma"
    RUNS.write_text(RUNS.read_text().replace("CSMA", "FAST"))
    with pytest.raises(BadInput, match="no cell pace=FAST"):
        load_study(OUT)
