from pathlib import Path
from typing import Annotated

import staple_core as api
from staple_core.cli.declare import Argument, Option
from staple_core.cli.display import print_json, print_table
from staple_core.cli.options import Json, Plugins


def plugins(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Describe this one.")] = None,
    new: Annotated[
        Path | None, Option("--new", metavar="NAME", help="Write a plugin package to start from.")
    ] = None,
    reference: Annotated[
        bool, Option("--reference", help="Print the reference of steps and hooks, in Markdown.")
    ] = False,
    files: Plugins = None,
    as_json: Json = False,
) -> None:
    """List the steps, chains, metrics, formats and back ends, or describe one."""
    if sum(map(bool, (name, new, reference))) > 1:
        raise api.StapleError("give only one of NAME, --new and --reference")
    registry = api.Registry(files or ())
    if new:
        from staple_core.authoring.scaffold import write_package

        write_package(new, registry)
        print(f"Wrote {new}. In that folder, run: pip install -e '.[test]' && pytest")
    elif reference:
        from staple_core.authoring.reference import reference as markdown

        print(markdown(registry))
    elif name is None:
        _list(registry, as_json)
    else:
        _describe(name, registry, as_json)


def _list(registry: "api.Registry", as_json: bool) -> None:
    from staple_core.authoring.describe import summary
    from staple_core.registry import KINDS

    offers = sorted(registry.everything(), key=lambda offer: KINDS.index(offer.kind))
    header = ["kind", "name", "package", "summary"]
    rows = [(offer.kind, offer.name, offer.package, summary(offer)) for offer in offers]
    if as_json:
        listed = [dict(zip(header, row, strict=True)) for row in rows]
        print_json({"plugins": listed, "failures": registry.failures})
        return
    print_table(header, rows)
    for package, reason in registry.failures.items():
        print(f"{package} failed to load: {reason}")
    for kind, name in dict.fromkeys((offer.kind, offer.name) for offer in offers):
        try:
            registry.find(kind, name)
        except api.StapleError as clash:
            print(clash)


def _describe(name: str, registry: "api.Registry", as_json: bool) -> None:
    from staple_core.authoring import describe
    from staple_core.registry import KINDS

    found = [offer for kind in KINDS for offer in registry.offers(kind, name)]
    found = found or [offer for offer in registry.everything() if offer.name == name]
    if not found:
        raise registry.unknown("plugin", name, (offer.name for offer in registry.everything()))
    header = [heading.replace("`", "") for heading in describe.PARAMETER_HEADINGS]
    described = []
    for offer in found:
        text = describe.description(offer)
        rows = describe.parameter_rows(offer.value) if offer.kind == "step" else []
        if as_json:
            parameters = [dict(zip(header, row, strict=True)) for row in rows]
            fields = {"kind": offer.kind, "name": name, "package": offer.package}
            described.append(fields | {"description": text, "parameters": parameters})
            continue
        if offer.kind == "step":
            text = f"{text}\n\n{' '.join(describe.facts(offer.value))}".strip()
        elif offer.kind == "chain":
            text = offer.value.read_text("utf-8").strip()
        print(f"{name}: a {offer.kind} from {offer.package}\n\n{text}\n")
        if rows:
            print_table(header, rows)
    if as_json:
        print_json({"plugins": described})
