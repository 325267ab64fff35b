from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autofix_tui.domain.errors import InvalidInputError, TooLargeError
from autofix_tui.intake.mail import read_mail

ERROR = "The café ledger says ORA-12541: TNS:no listener"
HEAD = "From: user-42@example.com\nSubject: Help\n"


def text_of(mail):
    data = mail.encode() if isinstance(mail, str) else mail.as_bytes()
    return read_mail(data).alert.text.removeprefix("Help").strip()


def written(text="", **options):
    mail = EmailMessage()
    mail["Subject"] = "Help"
    mail.set_content(text, **options)
    return mail


def attaching(content, **options):
    mail = written()
    mail.add_attachment(content, **options)
    return mail


WAYS = {
    "no charset": f"{HEAD}\n{ERROR}",
    "notepad": f"\ufeff{HEAD}\n{ERROR}\n--  \nAccounts".replace("\n", "\r\n"),
    "old line ends": f"{HEAD}\n{ERROR}\n-- \nAccounts".replace("\n", "\r"),
    "latin-1": written(ERROR, charset="iso-8859-1", cte="quoted-printable"),
    "flowed": f"{HEAD}Content-Type: text/plain; format=flowed\n\n" + ERROR.replace(": ", ": \n"),
    "outlook": written(
        "<style>p {}</style><!--[if mso]>x<![endif]--><p class=a><![if !b]>The caf&eacute; ledger\n"
        "says<td>ORA-12541:&nbsp;<b>TNS</b>:no listener<o:p></o:p></p>",
        subtype="html",
    ),
    "forwarded": attaching(written(ERROR)),
    "attached log": attaching(
        ERROR.encode("utf-16"), maintype="application", subtype="octet-stream", filename="a.LOG"
    ),
    "odd id": f"{HEAD}Message-ID: <[a]@>\n\n{ERROR}",
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_sending_reads_alike(way):
    assert text_of(WAYS[way]) == ERROR


@pytest.mark.parametrize("piece", ['"', ";", "<a ", "<![", "<!--"])
def test_a_long_run_of_signs_hides_nothing_and_hangs_nothing(piece):
    run = piece * 200_000
    mail = f"{HEAD}Content-Type: text/html; a=b;{run}\n\n{ERROR}{run}".replace(
        "From: ", f"From: {run}"
    )
    assert text_of(mail).startswith(ERROR)


def test_too_many_parts_are_refused():
    parts = "--b\nContent-Type: text/plain\n\na\n" * 1000
    with pytest.raises(TooLargeError, match="200 parts"):
        text_of(f"{HEAD}Content-Type: multipart/mixed; boundary=b\n\n{parts}")


@given(st.sampled_from(list(WAYS.values())), st.integers(0, 400), st.binary(max_size=5))
def test_a_damaged_mail_is_read_or_refused(mail, at, noise):
    data = mail.encode() if isinstance(mail, str) else mail.as_bytes()
    try:
        alert = read_mail(data[:at] + noise + data[at + 3 :]).alert
    except InvalidInputError as error:
        assert "mail" in str(error)
    else:
        assert alert.text.encode().startswith(alert.title.encode())
