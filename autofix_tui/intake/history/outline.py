"""A Markdown page as its fields and its sections of passages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.token import Token

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ ]*\n(.*?)\n\1[ ]*\n", re.DOTALL)
_FIELD = re.compile(r"^([A-Za-z][\w ()/-]{0,30}?) ?(?::| =|;) *(.*(?:\n +- .*)*)", re.MULTILINE)
_MOST_FIELDS = 100
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


@dataclass(slots=True)
class Block:
    text: str
    language: str | None = None
    """None for prose."""
    quoted: bool = False


@dataclass(slots=True)
class Section:
    headings: tuple[str, ...]
    """Its own comes last."""
    blocks: list[Block] = field(default_factory=list)

    @property
    def prose(self) -> str:
        return " ".join(block.text for block in self.blocks if block.language is None)


@dataclass(slots=True)
class Outline:
    title: str
    fields: dict[str, str]
    sections: list[Section]

    @property
    def text(self) -> str:
        lines = [self.title, *(f"{name}: {value}" for name, value in self.fields.items())]
        for section in self.sections:
            lines += [*section.headings[-1:], *(block.text for block in section.blocks)]
        return "\n".join(lines)


def outline_of(text: str) -> Outline:
    front = _FRONT_MATTER.match(text)
    fields = _fields(front[2]) if front else {}
    title = fields.get("title", "")
    sections = [Section(())]
    trail: dict[int, str] = {}
    for level, block in _blocks(
        _PARSER.parse(_COMMENT.sub("", text[front.end() if front else 0 :]))
    ):
        if level == 1 and len(sections) == 1 and title in ("", block.text):
            title = block.text
        elif level:
            trail = {above: words for above, words in trail.items() if above < level}
            trail[level] = block.text
            sections.append(Section(tuple(trail.values())))
        else:
            if block.language is None:
                if len(sections) <= 2 and len(fields) < _MOST_FIELDS:
                    fields = _fields(block.text) | fields
                block.text = block.text.replace("\n", " ")
            sections[-1].blocks.append(block)
    return Outline(title, fields, sections)


def is_field(text: str) -> bool:
    found = _FIELD.match(text)
    return bool(found and len(found[1].split()) <= 2 and len(found[2].split()) <= 6)


def _fields(text: str) -> dict[str, str]:
    found = _FIELD.findall(text)[:_MOST_FIELDS]
    return {name.lower(): value[:1000].strip("\"' ") for name, value in found}


def _blocks(tokens: list[Token]) -> Iterator[tuple[int, Block]]:
    """Each block with its heading level, which is 0 if it is no heading."""
    quotes = 0
    columns: list[str] = []
    cells: list[str] = []
    for before, token in zip([Token("", "", 0), *tokens], tokens, strict=False):
        if token.type in ("fence", "code_block"):
            yield 0, Block(token.content, (token.info.lower().split() or [""])[0])
        elif token.tag == "blockquote":
            quotes += token.nesting
        elif token.type == "thead_close":
            columns, cells = cells, []
        elif token.type == "tr_close" and before.tag == "td":
            yield 0, Block("; ".join(filter(None, map(_spelt_out, cells, columns))))
            cells = []
        elif token.type == "inline":
            words = _words(token)
            if before.tag in ("td", "th"):
                cells.append(words)
            elif before.type == "heading_open":
                yield int(before.tag[1]), Block(words)
            elif before.level == 0 and re.fullmatch(r"\*\*[^*.`]{1,40}\*\*:?", token.content):
                yield 7, Block(words)
            elif not re.fullmatch(r"_[^_]+_|\*[^*]+\*|\[ \] .*", token.content, re.DOTALL):
                # What that leaves out is an aside in italics, or a task not yet done.
                yield 0, Block(words, quoted=quotes > 0)


def _spelt_out(cell: str, column: str) -> str:
    """`No` under `Worked?` says `not Worked`."""
    said = column.rstrip("?")
    return {"yes": said, "no": f"not {said}"}.get(cell.lower(), cell)


def _words(inline: Token) -> str:
    parts = []
    struck = 0
    for child in inline.children or []:
        if child.tag == "s":
            struck += child.nesting
        elif struck:
            continue
        elif child.type == "code_inline":
            parts.append(f"`` {child.content} ``" if "`" in child.content else f"`{child.content}`")
        elif child.type == "link_open" and "/incidents/" in str(child.attrs["href"]):
            parts.append(f"{str(child.attrs['href']).rpartition('/')[2]} ")
        else:
            parts.append("\n" if child.type.endswith("break") else child.content)
    return "".join(parts).strip()
