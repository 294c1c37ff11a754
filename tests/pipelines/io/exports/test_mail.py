import gzip
import mailbox
from email.message import EmailMessage

import pytest

from askonce import DataError
from askonce.pipelines.io.rows import read_rows
from askonce.pipelines.io.tables.options import ReadOptions


def message(number, subject, body="It fails.", content=None, **headers):
    mail = EmailMessage()
    mail["Message-ID"], mail["Subject"] = f"<{number}@example.com>", subject
    mail["Date"] = f"Mon, 4 Mar 2024 09:{number % 60:02}:00 +0000"
    for name, value in headers.items():
        mail[name.replace("_", "-")] = value
    mail.set_content(body, **content or {})
    return mail


@pytest.fixture(params=["mbox", "gzip", "folder", "maildir"])
def read(request, tmp_path):
    def read_messages(*messages):
        path = tmp_path / "mail"
        if request.param == "folder":
            path.mkdir()
            for number, each in enumerate(messages):
                (path / f"{number:04}.eml").write_bytes(bytes(each))
        else:
            box = (mailbox.Maildir if request.param == "maildir" else mailbox.mbox)(path)
            for each in messages:
                box.add(each)
            box.close()
        if request.param == "gzip":
            path.write_bytes(gzip.compress(path.read_bytes().replace(b"\n", b"\r\n")))
        rows = read_rows(str(path), ReadOptions())
        return {id[1:].partition("@")[0]: at for id, at in zip(rows.ids, rows.texts, strict=True)}

    return read_messages


def test_each_kind_of_body_gives_its_words(read):
    html = "<style>p {}</style><p>R&amp;D is\n <b>clo</b>sed.</p><div>Why<br>now?</div>"
    both, attached = message(3, "Both", "Plain."), message(4, "Log", "See it.")
    both.add_alternative("<p>Marked up.</p>", subtype="html")
    attached.add_attachment("A long log. " * 100_000, filename="log.txt")
    quoting = "From Monday 9:00 on:\nError: E42\n\n> Is it 0x80?"
    assert read(
        message(1, "Contraseña olvidada", "¿Cómo?", {"charset": "latin-1", "cte": "base64"}),
        message(2, "HTML", html, {"subtype": "html"}),
        *(both, attached, message(5, "", quoting)),
    ) == {
        "1": "Contraseña olvidada\n¿Cómo?",
        "2": "HTML\nR&D is closed.\nWhy\nnow?",
        "3": "Both\nPlain.",
        "4": "Log\nSee it.",
        "5": quoting,
    }


def test_only_a_threads_first_message_is_a_question(read):
    texts = read(
        message(2, "Re: VPN", In_Reply_To="<1@example.com>"),
        *[message(1, "VPN")] * 2,
        message(3, "Re: VPN", References="<1@example.com> <lost@example.com>"),
        message(4, "RE: VPN"),
        message(6, "Re: Invoice", References="<gone@example.com>"),
        message(5, "Re: Invoice", References="<gone@example.com>"),
        message(7, "VPN"),
    )
    assert (len(texts), sorted(id for id in texts if texts[id])) == (7, ["1", "5", "7"])


def test_a_mailbox_of_many_blocks_loses_no_message(tmp_path):
    envelope = "From - Mon Mar  4 09:00:00 2024\nSubject: Why {}?\n\n{}\nFrom here\nNote: a\n\n"
    path = tmp_path / "a.mbox"
    path.write_text("".join(envelope.format(at, "word " * 150) for at in range(1500)))
    rows = read_rows(str(path), ReadOptions())
    assert [text.partition("\n")[0] for text in rows.texts] == [f"Why {at}?" for at in range(1500)]
    with pytest.raises(DataError, match="--max-megabytes"):
        read_rows(str(path), ReadOptions(max_megabytes=1))


@pytest.mark.parametrize(
    ("header", "replies"),
    [
        (["Subject", "Body", "From: (Name)", "From: (Address)"], {0, 3, 5}),
        (["Betreff", "Text", "Von: (Name)", "Von: (Adresse)"], {0, 3, 5}),
        (["Subject", "Body", "Requester", "Address"], set()),
    ],
)
def test_replies_in_outlooks_csv_match_nothing(write_rows, header, replies):
    subjects = ["RE: No sound", "No sound", "No sound", "[External] AW: RE:  No sound"]
    subjects += ["RE: A lost start", "RE: A lost start", "FW: No sound", "", "RE:"]
    lines = [[subject, "It fails.", "Desk", "desk@example.com"] for subject in subjects]
    rows = read_rows(write_rows([header, *lines]), ReadOptions())
    assert rows.no_questions == replies
    assert rows.texts[1] == "No sound\nIt fails."
