"""Tells a number that identifies, such as a code or a service's port, from one that changes."""

import re

from autofix_tui.domain.signatures import Masked
from autofix_tui.rules.patterns import pattern
from autofix_tui.rules.signatures.places import Place, an_id
from autofix_tui.rules.signatures.vocabulary import (
    CLIENT_KEYS,
    CODE_KEYS,
    FAILURES,
    FAULTS,
    GRAMMAR,
    ID_KEYS,
    SERVICE_PORTS,
    SHORT_ID_KEYS,
    STATUS_CODES,
    SUBJECT_KEYS,
    listed,
    tells_of_a_fault,
)

_FIRST_EPHEMERAL_PORT = 32768

_COUNTED = pattern(r" (?!errors|status|re(?:spons|pli)es|(?:i|wa|ha|a)s\b)[a-z]+s\b| of \d|/\d")
_ABOUT_STATUS = pattern(r" (?:[A-Z][a-z]|errors?|status|response|bad|gateway|from|on|[45]\.\d\.)")
_COUNTS_NOTHING = pattern(
    r"(?! ?[A-Za-z])| (?:after|and|as|at|but|by|during|for|from|in|instead|on|to|when|while)\b"
)
_TIME_COLUMN = pattern(r"1\d{9} -?\d+ ")
_BEFORE_NOUN = pattern(r" [a-z]")
_BEFORE_HOST = pattern(r" (?:\d+(?:\.\d+){3}|[A-Za-z]+-[A-Z]?\d\w*) ")
_AFTER_CODE_PHRASE = pattern(
    r"(?:(?:code|status|errno|error|exit|return) (?:is|was|of|value|number)|non-?zero"
    r"|(?:killed|terminated) by)[: ]+$",
    re.IGNORECASE,
)
_AFTER_LABEL = pattern(r"[,;)] \w+: $")
_MEASURING = pattern(
    r"many|max|min\b|limit|thresh|exceed|size|count|len(?:gth)?\b|depth|total|lag|usage|free|wait"
    r"|(?:[a-rt-z]s|ing|time|delay|duration|latency|elapsed|active|idle|used|attempt|retry)\W*$"
)
_NONE_OF = pattern(r"%? (?:\w+ )?(?:errors?|fail\w+|loss|lost|dropped)|/\d+ ?(?![\d/])")
_AFTER_ADDRESS = pattern(
    r"(?:\d\.\d+\.\d+|::|[\]*]|localhost|//[\w.-]+|[a-z]-?\d+|>|(?<!\S)):$", re.IGNORECASE
)
_AFTER_NAME = pattern(r"(?<![\w.])[a-z](?:[a-z.-]*|[\w-]*\.[a-z.-]+):$")
_AFTER_SOURCE_FILE = pattern(r"\.(?:java|go|py|[cm]?js|ts|rb|c|cc|cpp|h|rs|php|scala|kt)[:(]$")
_FROM_CLIENT = pattern(rf"\b(?:{'|'.join(CLIENT_KEYS)})\W+[\w.:-]+(?::| port )$|@[\d.]+:$")
_AFTER_PROTOCOL = pattern(r'HTTP/[\d.]+"? $|\b(?:GET|POST|PUT|DELETE|PATCH|HEAD) \S+ $')
_AFTER_STATUS = pattern(r"\b[45]\d\d(?:[ -]|, b?')$")
_AFTER_ACRONYM = pattern(r"(?<![\w/])(?:[A-Z]{4,}|SIP/2\.0) $|\) ?-> $")
_AFTER_REMARK = pattern(r"\b(\w+) ?\([^()]*\): $")
_AFTER_BINDING = pattern(r"(?i:bind|listen)\w* (?:on|to) $")
_BEFORE_VERB = pattern(r" (?:is|was|has|failed|went)\b")
_CATALOGUE_KEYS = listed("alarm attribute notification")
_SERVERS_PORTS = listed("""
    1433 1521 1883 2049 2181 2379 3306 3389 5432 5672 6379 6432 6443 8080 8443 9042 9092 9200 11211
    27017
""")
"""Seldom anything else, wherever they stand."""
_PORT_KEYS = listed("port dport dpt")
_DURATION_KEYS = listed("after in took for is was than over every last timeout lag by")
_FLAG_KEYS = listed("up healthy ready enabled success alive available ok")
_NUMBERED_VOLUME = pattern(r"/(?:data|mnt|disk|srv|vol|grid)s?/$")
_PID_KEYS = listed("pid process ppid backend spid")
_NUMBERING_KEYS = _PID_KEYS | ID_KEYS | SUBJECT_KEYS | listed("line sector offset inode")
_OUTCOME_KEYS = FAILURES | listed("with got gave gives said says replied finished ended close")
_AMOUNT_KEYS = listed("has have only than size count length depth total")
_USUAL_STATUSES = listed("401 403 404 429 502 503 504")


def read_number(number: str, place: Place) -> Masked | None:
    """What to hide a number as, or None if it identifies the fault."""
    if _is_port(number, place):
        passing = int(number) >= _FIRST_EPHEMERAL_PORT or _is_clients(number, place)
        return Masked("port", number) if passing and number not in SERVICE_PORTS else None
    if _is_code(number, place):
        return None
    if number.isdigit() and not _COUNTED.match(place.after):
        if place.owner in _PID_KEYS:
            return Masked("pid", number, slot=True)
        if place.key in ID_KEYS or place.owner in SUBJECT_KEYS or _numbers_a_thing(place):
            return an_id(number, place)
    return Masked("quantity", number)


