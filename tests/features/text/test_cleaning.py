import pytest

from askonce.features.text.cleaning import (
    first_of_each,
    lines_of,
    template_lines,
    without_templates,
)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('<div class="x"><p>One</p><p>T<b>w</b>o&nbsp;too</p></div>', ("One", "Two too")),
        ("<style>p {color: red}</style><!-- hint --><p>One</p>", ("One",)),
        ("Why is a<b in List<String> and <div>?", ("Why is a<b in List<String> and <div>?",)),
        ("<p>What is <code>&lt;div&gt;</code>?</p>", ("What is <div>?",)),
        ("Is ?a=1&copy=2 valid?", ("Is ?a=1&copy=2 valid?",)),
        ("Re: (No Subject)\r\n\r\n***\nN/A\nOne", ("One",)),
        ("<p> </p>", ()),
        ("What does the <br> tag do?", ("What does the <br> tag do?",)),
        ("<p>Why is `<b></b>` gone?</p>", ("Why is `<b></b>` gone?",)),
    ],
)
def test_lines(text, lines):
    assert lines_of(text) == lines


@pytest.mark.parametrize("piece", ["<p ", "<style>", "<!--", "-", "re: ", "&a"])
def test_a_hostile_cell_is_cleaned_in_one_pass(piece):
    assert lines_of(f"</p>{piece * 200_000}x")[0].endswith("x")


def cleaned(rows):
    lines = [lines_of(row) for row in rows]
    return [without_templates(each, template_lines(lines)) for each in lines]


def test_shared_lines_go_but_copies_and_common_questions_stay():
    signed = [f"Question {number}\nThanks, the front desk" for number in range(20)]
    common = [f"Lost card\nDetail {number}" for number in range(5)]
    result = cleaned([*signed, *common, "Lost card\nthanks, the front desk", *["Hi\nHelp"] * 50])
    assert result[0] == "Question 0"
    assert result[25:27] == ["Lost card", "Hi\nHelp"]


def test_one_spelling_stands_for_its_copies_in_any_order():
    texts = ["why?", "Why", "", "How", "?"]
    assert list(first_of_each(texts).items()) == [("how", "How"), ("why", "Why")]
    assert list(first_of_each(texts[::-1]).items()) == list(first_of_each(texts).items())
