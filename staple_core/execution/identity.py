"""A name for a job that changes with anything that its results may depend on."""

import hashlib
from typing import TYPE_CHECKING

import attrs

from staple_core.column_cache import identity_of
from staple_core.nmt.loaders.folder import companions
from staple_core.parameters import param
from staple_core.step import Step

if TYPE_CHECKING:
    from staple_core.execution.job import Job


@attrs.frozen
class _Values(Step):
    """Lets `identity_of`, which also looks at the files that values name, cover any values."""

    name = "values"
    values: tuple[object, ...] = param((), help="")


def identity_of_job(job: "Job", more: list[object]) -> str:
    context = job.context
    steps = [link.step for link in job.chain.links] if job.chain else []
    models = filter(None, [*context.models, context.reverse_model])
    values = (
        *more,
        job.nbest,
        context.source_lang,
        context.encoding,
        context.registry.files,
        [companions(model) for model in models],
        [list(step.settings.values()) for step in steps],
    )
    parts = [identity_of(step, context) for step in [_Values(values), *steps]]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()