def _numbers_a_thing(place: Place) -> bool:
    """As in `db 3 is full`. A command that holds this number is about that one thing."""
    is_noun = place.key.isalpha() and place.key not in GRAMMAR and place.before[-2:-1].isalpha()
    return is_noun and bool(_BEFORE_VERB.match(place.after)) and not _measures(place.before)


def says_none(number: str, after: str) -> bool:
    """`0 errors` is the opposite of `3 errors`."""
    if number not in ("0", "0%"):
        return False
    return bool(_NONE_OF.match(after)) or tells_of_a_fault("".join(after.split(" ")[1:2]))


def is_plural_status(value: str, place: Place) -> bool:
    """`502s` are responses, unless they are seconds."""
    if not value.endswith("s") or value[:-1] not in STATUS_CODES:
        return False
    return not place.before or (place.before.endswith(" ") and place.key not in _DURATION_KEYS)


def _is_port(number: str, place: Place) -> bool:
    if not number.isdigit() or len(number) > 5:
        return False
    if place.key in _PORT_KEYS or place.after.startswith(("/tcp", "/udp")):
        return True
    if place.key in SHORT_ID_KEYS or place.key == "pid":
        return False
    if number in _SERVERS_PORTS and not _is_amount_or_id(place):
        return True
    if place.key in ("on", "to") and _AFTER_BINDING.search(place.before):
        return not _COUNTED.match(place.after)
    if len(number) == 4 and (place.key == "on" or place.before.endswith("', ")):
        return not _COUNTED.match(place.after)
    if not place.before.endswith(":") or _AFTER_SOURCE_FILE.search(place.before):
        return False
    usual = len(number) == 4 or number in SERVICE_PORTS
    return bool(_AFTER_ADDRESS.search(place.before) or (usual and _AFTER_NAME.search(place.before)))


def _is_amount_or_id(place: Place) -> bool:
    return place.key in _NUMBERING_KEYS or _measures(place.key) or bool(_COUNTED.match(place.after))


def _is_clients(port: str, place: Place) -> bool:
    surely = len(port) == 5 or place.key == "port" or "client" in place.before
    return surely and bool(_FROM_CLIENT.search(place.before))


def _is_code(number: str, place: Place) -> bool:
    before, after, key, _ = place
    if "." in number:
        if number.partition(".")[0] in STATUS_CODES and place.names_a_code:
            return True
        return key in ("dsn", "status", "tls", "error") or bool(_AFTER_STATUS.search(before))
    counts = bool(_COUNTED.match(after))
    if _TIME_COLUMN.match(number + after):
        return False
    if place.names_a_code:
        surely = key in CODE_KEYS and not key.startswith("return")
        return len(number) <= 10 and (surely or not counts)
    if len(number) > 5 or counts:
        return False
    if (number in ("0", "1") and key in _FLAG_KEYS) or _NUMBERED_VOLUME.search(before):
        return len(number) <= 2
    if number == "0" and before.endswith("=") and key not in _NUMBERING_KEYS:
        # Off, or none, is not a smaller amount of the same.
        return key in FAULTS or not _measures(key)
    if key in _CATALOGUE_KEYS and before.endswith(" "):
        return True
    return _is_status(number, place) or _stands_as_code(number, place)


def _is_status(number: str, place: Place) -> bool:
    before, after, key, _ = place
    if len(number) == 3 and _AFTER_PROTOCOL.search(before):
        return True
    if number not in STATUS_CODES or key in _NUMBERING_KEYS:
        return False
    if _ABOUT_STATUS.match(after):
        return True
    if key in _AMOUNT_KEYS or _AFTER_SOURCE_FILE.search(before):
        return False
    assigned = before.rstrip().endswith(("=", ":", "[", "#", "/", ",", "|"))
    return not assigned or key in FAILURES or (number in _USUAL_STATUSES and not _measures(before))


def _stands_as_code(number: str, place: Place) -> bool:
    """No word calls it a code, but it counts nothing and stands where programs put theirs."""
    before, after, key, _ = place
    if before[-2:] in ("(", " (") and after.startswith((":", ")", ", '", ', "')):
        explained = after[0] != ")" or not key or key in FAULTS or ": (" in before
        return len(number) <= 4 and (explained or _follows_a_fault(before))
    if before.endswith((" -", "(-")):
        return len(number) <= 3 and (not before.endswith("= -") or before.endswith(") = -"))
    if before in ("", "["):
        numbers_the_line = _BEFORE_HOST.match(after)
        return not numbers_the_line and (len(number) > 3 or not _BEFORE_NOUN.match(after))
    if before.endswith("=") or not _COUNTS_NOTHING.match(after):
        return False
    if key in _OUTCOME_KEYS or _AFTER_CODE_PHRASE.search(before):
        return True
    if key not in _NUMBERING_KEYS and _AFTER_ACRONYM.search(before):
        return not _measures(before)
    if (remarked := _AFTER_REMARK.search(before)) and remarked[1].lower() in CODE_KEYS:
        return True
    set_apart = before.endswith((": ", ", ", " [")) and after in ("", ".", "]")
    labelled = key in _NUMBERING_KEYS or _AFTER_LABEL.search(before)
    return set_apart and not labelled and len(number) <= 4 and _follows_a_fault(before)


def _follows_a_fault(before: str) -> bool:
    return tells_of_a_fault(before) and not _measures(before)


def _measures(before: str) -> bool:
    return bool(_MEASURING.search(before.lower()))
