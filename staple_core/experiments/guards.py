"""Gold that tuning would learn the wrong thing from."""

from collections.abc import Callable, Iterable, Iterator

from staple_core.candidates import Candidates
from staple_core.context import Context
from staple_core.formats import finetuned_on
from staple_core.references import Gold


def guarded(
    lists: Iterable[Candidates], gold: Gold, context: Context, object_to: Callable[[str], None]
) -> Iterator[Candidates]:
    """Pass the lists on, and tell `object_to` of each reason not to tune on them, once."""
    sizes = [len(references) for references in gold]
    if sum(sizes) < 1.5 * len(sizes) or sizes.count(1) > 0.9 * len(sizes):
        object_to(
            f"{gold.name} has about one reference per prompt, so every other right translation "
            "counts as wrong, and any chain would be tuned down to one answer; use gold with "
            "all accepted translations"
        )
    models = filter(None, [*context.models, context.reverse_model])
    records = {model: hashes for model in models if (hashes := finetuned_on.read(model))}
    for candidates in lists:
        references = gold.get(candidates.prompt) if records else None
        if references is not None:
            digest = finetuned_on.hash_of(references.prompt)
            for model in [model for model, hashes in records.items() if digest in hashes]:
                hashes = records.pop(model)
                count = sum(finetuned_on.hash_of(prompt) in hashes for prompt in gold.prompts)
                object_to(
                    f"{model} was fine-tuned on {count} of the {len(gold)} prompts of {gold.name}, "
                    f"such as {references.prompt}; it is surer of them than of new ones, so values "
                    "tuned on them would not carry over; use prompts that it has not seen"
                )
        yield candidates
