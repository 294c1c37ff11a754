import gzip
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from askonce import InputError
from askonce.errors import naming_flags
from askonce.pipelines.datasets.pairs import read_labelled_pairs, read_pairs
from askonce.pipelines.io.tables.delimited import read_delimited
from askonce.pipelines.io.tables.options import ReadOptions

HEADER = ["question1", "question2", "is_duplicate"]
ROWS = [
    ['Is "NA" a word, or not; a|b?', "NA", 1],
    ["None", "null", 0],
    ["Où est le café?", "Two\nlines?", 0],
    ["What is 007?", "", 1],
]
FRAME = pd.DataFrame(ROWS, columns=HEADER)


def read(path, **options):
    data = read_labelled_pairs(str(path), ReadOptions(**options))
    return [[*pair, label] for pair, label in zip(data.pairs, data.labels, strict=True)]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("lineterminator", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_separators_line_ends_and_byte_order_marks(write_rows, delimiter, lineterminator, encoding):
    dialect = {"delimiter": delimiter, "lineterminator": lineterminator}
    assert read(write_rows([HEADER, *ROWS], encoding=encoding, **dialect)) == ROWS


@pytest.mark.parametrize(
    "rows",
    [
        [["id", "qid1", "qid2", *HEADER], *([7, 8, 9, *row] for row in ROWS)],
        [["sentence1", "sentence2", "label", "idx"], *([*row, 5] for row in ROWS)],
        [[" Question 1", "QUESTION_2 ", "Is Duplicate"], *ROWS],
        [["similar", "text_b", "text_a"], *(row[::-1] for row in ROWS)],
        [["Export, March"], [], ["", "", ""], HEADER, [], *ROWS, ["", "", ""]],
        [[*row, "", ""] for row in [HEADER, *ROWS]],
        [[row[2], row[0], row[1], 100 + at] for at, row in enumerate(ROWS)],
    ],
    ids=["official", "glue", "names", "order", "title", "padded", "headerless"],
)
def test_layouts(write_rows, rows):
    assert read(write_rows(rows)) == ROWS


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.csv.gz", lambda path: FRAME.to_csv(path, index=False)),
        ("a.csv.zip", lambda path: FRAME.to_csv(path, index=False)),
        ("a.tsv.gz", lambda path: FRAME.to_csv(path, sep="\t")),
        ("a.parquet", FRAME.to_parquet),
        ("b.parquet", FRAME.replace("", None).astype({"is_duplicate": bool}).to_parquet),
        ("a.xlsx", lambda path: FRAME.to_excel(path, index=False, startrow=2, engine="xlsxwriter")),
        ("a.json", lambda path: FRAME.to_json(path, orient="records", indent=1)),
        ("a.jsonl.gz", lambda path: FRAME.to_json(path, orient="records", lines=True)),
    ],
)
def test_formats(tmp_path, name, save):
    save(tmp_path / name)
    assert read(tmp_path / name) == ROWS


@pytest.mark.parametrize(
    ("content", "cell"),
    [
        ('"id", "title"\n"1", "No sound, at all"\n', "No sound, at all"),
        ('id, title\n1, "No sound, at all"\n', "No sound, at all"),
        ("sep=;\nid; title\n1; No sound\n", "No sound"),
        ('"Tickets, open"\nid,title\n1,  indented\n', "  indented"),
    ],
)
def test_a_space_after_each_separator_is_no_text(content, cell):
    *_, header, row = read_delimited(content.encode(), "a.csv", ReadOptions()).values()
    assert (header, row) == (("id", "title"), ("1", cell))


