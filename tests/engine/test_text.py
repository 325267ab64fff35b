"""Files are read as people and programs really save them."""

import pytest

from autofix_tui.domain.errors import InvalidInputError
from autofix_tui.domain.text import decoded

LINE = "Größe überschritten\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_each_usual_encoding_gives_the_same_text(encoding):
    assert decoded(LINE.replace("\n", "\r\n").encode(encoding)) == LINE


def test_colour_codes_and_a_rotated_logs_nuls_change_nothing():
    coloured = f"\x1b[31mERROR\x1b[0m {LINE}" * 3
    assert decoded(bytes(64) + coloured.encode()) == coloured


def test_a_log_that_a_crash_or_a_cut_has_damaged_is_still_read():
    line = "cannot open “orders.db”"
    assert decoded(line.encode() + bytes(300) + line.encode()) == f"{line}\n{line}"
    assert decoded(f"”{line}".encode()[2:]) == f"\ufffd{line}"


def test_a_binary_file_is_refused():
    with pytest.raises(InvalidInputError, match="not text"):
        decoded(b"\x7fELF\x02\x01" + bytes(range(256)))
