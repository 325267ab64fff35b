"""Writes the pages of the manual that are made from the code. Run it with `make docs`."""

import ast
import inspect
import json
import re
import sys
from itertools import pairwise
from pathlib import Path
from typing import get_type_hints

import click
import msgspec
from aiohttp import web
from msgspec import inspect as types

from autofix_tui import __version__
from autofix_tui.cli import main
from autofix_tui.config.settings import Settings
from autofix_tui.domain.protocol import PREFIX
from autofix_tui.server.feed import Feed
from autofix_tui.server.process import ROUTES

DOCS = Path(__file__).parent.parent / "docs"
MARK = "<!-- Below here, `make docs` writes the page from the code. -->"
ALL_ROUTES = [
    (verb, re.sub(r":[^}]*", "", path), handler)
    for verb, path, handler in [*ROUTES, ("GET", "/events", Feed.serve)]
]


def pages():
    tables = {"configuration.md": settings(), "commands.md": commands(), "api.md": requests()}
    for name, lines in tables.items():
        introduction = (DOCS / name).read_text().partition(MARK)[0]
        yield name, f"{introduction}{MARK}\n\n" + "\n".join(lines).strip() + "\n"
    yield "openapi.json", json.dumps(openapi(), indent=1) + "\n"


def table(header, rows):
    for cells in header, ["---"] * len(header), *rows:
        yield "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"
    yield ""


def settings():
    for section in types.type_info(Settings).fields:
        kind, title = section.type, f"[{section.name}]"
        if isinstance(kind, types.VarTupleType):
            kind, title = kind.item_type, f"[{title}]"
        elif isinstance(kind, types.DictType):
            kind, title = kind.value_type, f"[{section.name}.NAME]"
        elif isinstance(kind, types.UnionType):
            kind = kind.types[0]
        yield f"## `{title}`\n"
        yield from [f"{inspect.getdoc(kind.cls)}\n"] if kind.cls.__doc__ else []
        told = field_docs(kind.cls)
        fields = sorted(kind.fields, key=lambda field: not field.required)
        rows = ([f"`{it.name}`", default(it), choices(it) + told.get(it.name, "")] for it in fields)
        yield from table(["Key", "Default", "Meaning"], rows)


def field_docs(cls):
    docs = {}
    for each in cls.__mro__[:-3]:
        for field, following in pairwise(ast.parse(inspect.getsource(each)).body[0].body):
            if isinstance(field, ast.AnnAssign) and isinstance(following, ast.Expr):
                docs[field.target.id] = following.value.value
    return docs


def default(field):
    if field.required:
        return "required"
    unset = field.default in (None, (), "", msgspec.NODEFAULT)
    return "" if unset else f"`{msgspec.json.encode(field.default).decode()}`"


def choices(field):
    values = getattr(field.type, "values", ())
    return " or ".join(f'`"{value}"`' for value in values) + ". " if values else ""


def commands():
    def rows(group, context):
        for name in group.list_commands(context):
            command = group.get_command(context, name)
            inner = click.Context(command, context, name)
            if isinstance(command, click.Group):
                yield from rows(command, inner)
                continue
            options = [it for it in command.params if isinstance(it, click.Option)]
            usage = " ".join([inner.command_path, *command.collect_usage_pieces(inner)[1:]])
            flags = ("/".join([max(it.opts, key=len), *it.secondary_opts]) for it in options)
            summary = inspect.cleandoc(command.help).split("\n\n")[0]
            yield [f"`{usage}`", summary, " ".join(f"`{it}`" for it in flags if it != "--json")]

    yield from table(
        ["Command", "Does", "Options"], rows(main, click.Context(main, None, "autofix"))
    )


def requests():
    rows = ([f"`{verb} {path}`", summary_of(handler)] for verb, path, handler in ALL_ROUTES)
    yield from table(["Request", "Does"], rows)


def summary_of(handler):
    return inspect.getdoc(handler).split("\n\n")[0]


class Error(msgspec.Struct):
    error: str


def openapi():
    hints = [get_type_hints(handler) for _, _, handler in ALL_ROUTES]
    named = {it[key] for it in hints for key in ("body", "return") if is_json(it.get(key))}
    named = sorted({*named, Error}, key=str)
    refs, components = msgspec.json.schema_components(
        named, ref_template="#/components/schemas/{name}"
    )
    content = {
        kind: {"application/json": {"schema": ref}} for kind, ref in zip(named, refs, strict=True)
    }
    paths = {}
    for (verb, path, handler), hint in zip(ALL_ROUTES, hints, strict=True):
        answer = {"content": content[hint["return"]]} if hint["return"] in content else {}
        operation = paths.setdefault(PREFIX + path, {})[verb.lower()] = {
            "summary": summary_of(handler),
            "parameters": [*parameters(path, hint.get("query"))],
            "responses": {
                "200": {"description": "Done."} | answer,
                "default": {"description": "Refused or failed.", "content": content[Error]},
            },
        }
        if "body" in hint:
            operation["requestBody"] = {"required": True, "content": content[hint["body"]]}
    return {
        "openapi": "3.1.0",
        "info": {"title": "autofix", "version": __version__},
        "paths": paths,
        "components": {"schemas": dict(sorted(components.items()))},
    }


def is_json(kind):
    is_response = isinstance(kind, type) and issubclass(kind, (bytes, web.StreamResponse))
    # msgspec describes no union of records that lack a tag.
    return kind not in (None, object) and not is_response and "|" not in str(kind)


def parameters(path, query):
    for name in re.findall(r"{(\w+)}", path):
        yield {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
    if query:
        for name, schema in msgspec.json.schema(query)["$defs"][query.__name__][
            "properties"
        ].items():
            yield {"name": name, "in": "query", "schema": schema}


if __name__ == "__main__":
    stale = {
        name: text
        for name, text in pages()
        if not (DOCS / name).exists() or (DOCS / name).read_text() != text
    }
    if "--check" in sys.argv and stale:
        sys.exit(f"Out of date: {', '.join(stale)}. Run `make docs`.")
    for name, text in stale.items():
        (DOCS / name).write_text(text)
