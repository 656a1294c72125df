"""The Transformer, written once over `Kernels` for search, rescoring and training."""

import attrs

from staple_core.nmt.checkpoint import Architecture
from staple_core.nmt.kernels import Kernels, Rows, View
from staple_core.nmt.ragged import Ints, Ragged


@attrs.frozen(eq=False)
class Transformer:
    """All tokens of a batch are rows of one matrix, unpadded; views say who attends to whom."""

    architecture: Architecture
    kernels: Kernels

    def encode(self, sources: Ragged) -> list[Rows]:
        """For each decoder layer, the sources' keys and values: [tokens, 2 * width]."""
        kernels, heads = self.kernels, self.architecture.encoder_heads
        view = kernels.spans(sources.offsets, sources.owners)
        x = kernels.embed("encoder", sources.tokens, sources.positions)  # [tokens, width]
        for number in range(self.architecture.encoder_layers):
            layer = f"encoder.layers.{number}"
            block = f"{layer}.self_attn"
            qkv = kernels.linear(f"{block}.qkv_proj", self._enter(block, x))  # [tokens, 3 * width]
            x = self._attend(block, x, qkv, qkv, view, heads)
            x = self._feed_forward(layer, x)
        x = self._finish("encoder", x)
        return [
            kernels.linear(f"decoder.layers.{number}.encoder_attn.kv_proj", x)
            for number in range(self.architecture.decoder_layers)
        ]

    def decode(
        self,
        tokens: Ints,
        depths: Ints,
        tree_view: View,
        memory: list[Rows],
        memory_view: View,
        cache: list[Rows] | None = None,
        first_node: int = 0,
    ) -> Rows:
        """The state after each prefix of a tree, given its last token: [nodes, width].

        With a `cache` of earlier nodes' keys and values, these nodes are written to it from row
        `first_node` on, and `tree_view` refers to it. Without, they must be the whole tree.
        """
        kernels, heads = self.kernels, self.architecture.decoder_heads
        x = kernels.embed("decoder", tokens, depths)
        for number in range(self.architecture.decoder_layers):
            layer = f"decoder.layers.{number}"
            block = f"{layer}.self_attn"
            seen = qkv = kernels.linear(f"{block}.qkv_proj", self._enter(block, x))
            if cache is not None:
                seen = cache[number]
                seen[first_node : first_node + len(tokens)] = qkv[:, self.architecture.width :]
            x = self._attend(block, x, qkv, seen, tree_view, heads)
            block = f"{layer}.encoder_attn"
            queries = kernels.linear(f"{block}.q_proj", self._enter(block, x))
            x = self._attend(block, x, queries, memory[number], memory_view, heads)
            x = self._feed_forward(layer, x)
        return self._finish("decoder", x)

    def _attend(
        self, block: str, x: Rows, queries: Rows, seen: Rows, view: View, heads: int
    ) -> Rows:
        attended = self.kernels.attend(queries, seen, view, heads)
        return self._leave(block, x, self.kernels.linear(f"{block}.out_proj", attended))

    def _feed_forward(self, layer: str, x: Rows) -> Rows:
        block = f"{layer}.final"
        inner = self.kernels.linear(f"{layer}.fc1", self._enter(block, x), activate=True)
        return self._leave(block, x, self.kernels.linear(f"{layer}.fc2", inner))

    def _enter(self, block: str, x: Rows) -> Rows:
        return self.kernels.norm(f"{block}_layer_norm", x) if self.architecture.norm_first else x

    def _leave(self, block: str, x: Rows, branch: Rows) -> Rows:
        x = self.kernels.add(x, branch)
        return x if self.architecture.norm_first else self.kernels.norm(f"{block}_layer_norm", x)

    def _finish(self, stack: str, x: Rows) -> Rows:
        return self.kernels.norm(f"{stack}.layer_norm", x) if self.architecture.norm_first else x
