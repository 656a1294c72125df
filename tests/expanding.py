from staple_core import Candidates, Chain, Pipeline, Registry

REGISTRY = Registry()


def added(step, prompt, text):
    """The variants that a step adds to a list of one candidate, in order."""
    pipeline = Pipeline(Chain.of(step, registry=REGISTRY))
    (result,) = pipeline.select([Candidates.of(prompt, [text])])
    assert result.texts[0] == text
    return list(result.texts[1:])


def rows(table):
    """The cells of a table written with a row on each line and | between cells."""
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]
