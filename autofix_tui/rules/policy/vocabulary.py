"""The words by which an unknown command is judged. data/words.toml explains each kind."""

from msgspec import Struct

Terms = frozenset[str]


class Vocabulary(Struct, frozen=True, forbid_unknown_fields=True):
    wipes: Terms = frozenset()
    removes: Terms = frozenset()
    resets: Terms = frozenset()
    mends: Terms = frozenset()
    passing: Terms = frozenset()
    lasting: Terms = frozenset()
    insists: Terms = frozenset()
    admits: Terms = frozenset()
    ordinary: Terms = frozenset()

    def parts_of(self, term: str) -> list[str]:
        """A noun in the singular, and a verb apart from the noun that is joined to it."""
        if noun := self._noun(term):
            return [noun]
        for cut in range(2, len(term) - 1):
            for verb, rest in (term[:cut], term[cut:]), (term[cut:], term[:cut]):
                harmful = verb in self.wipes or verb in self.removes or verb in self.resets
                if harmful and (noun := self._noun(rest)):
                    return [verb, noun]
        return [term]

    def _noun(self, term: str) -> str | None:
        forms = term, term.removesuffix("s"), term.removesuffix("es")
        return next((one for one in forms if one in self.passing or one in self.lasting), None)
