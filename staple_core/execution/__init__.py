"""Work through an input in fixed chunks: here, in several processes, or on a Dask cluster.

Chunks depend on the input and the job, never on who does them, so the output is always the same.
"""

from staple_core.execution.lists import ListChunks, selecting
from staple_core.execution.outcome import Outcome
from staple_core.execution.prompts import Prompts, translating
from staple_core.execution.workers import Workers

__all__ = ["ListChunks", "Outcome", "Prompts", "Workers", "selecting", "translating"]
