import logging
from typing import Annotated

import staple_core as api
from staple_core import training
from staple_core.cli.declare import Option
from staple_core.cli.display import print_json
from staple_core.cli.options import Encoding, Json
from staple_core.cli.training import Copies, Golds

log = logging.getLogger("staple")


def prepare(
    gold: Golds,
    output: Annotated[
        str,
        Option("-o", "--output", metavar="NAME", help="A .tsv file, or how parallel files start."),
    ] = "-",
    recipe: Annotated[
        str, Option(metavar="NAME", help="1-best, all or upweighted; for Marian also weighted.")
    ] = "all",
    copies: Copies = None,
    to: Annotated[
        str | None,
        Option(metavar="LAYOUT", help="tsv, fairseq (parallel files) or marian (with weights)."),
    ] = None,
    source_lang: Annotated[str, Option(metavar="CODE", help="Ends the source file's name.")] = "en",
    lang: Annotated[str, Option(metavar="CODE", help="Ends the target file's name.")] = "tgt",
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Turn gold into bitext for any toolkit."""
    if as_json and output == "-":
        raise api.StapleError("--json takes standard output, so the pairs need -o")
    prepared = training.prepare(
        gold,
        output,
        recipe=recipe,
        copies=copies,
        to=to,
        source_lang=source_lang,
        lang=lang,
        context=api.Context(encoding=encoding),
    )
    if as_json:
        print_json(prepared._asdict())
    elif output != "-":
        log.info(f"Wrote {prepared.pairs:,} pairs to {', '.join(prepared.files)}")
