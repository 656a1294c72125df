import inspect
from typing import Annotated

from typer import Argument

import staple_core as api
from staple_core.cli.display import print_table
from staple_core.cli.options import Plugins
from staple_core.errors import unknown


def plugins(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Describe this one.")] = None,
    files: Plugins = None,
) -> None:
    """List the steps, chains, metrics, formats and back ends, or describe one."""
    from staple_core.chain import spell
    from staple_core.parameters import parameters_of
    from staple_core.registry import KINDS, Offer

    def description(offer: Offer) -> str:
        if isinstance(offer.value, type):
            return inspect.getdoc(offer.value) or ""
        return str(offer.value.read_text("utf-8").lstrip("# "))

    registry = api.Registry(files or ())
    offers = [(kind, offer) for kind in KINDS for offer in registry.offers(kind)]
    if name is None:
        rows = [(k, o.name, o.package, description(o).partition("\n")[0]) for k, o in offers]
        print_table(["kind", "name", "package", "what it does"], rows)
        for package, reason in registry.failures.items():
            print(f"{package} failed to load: {reason}")
        return
    found = [(kind, offer) for kind, offer in offers if offer.name == name]
    if not found:
        raise unknown("plugin", name, (offer.name for _, offer in offers))
    for kind, offer in found:
        print(f"{name}: a {kind} from {offer.package}\n\n{description(offer)}\n")
        if kind == "step":
            parameters = parameters_of(offer.value).values()
            table = [(p.name, p.type_name, spell(p.default), p.help) for p in parameters]
            print_table(["parameter", "type", "default", "meaning"], table)
