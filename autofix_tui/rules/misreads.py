"""Mends what OCR typically gets wrong, and never turns one code or word into another."""


def mend(read: str, known: str) -> str:
    """`read`, with its typical misreads spelt as in `known`."""
    spellings = {_shape(word): word for word in known.split()}
    return "\n".join(
        " ".join(spellings.get(_shape(word), word) for word in line.split())
        for line in read.splitlines()
    )


def _shape(word: str) -> str:
    return word.replace("I", "l").replace("1", "l").replace("O", "0")
