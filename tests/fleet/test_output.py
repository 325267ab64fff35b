import asyncio
import base64
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autofix_tui.fleet.output import LEAD_IN, Output
from autofix_tui.fleet.shell import take_words

BODY = base64.encodebytes(random.Random(1).randbytes(1800)).decode()
SECRETS = {
    "key": (f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}-----END RSA PRIVATE KEY-----\n", BODY),
    "password": ("postgres://app:Zq8kXw3Vn5Tr7Lm2Hp9Jd4@db/app\n", "Zq8kXw3Vn5Tr7Lm2Hp9Jd4"),
}


def collect(data, limit=1024, chunk=4096):
    live = []
    output = Output(limit, live.append)
    for start in range(0, len(data), chunk):
        output.feed(data[start : start + chunk])
    return asyncio.run(output.finish()), "".join(live)


@pytest.mark.parametrize("kind", SECRETS)
@pytest.mark.parametrize("middle", [0, 2000, LEAD_IN + 5000])
def test_no_cut_exposes_part_of_a_secret(kind, middle):
    text, secret = SECRETS[kind]
    pieces = {secret[start : start + 6] for start in range(len(secret) - 5)}
    for before in *range(430, 480, 9), *range(980, 1030, 9):
        padding = "." * before + "\n"
        data = padding + text + "filler ok\n" * (middle // 10) + text + padding
        for shown in collect(data.encode(), chunk=512):
            assert not [piece for piece in pieces if piece in shown]


def test_one_huge_line_keeps_its_start():
    kept, _ = collect(b"start " + b"x " * 200_000)
    assert kept.startswith("start x x") and "bytes left out" in kept


@given(st.binary(max_size=3000), st.integers(1, 700))
def test_any_bytes_stay_within_the_limit(data, chunk):
    kept, live = collect(data * 3, chunk=chunk)
    assert len(kept.encode()) <= 1024
    assert len(live.encode()) <= 2048


@given(st.text("aé€😀 \n", max_size=250), st.integers(1, 9))
def test_short_output_is_whole_however_it_arrives(text, chunk):
    assert collect(text.encode(), chunk=chunk) == (text, text)


@given(
    st.lists(st.sampled_from([b"\x1e", b"\x1ema", b"x", b"\n"])).map(b"".join), st.integers(1, 9)
)
def test_the_supervisors_words_are_found_however_they_arrive(noise, chunk):
    data, passed, unread = noise + b"\x1emark exit 3\n", b"", b""
    for start in range(0, len(data), chunk):
        text, words, unread = take_words(unread + data[start : start + chunk], b"\x1emark ")
        passed += text
    assert (passed, words, unread) == (noise, ["exit", "3"], b"")
