"""Finds the known signatures that agree with a new one, without looking at the others."""

from autofix_tui.domain.signatures import SAME_FAULT, Likeness
from autofix_tui.rules.signatures import compare
from autofix_tui.rules.signatures.agreement import SAME_ERROR
from autofix_tui.rules.signatures.parts import Parts

_CROWD = 12
"""More signatures of one error than this are looked up by their origin too."""
_MOST_COMPARED = 64
_NO_ORIGIN: frozenset[str] = frozenset()


class AgreementIndex:
    """Signatures by the hash of what agreeing ones share. `compare` has the last word."""

    def __init__(self) -> None:
        self._by_fault: dict[int, list[str]] = {}
        self._by_origin: dict[int, list[str]] = {}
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

    def _shelves(self, signature: str) -> tuple[list[str], list[str]]:
        parts = Parts.of(signature)
        fault = parts.fault
        return (
            self._by_fault.setdefault(hash(fault), []),
            self._by_origin.setdefault(hash((fault, parts.origin)), []),
        )

    def _candidates(self, signature: str) -> list[str]:
        parts = Parts.of(signature)
        candidates = self._by_fault.get(hash(parts.fault), [])
        if len(candidates) <= _CROWD:
            return candidates
        candidates = [signature] if signature in self._known else []
        for origin in parts.origin, _NO_ORIGIN:
            candidates += self._by_origin.get(hash((parts.fault, origin)), [])[-_MOST_COMPARED:]
        return list(dict.fromkeys(candidates))


def _of_several_origins(signatures: list[str]) -> bool:
    """An error that names no service, and is known of two, is not known to be either's."""
    if len(signatures) < 2:
        return False
    fullest = max(signatures, key=lambda signature: len(Parts.of(signature).origin))
    origin = Parts.of(fullest).origin
    return not all(Parts.of(signature).origin <= origin for signature in signatures)
