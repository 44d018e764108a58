import gzip
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from emix import EmixError, load_results
from emix.results.table_files import open_table
from tests.command import run_emix
from tests.results.made_up import REQUIRED, whole_study, write_study, write_table

HEADER = "backend,protocol,task,algorithm,seed,step,metric,value"
ROWS = [
    ["sim", "fast", "MMM2", "qmix", 1, 0, "test/win_rate", 0.563],
    ["sim", "fast", "MMM2", "qmix", 1, 20000, "test/win_rate", 1.0],
    ["sim", "fast", "MMM2", "qmix", 1, 20000, "test/return", -1234.5],
]
CLEAN = "\n".join([HEADER, *(",".join(map(str, row)) for row in ROWS)]) + "\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
RUN = "sim,fast,3m,qmix,1"


def rows_in(*paths):
    """Return what `load_results` read, whether or not it can be scored."""
    return [
        [
            run.backend,
            run.protocol,
            run.task,
            run.algorithm,
            run.seed,
            *row,
            run.version,
            run.base,
            run.changes,
            run.status,
        ]
        for run in load_results(*paths).runs
        for row in run.rows()
    ]


@pytest.fixture(params=[4_000_000, 20], ids=["one block", "many blocks"])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr("emix.importers.table.BLOCK_CELLS", request.param)

    def read(*contents):
        paths = [tmp_path / f"table{number}.csv" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return rows_in(*paths)

    return read


SAVED = {
    "clean": CLEAN,
    "decimal commas": GERMAN,
    "grouped, German": GERMAN.replace("20000", "20.000").replace("1234", "1.234"),
    "grouped, English": CLEAN.replace("20000", '"20,000"').replace("-1234.5", '"−1,234.5"'),
    "quoted decimal commas": CLEAN.replace("0.563", '"0,563"')
    .replace("1.0", "1")
    .replace("-1234.5", '"-1234,5"'),
    "short steps": CLEAN.replace("20000", "20k", 1).replace("20000", "2e4"),
    "steps with decimals": CLEAN.replace(",0,", ",0.000,").replace("20000", "20000.000"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "UTF-32": CLEAN.encode("utf-32"),
    "code page": f"Résultats\n{CLEAN}".encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "upper case": CLEAN.upper(),
    "lower case": CLEAN.lower(),
    "Windows": CLEAN.replace("\n", "\r\n"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,,,\n  \n"),
    "title": f'sep=;\n"Win rate by task, seed and step";;\n\n{GERMAN}',
    "comments": f"# made today\n{CLEAN}# the end\n",
    "joined files": CLEAN + CLEAN,
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "index column": pd.DataFrame(ROWS, columns=REQUIRED).to_csv(),
    "notes": CLEAN.replace("\n", ',"see\nabove"\n').replace('value,"see\nabove"', "value,note"),
    "percent signs": CLEAN.replace("0.563", "56.3%").replace("1.0", "100 %"),
    "percent unit": CLEAN.replace("test/win_rate", "Win rate (%)")
    .replace("0.563", "56.3")
    .replace("1.0", "100"),
    "other names": CLEAN.replace("task", "Map")
    .replace("step", "t_env")
    .replace("/win_rate", "_battle_won_mean"),
    "wide": "backend,protocol,task,algorithm,seed,step,Win rate %,note,return\n"
    "sim,fast,MMM2,qmix,1,0,56.3,early,\nsim,fast,MMM2,qmix,1,20000,100%,,-1234.5\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_alike_however_it_was_saved(read, form):
    assert read(SAVED[form]) == [[*row, "", "qmix", "", "finished"] for row in sorted(ROWS)]


def test_names_that_look_like_numbers_stay_as_written(read):
    table = read(f"{HEADER},version\nsc2,1e3,007,TRUE,{2**53 + 1},0,a,1,4.10")
    assert table[0][:9] == ["sc2", "1e3", "007", "TRUE", 2**53 + 1, 0, "a", 1, "4.10"]


FAULTY = {
    "empty": (" \n", "is empty"),
    "header only": (HEADER, "no results"),
    "binary": (b"\x89PNG\0\0\1", "binary"),
    "workbook": (b"PK\x03\x04\x14\0\0\0abc", "Save it as CSV"),
    "JSON": ('{"smac": {}}', "emix import"),
    "cut-off gzip": (gzip.compress(CLEAN.encode())[:-9], "cut-off gzip"),
    "no header": ("a,b\n1,2\n", "no header"),
    "no seed": (CLEAN.replace("seed", "x"), "line 1: there is no column seed"),
    "misspelt": (CLEAN.replace("value", "valeu"), "no column value. If 'valeu'"),
    "two columns": (f"{HEADER},Value\n{RUN},0,a,1,2", "two columns are called value"),
    "percent": (f"Title\n\n{CLEAN}\n{RUN},0,win_rate,85", "line 8: test/win_rate is 85.*--percent"),
    "disagreement": (f"{CLEAN}{RUN},0,a,1\n\n{RUN},0,a,2", "line 7: duplicate rows disagree.*line 5"),
    "after a long cell": (f'{HEADER},note\n{RUN},0,a,1,"two\nlines"\n{RUN},1,a,x,', "line 4: .*not 'x'"),
    "nan": (f"{CLEAN}{RUN},0,a,nan", "line 5: the value is empty or not a finite number"),
    "infinite": (f"{CLEAN}{RUN},0,a,inf", "line 5: .*finite"),
    "truth value": (f"{HEADER}\n{RUN},0,a,True", "line 2: .*finite number"),
    "short row": (f"{CLEAN}{RUN},0", "line 5: the metric is empty"),
    "bare decimal comma": (f"{CLEAN}{RUN},0,a,0,5", "line 5: the row has more cells"),
    "mixed marks": (
        f"{GERMAN}{RUN.replace(',', ';')};0;a;0.5",
        "line 5: '0.5' does not fit the decimal mark",
    ),
    "doubtful mark": (
        f"{HEADER}\n{RUN},0,a,1.234".replace(",", ";"),
        r"line 2: '1\.234' could be 1\.234 or 1234",
    ),
    "points in steps": (f"{HEADER}\n{RUN},500,a,0.5\n{RUN},1.000,a,1", r"line 3: .*could be 1 or 1000"),
    "commas in steps": (GERMAN.replace("20000", "10,000"), "line 3: .*could be 10 or 10000"),
    "points in headings": (
        "backend,protocol,task,algorithm,seed,metric,500,1.000\n" + f"{RUN},a,0.5,1",
        "line 1: .*could be 1 or 1000",
    ),
    "open quote": (f'{CLEAN}{RUN},0,"a,1\n{RUN},1,a,1\n', "line 5: a quote opens"),
    "negative step": (f"{CLEAN}{RUN},-1,a,1", "line 5: the step should be a whole number"),
    "fractional seed": (f"{CLEAN}{RUN}.5,1,a,1", "line 5: the seed"),
    "huge seed": (f"{CLEAN}{RUN}{'0' * 30},1,a,1", "line 5: the seed"),
    "control character": (CLEAN.replace("qmix", "a\u202eb"), "line 2: .*control character"),
    "two spellings": (f"{HEADER}\nsim,fast,3m,Ours,1,0,a,1\nsim,fast,3m,ours,2,0,a,1", "letter case"),
    "two statuses": (f"{HEADER},status\n{RUN},0,a,1,\n{RUN},1,a,1,unfinished", "line 3: .*status.*line 2"),
    "unknown status": (f"{HEADER},status\n{RUN},0,a,1,finishd", "Did you mean 'finished'"),
    "newer": (f"{HEADER},format\n{RUN},0,a,1,3", "format 3.*Upgrade"),
    "too wide": (HEADER + ",x" * 5000, "more than 5,000 columns"),
    "too long a line": (CLEAN + "x" * 2_000_000, "line over the limit"),
    "gzip bomb": (gzip.compress(CLEAN.encode() + (b" " * 999 + b"\n") * 20_000), "unpacks to more than 200"),
}


@pytest.mark.parametrize("fault", FAULTY)
def test_a_fault_is_named_with_its_line(read, fault):
    content, message = FAULTY[fault]
    with pytest.raises(EmixError, match=message):
        read(content)


@pytest.mark.parametrize("extra", [",5", ",5,5", ",5,5,5"])
@pytest.mark.parametrize("position", [3, 4])
def test_extra_cells_are_found_below_the_sample(read, monkeypatch, extra, position):
    monkeypatch.setattr("emix.importers.table.SAMPLE_LINES", 2)
    rows = [f"{RUN},{step},a,0{extra * (step == position)}" for step in range(6)]
    with pytest.raises(EmixError, match=f"line {position + 2}: the row has more cells"):
        read("\n".join([HEADER, *rows]))


def test_sizes_past_the_limits_are_refused(read, monkeypatch):
    monkeypatch.setattr("emix.importers.table.MAX_ROWS", 2)
    with pytest.raises(EmixError, match="more than 2 values"):
        read(CLEAN)
    monkeypatch.setattr("emix.results.table_files.MAX_TABLE_BYTES", 10)
    with pytest.raises(EmixError, match="larger than the limit"):
        read(CLEAN)


def test_a_small_step_may_have_decimals_where_others_show_it(read):
    assert [row[5] for row in read(f"{HEADER}\n{RUN},0.000,a,0.5\n{RUN},2.000,a,1")] == [0, 2]


@pytest.mark.parametrize(("given", "status"), [("crashed", "unfinished"), ("COMPLETED", "finished")])
def test_other_tools_statuses_are_read(read, given, status):
    assert read(f"{HEADER},status\n{RUN},0,a,1,{given}")[0][-1] == status


def test_a_gzip_bomb_is_refused_where_it_begins(tmp_path):
    noise = np.random.default_rng(0).bytes(2 << 20)
    (tmp_path / "a.gz").write_bytes(gzip.compress(noise, 1) + gzip.compress(b"\n" * (1 << 20)) * 1000)
    mebibytes = 0
    with pytest.raises(EmixError, match="unpacks to more"), open_table(tmp_path / "a.gz") as file:
        while file.read(1 << 20):
            mebibytes += 1
    assert 2 < mebibytes < 100  # its size alone would allow 600


def test_tables_overlap_only_where_they_agree(read):
    assert len(read(CLEAN, GERMAN + "sim;fast;3m;vdn;1;0;a;1")) == 4
    with pytest.raises(EmixError, match=r"table1\.csv, line 2: .*table0\.csv, line 2"):
        read(CLEAN, CLEAN.replace("0.563", "0.564"))


def test_the_first_format_still_opens_and_is_written_alike(tmp_path):
    sample = Path(__file__).parents[1] / "formats" / "v1" / "results.csv"
    rows = rows_in(sample)
    assert [row[7] for row in rows] == [0.0, 0.1 + 0.2, -1.5e-7]
    assert [rows[2][3], *rows[2][8:]] == ["=tuned", "4.10", "emix", "beta=0.1 beta_tuning=auto", "unfinished"]
    for name in ("plain.csv", "one.csv.gz", "two.csv.gz"):
        run_emix("import", sample, "--out", tmp_path / name)
    packed = (tmp_path / "one.csv.gz").read_bytes()
    assert (tmp_path / "plain.csv").read_bytes() == gzip.decompress(packed)
    assert gzip.decompress(packed) == sample.read_bytes().replace(b",1\n", b",2\n")  # the format
    assert packed == (tmp_path / "two.csv.gz").read_bytes()
    assert packed[4:8] == bytes(4)  # no time stamp


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.text("=+-@'\",;#% <>$(./_\\xé", min_size=1).map(str.strip).filter(bool),
    st.floats(allow_nan=False, allow_infinity=False),
)
@example("=SUM(1)", 1.234)
@example("'=SUM(1)", 5e-324)
@example("NA", 0.1)
def test_names_stay_text_and_values_stay_exact(tmp_path_factory, name, value):
    path = tmp_path_factory.getbasetemp() / "names.csv"
    row = [name.lower(), "fast", name, name, 1, 0, "a", value]
    typed = pd.DataFrame([row], columns=REQUIRED).replace("^('*[=+@-])", r"'\1", regex=True)
    run_emix("import", write_table(typed, path.with_name("typed.csv")), "--out", path)
    assert pd.read_csv(path, dtype=str, keep_default_na=False)["task"][0][0] not in "=+-@"
    assert [found[:8] for found in rows_in(path)] == [row]


PIECES = [bytes([byte]) for byte in b'",;\t\n\r %#-.e9\0\xff\x81'] + [
    b"",
    b"seed",
    b"9" * 30,
    b"1e999",
    b"nan",
]


def damaged(content, rng):
    data = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.integers(1, 5)):
        start = rng.integers(len(data) + 1)
        data[start : start + rng.choice([0, 1, 1, 8])] = PIECES[rng.integers(len(PIECES))]
    return bytes(data)


def test_a_damaged_table_is_read_or_refused(read):
    rng, refused = np.random.default_rng(0), 0
    for content in list(SAVED.values()) * 4:
        try:
            assert np.isfinite([row[7] for row in read(damaged(content, rng))]).all()
        except EmixError:
            refused += 1
    assert 0 < refused < 4 * len(SAVED)


@pytest.mark.slow
def test_tables_need_neither_torch_nor_numba():
    script = "import sys, emix.importers.logs, emix.results.exporting\n"
    script += "print({'torch', 'numba'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.parametrize("name", ["é", "Müller’s ±", "naïve–2", "ÀÉÎõü", "mine"])
@pytest.mark.parametrize("padding", [0, 1, 2000])
def test_a_name_keeps_its_letters_in_every_encoding(tmp_path, encoding, name, padding):
    rows = "".join(f"{RUN},{step},a,1\n" for step in range(padding))
    (tmp_path / "a.csv").write_bytes(f"{HEADER}\n{rows}sim,fast,3m,{name},1,0,a,1\n".encode(encoding))
    assert rows_in(tmp_path / "a.csv")[-1][3] == name


def test_a_studys_table_reads_as_it_would_by_the_rules_for_spreadsheets(tmp_path):
    table = write_study(tmp_path, whole_study(maps=("3m",), seeds=1).replace({"algorithm": {"vdn": "=mine"}}))
    strictly = rows_in(tmp_path)
    (tmp_path / "manifest.json").unlink()
    assert sorted(strictly) == sorted(rows_in(table))


@pytest.mark.parametrize(
    "edit",
    [
        ("0.563", "56.3%"),
        ("20000", "20k"),
        ("0.563", "nan"),
        (",", ";"),
        ("value", "Value"),
        ("0.563", "0,5"),
    ],
)
def test_a_studys_table_is_not_guessed_at(tmp_path, edit):
    (tmp_path / "manifest.json").write_text('{"table": "results.csv", "study": "mine", "runs": []}')
    (tmp_path / "results.csv").write_text(CLEAN)
    assert len(rows_in(tmp_path)) == 3
    (tmp_path / "results.csv").write_text(CLEAN.replace(*edit))
    with pytest.raises(EmixError, match="not as its study wrote it"):
        rows_in(tmp_path)