@pytest.mark.parametrize(
    ("name", "pairs", "duplicates"),
    [
        ("quora/pairs.tsv.gz", 120_301, 0.365),
        ("quora/extra.tsv.gz", 21_384, 0.701),
        ("quora/wang_dev.tsv.gz", 10_000, 0.5),
        ("quora/wang_test.tsv.gz", 10_000, 0.5),
        ("quora/official_head.tsv", 200, None),
        ("other/medical_pairs.csv", 3048, 0.5),
        ("other/covid_pairs_en.csv", 488, 0.5),
        ("other/paws_wiki_dev.tsv.gz", 8000, None),
    ],
)
def test_real_files_are_read_whole(real_data, name, pairs, duplicates):
    data = read_labelled_pairs(str(real_data / name), ReadOptions())
    assert (len(data), data.from_quora) == (pairs, name.startswith("quora"))
    assert duplicates in (None, round(data.labels.mean(), 3))


@pytest.mark.parametrize(
    ("yes", "no", "positive"),
    [
        ("1.0", "0.0", None),
        ("1E+00", "0,0", None),
        ("１", "０", None),
        ("duplicate", "Non-duplicate", None),
        ("TRUE", "false", None),
        (" Yes", "no", None),
        ("Duplicate", "not duplicate", None),
        ("Same", "different", "same"),
        ("0", "1", "0"),
        ("1", "-1", "1"),
    ],
)
def test_label_spellings(write_rows, yes, no, positive):
    path = write_rows([HEADER, ["a", "b", yes], ["c", "d", no], ["e", "f", ""]])
    assert read(path, positive=positive) == [["a", "b", 1], ["c", "d", 0]]


def test_unlabelled_rows_and_spanning_records_are_counted(write_rows, caplog):
    path = write_rows([HEADER, *ROWS, ["a", "b", -1], ["c", "d", ""]])
    assert read(path) == ROWS
    assert "empty question, which score 0: 1" in caplog.text
    assert "unlabelled: 2" in caplog.text
    assert "span lines: 1, the first on line 4" in caplog.text
    assert len(read_pairs(path, ReadOptions())[1]) == 6


@pytest.mark.parametrize("columns", ["old,new,verdict", " OLD, 2, 3", "1,2,3"])
def test_columns_by_name_or_position(write_rows, columns):
    assert read(write_rows([["Title"], ["old", "new", "verdict"], *ROWS]), columns=columns) == ROWS


@pytest.mark.parametrize("header", [[], [["left", "right"]]])
def test_positions_on_two_columns_lose_no_row(write_rows, header):
    pairs = [["Why is it?", "How is it?"], ["", ""], ["Who is it?", "What is it?"]]
    _, found = read_pairs(write_rows(header + pairs), ReadOptions(columns="1,2"))
    assert found.tolist() == pairs


