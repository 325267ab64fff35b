import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autofix_tui.domain.signatures import SAME_FAULT
from autofix_tui.rules.misreads import mend, respelt, tidy
from autofix_tui.rules.signatures import compare, signature_of


def agrees(read, typed):
    known = signature_of(typed).text
    return compare(known, signature_of(mend(read, known)).text).similarity >= SAME_FAULT


@pytest.mark.parametrize(
    ("read", "typed"),
    [
        ("ERR POOL EXHAUSTED_MAX_C0NN: pool fuIl", "ERR_POOL_EXHAUSTED_MAX_CONN: pool full"),
        ("pod is in CrashLoopBackOf f", "pod is in CrashLoopBackOff"),
        ("ERROR 1O40 (HYO00): Too many connections", "ERROR 1040 (HY000): Too many connections"),
        ("0RA-l2541: TNS:nolistener", "ORA-12541: TNS:no listener"),
        ("mount: Perrnission denied on sdal", "mount: Permission denied on sda1"),
        ("Setup faiied with Ox8OO7O005", "Setup failed with 0x80070005"),
    ],
)
def test_a_typical_misread_matches_the_typed_error(read, typed):
    assert agrees(read, typed)


@pytest.mark.parametrize(
    ("read", "known"),
    [
        ("502", "504"),
        ("0x80070005", "0x80070006"),
        ("ORA-00060", "ORA-00600"),
        ("sda", "sdb"),
        ("sdi", "sdl"),
        ("1.5", "15"),
        ("15", "1.5"),
        ("1 37", "137"),
        ("10.0.1.11", "10.0.11.1"),
        ("fall", "fail"),
        ("modem", "modern"),
        ("notable", "not able"),
        ("web01", "web-01"),
        ("orders-api", "orders_api"),
        ("SIGILL", "SIGKILL"),
    ],
)
def test_one_valid_token_never_becomes_another(read, known):
    assert mend(f"error on {read} here", f"error on {known} here") == f"error on {read} here"


numbers = st.from_regex(r"[0-9]{1,4}([.: -][0-9]{1,3})?", fullmatch=True)


@settings(derandomize=True, deadline=None)
@given(numbers, numbers)
def test_numbers_are_left_alone(read, known):
    assert mend(f"exit code {read}", f"exit code {known}") == f"exit code {read}"


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=60))
def test_text_is_not_mended_away_from_itself(text):
    assert mend(text, tidy(text)) == tidy(text)


def test_some_misreads_are_plain_without_the_typed_text():
    assert tidy("Oxc0O0007b 5O2 44l3 10,0.0.1:80") == "0xc000007b 502 4413 10.0.0.1:80"
    assert tidy("byte Oxff") == "byte 0xff"
    meant = "O365 I0310 l10n Oxford 1,234,567,890 ERR_A ERR_B"
    assert tidy(meant) == meant


def test_an_unsure_word_is_respelt_only_into_plain_english():
    assert [*map(respelt, ["duster", "perrnission"])] == ["cluster", "permission"]
    assert [*map(respelt, ["ERR0R", "INF0"])] == ["ERROR", "INFO"]
    meant = ["CPU0", "modem", "dock", "ENOMEM", "duster1", "vvol_a"]
    assert [*map(respelt, meant)] == meant
