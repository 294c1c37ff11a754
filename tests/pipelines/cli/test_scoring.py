import csv
import io
from pathlib import Path

import joblib
import pytest

from askonce.features.handcrafted.feature_sets import HANDCRAFTED_NAMES

ROWS = [
    ["id", "question1", "question2"],
    ["007", "How do I reset my long password?", "How can I reset my password?"],
    ["1234567890123456789", "", "NA"],
    ["3", "Why?", "Why?"],
]


def rows_of(result):
    return list(csv.reader(io.StringIO(result.stdout)))


def test_evaluate_repeats_the_runs_figures(askonce, saved_run):
    figures = askonce.json("evaluate", saved_run, saved_run / "predictions.parquet")
    assert figures.pop("threshold") == 0.5
    header, row = rows_of(askonce("compare", saved_run, "--format", "csv"))
    assert {key: str(value) for key, value in figures.items()}.items() <= set(
        zip(header, row, strict=True)
    )
    assert "accuracy" in askonce("evaluate", saved_run, saved_run / "predictions.parquet").stdout


def test_inverted_labels_are_suggested(askonce, saved_run):
    command = ("evaluate", saved_run, saved_run / "predictions.parquet")
    assert "inverted" in askonce(*command, "--positive", "0").stderr
    assert "inverted" not in askonce(*command).stderr


def test_predict_keeps_every_row_and_column(askonce, saved_run, write_rows):
    rows = rows_of(askonce("predict", saved_run, write_rows(ROWS)))
    expected = joblib.load(saved_run / "model.joblib").predict_proba([ROWS[1][1:]])[0, 1]
    assert [row[:3] for row in rows] == ROWS
    assert [row[3] for row in rows] == ["probability", str(expected), "0.0", "1.0"]
    assert [row[4] for row in rows] == ["prediction", str(int(expected >= 0.5)), "0", "1"]


def test_predict_reads_standard_input_and_writes_a_file(askonce, saved_run):
    flags = ["-o", "out.tsv", "--threshold", 0]
    assert askonce("predict", saved_run, "-", *flags, stdin="q1,q2\n,b\n").stdout == ""
    assert Path("out.tsv").read_text() == "q1\tq2\tprobability\tprediction\n\tb\t0.0\t1\n"


def test_one_pair(askonce, saved_run):
    command = ("predict", saved_run, "--pair", "Why?", "Why?")
    assert askonce.json(*command) == {"probability": 1, "prediction": 1}
    assert askonce(*command).stdout == "1.0000 duplicate\n"


def test_features_adds_the_28_without_reordering(askonce, write_rows):
    header, first, *others = rows_of(askonce("features", write_rows(ROWS)))
    assert header == [*ROWS[0], *HANDCRAFTED_NAMES]
    assert list(map(float, first[3:6])) == [32, 28, 4]
    assert len(others) == 2


@pytest.mark.parametrize("command", ["predict", "features"])
def test_a_header_alone_gives_a_header(askonce, saved_run, write_rows, command):
    model = [saved_run] if command == "predict" else []
    (header,) = rows_of(askonce(command, *model, write_rows(ROWS[:1])))
    assert header[:3] == ROWS[0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "either FILE"),
        (["pairs.csv", "--pair", "a", "b"], "either FILE"),
        (["pairs.csv", "--threshold", "nan"], "from 0 to 1"),
        (["pairs.csv", "-o", "./pairs.csv"], "is the input"),
        (["pairs.csv", "-o", "absent/out.csv"], "Can't write"),
        (["pairs.csv", "-o", "out.doc"], ".parquet"),
        (["pairs.csv", "--encoding", "klingon"], "not a text encoding"),
        (["pairs.csv", "--columns", "id,nope"], "no column 'nope'"),
    ],
)
def test_bad_input_gets_one_message(askonce, saved_run, write_rows, flags, message):
    write_rows(ROWS)
    assert message in askonce.error("predict", saved_run, *flags)


def test_markup_and_escape_codes_in_a_message_are_text(askonce, saved_run):
    assert r"[bold]\x1b[2J.csv" in askonce.error("predict", saved_run, "[bold]\x1b[2J.csv")


def test_a_long_text_is_scored_on_its_leading_words_and_written_whole(
    askonce, saved_run, write_rows
):
    head = "why do cats purr " * 75
    rows = [
        ["q1", "q2"],
        [head, "Why do cats purr?"],
        [head + "zebra " * 20_000, "Why do cats purr?"],
    ]
    result = askonce("predict", saved_run, write_rows(rows))
    _, short, long = rows_of(result)
    assert (long[0], long[2]) == (rows[2][0], short[2])
    assert "first 300 words or 3,000 characters: 1." in result.stderr