def test_flags_for_encoding_quoting_and_sheets(write_rows, tmp_path):
    assert read(write_rows([HEADER, *ROWS], encoding="utf-16"), encoding="utf-16") == ROWS
    (tmp_path / "glue.tsv").write_text('q1\tq2\tlabel\r"Why" not?\t"So\t1\r')
    assert read(tmp_path / "glue.tsv", quoting="none") == [['"Why" not?', '"So', 1]]
    with pd.ExcelWriter(tmp_path / "two.xlsx", engine="xlsxwriter") as book:
        FRAME[:1].to_excel(book, sheet_name="Old", index=False)
        FRAME.to_excel(book, sheet_name="New", index=False)
    assert read(tmp_path / "two.xlsx", sheet="New") == ROWS
    with pytest.raises(InputError, match=r"\(Old, New\).*--sheet"):
        read(tmp_path / "two.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", b"q1,q2,label\n", "no labelled pairs"),
        ("a.csv", b"left,right,y\na,b,1\n", "1 'left', 2 'right', 3 'y'.*--columns"),
        ("a.csv", b"q1,q2,y\na,b,1\n", "no label column"),
        ("a.csv", b"q1,q2,text1,text2,label\na,b,c,d,1\n", "several columns could be the q"),
        ("a.csv", b"q1,q2,label,similar\na,b,1,0\n", "several columns could be the label"),
        ("a.csv", b"Why?,How?,1,0\nWho?,What?,0,1\n", "no header.*--columns"),
        ("a.csv", b"q1,q2,label\na,b,1\nc,d,maybe\n", "line 3 .*'maybe'.*--positive"),
        ("a.csv", b"q1,q2,label\na,b,1\nc,d,e,0\n", "line 3 has 4 fields"),
        ("a.csv", b"q1,q2,label\na,b,1\nc,0\n", "line 3 has 2 fields"),
        ("a.csv", b'q1,q2,label\na,b,1\n"c,d,0\ne,f,1\n', "line 3 .*--quoting none"),
        ("a.csv", b"q1,q2,label\ncaf\xe9,b,1\n", "--encoding"),
        ("a.csv.gz", gzip.compress(b"q1,q2,label\n" * 99)[:-9], "damaged"),
        ("a.parquet", b"PAR1 and no more", "Parquet"),
        ("a.xlsx", b"q1,q2,label\n", "workbook"),
        ("a.jsonl", b'{"q1": "a"}\n{"q1": \n', "line 2 is not valid JSON"),
        ("a.json", b"[[1, 2]]", "record 1 is not a JSON object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named_with_its_file(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with naming_flags(), pytest.raises(InputError, match=f"{name}: .*{message}"):
        read(tmp_path / name)


def test_an_archive_of_several_files_lists_them(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name in ("train.csv", "test.csv", "__MACOSX/._train.csv"):
            archive.writestr(name, "q1,q2,label\n")
    with pytest.raises(InputError, match=r"2 files \(train.csv, test.csv\)"):
        read(tmp_path / "all.zip")


@pytest.mark.parametrize("save", ["to_csv", "to_parquet", "to_json"])
def test_the_cell_limit(tmp_path, save):
    def file_with(length):
        frame = pd.DataFrame([["a", "b", 0], ["x" * length, "b", 1]], columns=HEADER)
        getattr(frame, save)(tmp_path / "a", **({"orient": "records"} if save == "to_json" else {}))
        return tmp_path / "a"

    assert len(read(file_with(1_000_000))[1][0]) == 1_000_000
    with pytest.raises(InputError, match="limit of 1,000,000 characters"):
        read(file_with(1_000_001))


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.csv.zip", "a.parquet"])
def test_the_size_limit_counts_unpacked_bytes(tmp_path, name):
    frame = pd.DataFrame([["x" * 1000, "y", 1]] * 1500, columns=HEADER)
    (frame.to_parquet if "parquet" in name else frame.to_csv)(tmp_path / name)
    assert len(read(tmp_path / name, max_megabytes=2)) == 1500
    with pytest.raises(InputError, match="--max-megabytes"):
        read(tmp_path / name, max_megabytes=1)


def test_json_numbers_keep_their_spelling(tmp_path):
    path = Path(tmp_path / "a.jsonl")
    path.write_text('{"id": 1234567890123456789, "x": 1.50, "tags": ["a"], "q1": "a", "q2": null}')
    table, _ = read_pairs(str(path), ReadOptions())
    assert table.iloc[0].tolist() == ["1234567890123456789", "1.50", json.dumps(["a"]), "a", ""]


def test_a_sheet_of_notes_needs_no_flag(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx", engine="xlsxwriter") as book:
        pd.Series(["Exported in March"]).to_excel(book, sheet_name="Read me", index=False)
        FRAME.to_excel(book, sheet_name="Pairs", index=False)
    assert read(tmp_path / "a.xlsx") == ROWS


def test_an_endless_line_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("q1,q2,label\n" + "x" * 20_000_001)
    with pytest.raises(InputError, match=r"line 2 .* characters a line"):
        read(tmp_path / "a.csv")


def test_a_stray_far_off_cell_is_refused_before_the_sheet_is_read(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx", engine="xlsxwriter") as book:
        FRAME.to_excel(book, sheet_name="Pairs", index=False)
        book.sheets["Pairs"].write("ZZ10000", "stray")
    with pytest.raises(InputError, match=r"the cell ZZ10000.*--max-megabytes"):
        read(tmp_path / "a.xlsx", max_megabytes=1)
