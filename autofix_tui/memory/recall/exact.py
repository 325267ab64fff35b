"""Finds the known signatures that agree with a new one, without looking at the others."""

from collections.abc import Iterator

from autofix_tui.domain.signatures import SAME_FAULT, Likeness
from autofix_tui.rules.signatures import compare
from autofix_tui.rules.signatures.agreement import SAME_ERROR
from autofix_tui.rules.signatures.parts import Parts

_CROWD = 12
"""When more signatures than this share a statement, all claims and the origin are looked up."""
_MOST_COMPARED = 64
_NO_ORIGIN: frozenset[str] = frozenset()


class AgreementIndex:
    """Signatures by the hash of each thing that they say. `compare` has the last word."""

    def __init__(self) -> None:
        self._by_statement: dict[int, list[str]] = {}
        self._by_whole: dict[int, list[str]] = {}
        self._known: set[str] = set()

    def __contains__(self, signature: str) -> bool:
        return signature in self._known

    def __len__(self) -> int:
        return len(self._known)

    def add(self, signature: str) -> None:
        if signature not in self._known:
            self._known.add(signature)
            for shelf in self._shelves(signature):
                shelf.append(signature)

    def remove(self, signature: str) -> None:
        if signature in self._known:
            self._known.remove(signature)
            for shelf in self._shelves(signature):
                shelf.remove(signature)

    def agreeing(self, signature: str) -> list[Likeness]:
        compared = (compare(known, signature) for known in self._candidates(signature))
        found = [likeness for likeness in compared if likeness.similarity >= SAME_FAULT]
        found.sort(key=lambda likeness: -likeness.similarity)
        loose = [likeness.known for likeness in found if likeness.similarity <= SAME_ERROR]
        if _of_several_origins(loose):
            return found[: len(found) - len(loose)]
        return found

    def _shelves(self, signature: str) -> Iterator[list[str]]:
        parts = Parts.of(signature)
        origin = parts.origin
        for terms in {statement.terms for statement in parts.statements}:
            yield self._by_statement.setdefault(hash(terms), [])
        yield self._by_whole.setdefault(_whole(parts, origin), [])

    def _candidates(self, signature: str) -> list[str]:
        parts = Parts.of(signature)
        candidates = min(
            (self._by_statement.get(hash(claim.terms), []) for claim in parts.claims), key=len
        )
        if len(candidates) <= _CROWD:
            return candidates
        candidates = [signature] if signature in self._known else []
        for origin in parts.origin, _NO_ORIGIN:
            candidates += self._by_whole.get(_whole(parts, origin), [])[-_MOST_COMPARED:]
        return list(dict.fromkeys(candidates))


def _whole(parts: Parts, origin: frozenset[str]) -> int:
    return hash((frozenset([claim.terms for claim in parts.claims]), origin))


def _of_several_origins(signatures: list[str]) -> bool:
    """An error that names no service, and is known of two, is not known to be either's."""
    if len(signatures) < 2:
        return False
    fullest = max(signatures, key=lambda signature: len(Parts.of(signature).origin))
    origin = Parts.of(fullest).origin
    return not all(Parts.of(signature).origin <= origin for signature in signatures)
