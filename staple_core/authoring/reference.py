"""The reference of hooks, base classes and built-in steps, as Markdown."""

import ast
import inspect
import itertools
from collections.abc import Iterable, Iterator, Sequence

import staple_core as api
from staple_core import hookspecs
from staple_core.authoring import describe
from staple_core.registry import Registry

CLASSES = ("Step", "Cut", "Candidates", "Context", "Metric", "Format", "Backend", "Translator")
FUNCTIONS = ("param", "learned", "loaded", "require")


def reference(registry: Registry) -> str:
    offers = [offer for offer in registry.everything() if offer.package == "staple"]
    parts = [
        "# Reference",
        "Generated from the code by `staple plugins --reference > docs/reference.md`. "
        "[plugins.md](plugins.md) is the tutorial.",
        "## Steps",
        "What a step needs and gives is stated for its default settings.",
    ]
    for offer in (offer for offer in offers if offer.kind == "step"):
        rows = [(f"`{name}`", *rest) for name, *rest in describe.parameter_rows(offer.value)]
        parts += [f"### `{offer.name}`", describe.description(offer)]
        parts += [" ".join(describe.facts(offer.value)), _table(describe.PARAMETER_HEADINGS, rows)]
    others = sorted(
        (offer.kind, f"`{offer.name}`", describe.summary(offer))
        for offer in offers
        if offer.kind != "step"
    )
    parts += ["## Back ends, chains, formats and metrics"]
    parts += [_table(("kind", "name", "what it is"), others)]
    parts += ["## Hooks", hookspecs.__doc__]
    parts += [_table(("hook", "what it returns"), _members(_syntax(hookspecs).body))]
    parts += ["## What plugins import from `staple_core`"]
    functions = (_syntax(getattr(api, name)).body[0] for name in FUNCTIONS)
    parts += [_table(("function", "meaning"), _members(functions))]
    for name in CLASSES:
        (definition,) = _syntax(getattr(api, name)).body
        assert isinstance(definition, ast.ClassDef)
        parts += [f"### `{name}`", ast.get_docstring(definition) or ""]
        parts += [_table(("member", "meaning"), _members(definition.body))]
    return "\n\n".join(filter(None, parts))


def _syntax(thing: object) -> ast.Module:
    # Only the source has the docstrings of attributes.
    return ast.parse(inspect.getsource(thing))  # type: ignore[arg-type]


def _members(body: Iterable[ast.stmt]) -> Iterator[tuple[str, str]]:
    """The signature and docstring of each public function and attribute."""
    for node, following in itertools.pairwise([*body, ast.Pass()]):
        if isinstance(node, ast.If):
            yield from _members(node.orelse)
        elif isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            yield f"`{_signature(node)}`", ast.get_docstring(node) or ""
        elif isinstance(node, ast.AnnAssign | ast.Assign):
            text = ast.get_docstring(ast.Module([following], [])) or ""
            name = ast.unparse(node).partition(" = ")[0]
            if not name.startswith("_") and (text or isinstance(node, ast.AnnAssign)):
                yield f"`{name}`", text


def _signature(function: ast.FunctionDef) -> str:
    returns = ast.unparse(function.returns or ast.Constant(None)).strip("'")
    if "property" in map(ast.unparse, function.decorator_list):
        return f"{function.name}: {returns}"
    arguments = ast.unparse(function.args).removeprefix("self").removeprefix("cls").lstrip(", ")
    return f"{function.name}({arguments}) -> {returns}"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [
        "| " + " | ".join(" ".join(cell.replace("|", "\\|").split()) for cell in row) + " |"
        for row in (headings, ["---"] * len(headings), *rows)
    ]
    return "\n".join(lines) if len(lines) > 2 else ""
