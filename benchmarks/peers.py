"""transformers' and fairseq's own n-best generation, as a command that writes our JSON Lines.

    python benchmarks/peers.py transformers PROMPTS MARIAN_FOLDER OUTPUT --nbest 1000 --threads 2

Both run the Marian folder's weights in float32, ranked by summed log-probability.
"""

import argparse
import json
import math
from collections.abc import Callable
from pathlib import Path

Hypothesis = tuple[str, float, int]
"""A text, its log-probability, and its tokens with the end of sentence."""
Generate = Callable[[list[str], int], list[list[Hypothesis]]]

MAX_TOKENS = 64
ROWS_PER_BATCH = 256


def open_transformers(folder: Path, device: str = "cpu") -> Generate:
    import torch
    from transformers import MarianMTModel, MarianTokenizer

    tokenizer = MarianTokenizer.from_pretrained(folder)
    model = MarianMTModel.from_pretrained(folder, dtype=torch.float32).to(device).eval()
    pieces = {token: piece.replace("▁", " ") for token, piece in tokenizer.decoder.items()}

    def generate(sentences: list[str], nbest: int) -> list[list[Hypothesis]]:
        found = model.generate(
            **tokenizer(sentences, padding=True, return_tensors="pt").to(device),
            num_beams=nbest,
            num_return_sequences=nbest,
            length_penalty=0.0,
            max_length=MAX_TOKENS,
            bad_words_ids=None,
            suppress_tokens=[tokenizer.unk_token_id, tokenizer.pad_token_id],
            return_dict_in_generate=True,
            output_scores=True,
        )
        rows, end = [], tokenizer.eos_token_id
        scores = found.sequences_scores.tolist()
        for tokens, score in zip(found.sequences[:, 1:].tolist(), scores, strict=True):
            words = tokens[: tokens.index(end)] if end in tokens else tokens
            rows.append(("".join(map(pieces.get, words)).strip(), score, len(words) + 1))
        return [rows[start : start + nbest] for start in range(0, len(rows), nbest)]

    return generate


def open_fairseq(folder: Path, device: str = "cpu") -> Generate:
    import torch
    from sentencepiece import SentencePieceProcessor

    from staple_core.nmt.fairseq_compat import import_fairseq

    fairseq = import_fairseq()
    from fairseq.sequence_generator import SequenceGenerator

    model, words = _as_fairseq_model(fairseq, folder)
    model.to(device).eval().prepare_for_inference_(fairseq.dataclass.configs.FairseqConfig())
    splitter = SentencePieceProcessor(str(folder / "source.spm"))
    pieces = [piece.replace("▁", " ") for piece in words.symbols]

    def generate(sentences: list[str], nbest: int) -> list[list[Hypothesis]]:
        sources = [
            torch.tensor([*map(words.index, splitter.encode_as_pieces(text)), words.eos()])
            for text in sentences
        ]
        net_input = {
            "src_tokens": fairseq.data.data_utils.collate_tokens(sources, words.pad()).to(device),
            "src_lengths": torch.tensor([len(source) for source in sources], device=device),
        }
        search = SequenceGenerator(
            [model], words, nbest, max_len_b=MAX_TOKENS, len_penalty=0, unk_penalty=math.inf
        )

        def row(found: dict) -> Hypothesis:
            tokens = found["tokens"].tolist()
            text = "".join(pieces[token] for token in tokens[:-1]).strip()
            return text, float(found["score"]), len(tokens)

        return [list(map(row, each)) for each in search.generate([model], {"net_input": net_input})]

    return generate


def _as_fairseq_model(fairseq, folder: Path):
    """fairseq's Transformer with a Marian folder's weights, and its dictionary."""
    import torch

    from staple_core.nmt.checkpoint import sinusoids
    from staple_core.nmt.loaders.folder import read_json, read_weights

    config, ids = read_json(folder / "config.json"), read_json(folder / "vocab.json")
    stored = {n.removeprefix("model."): torch.tensor(w) for n, w in read_weights(folder).items()}
    words = fairseq.data.Dictionary()
    for piece in ids:
        words.add_symbol(piece)
    order = [ids.get(piece, ids["<pad>"]) for piece in words.symbols]
    width, positions = config["d_model"], config["max_position_embeddings"]
    settings = argparse.Namespace(
        arch="transformer",
        activation_fn=config["activation_function"],
        no_scale_embedding=not config["scale_embedding"],
        max_source_positions=positions,
        max_target_positions=positions,
    )
    weights = {name: tensor for name, tensor in stored.items() if ".layers." in name}
    for stack in ("encoder", "decoder"):
        vars(settings).update(
            {
                f"{stack}_embed_dim": width,
                f"{stack}_layers": config[f"{stack}_layers"],
                f"{stack}_ffn_embed_dim": config[f"{stack}_ffn_dim"],
                f"{stack}_attention_heads": config[f"{stack}_attention_heads"],
                f"{stack}_learned_pos": True,  # Marian's table is not fairseq's.
            }
        )
        name = f"{stack}.embed_positions.weight"
        table = stored.get(name, torch.tensor(sinusoids(range(positions), width, width // 2)))
        weights[name] = torch.cat([torch.zeros(words.pad() + 1, width), table])
        weights[f"{stack}.embed_tokens.weight"] = stored["shared.weight"][order]
    # fairseq starts a translation with the end of sentence, and Marian with padding.
    weights["decoder.embed_tokens.weight"][words.eos()] = stored["shared.weight"][ids["<pad>"]]
    weights["decoder.output_projection.weight"] = stored["shared.weight"][order]
    weights["decoder.output_projection.bias"] = stored["final_logits_bias"][0, order].float()
    weights["decoder.output_projection.bias"][words.bos()] = -1e4

    task = argparse.Namespace(source_dictionary=words, target_dictionary=words)
    model = fairseq.models.transformer.TransformerModel.build_model(settings, task)
    model.decoder.output_projection = torch.nn.Linear(width, len(words))
    for name, tensor in weights.items():
        model.get_parameter(name).data.copy_(tensor)
    return model, words


PEERS = {"transformers": open_transformers, "fairseq": open_fairseq}


def translate(generate: Generate, sentences: list[str], nbest: int) -> list[list[Hypothesis]]:
    """Each sentence's hypotheses, found in batches of similar lengths."""
    order = sorted(range(len(sentences)), key=lambda at: len(sentences[at]))
    size, found = max(1, ROWS_PER_BATCH // nbest), {}
    for start in range(0, len(order), size):
        batch = order[start : start + size]
        found.update(zip(batch, generate([sentences[at] for at in batch], nbest), strict=True))
    return [found[at] for at in range(len(sentences))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("peer", choices=PEERS)
    for name in ("prompts", "model", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--nbest", type=int, required=True, help="2 or more")
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    import torch

    torch.set_num_threads(options.threads)
    generate = PEERS[options.peer](options.model, options.device)
    prompts = [line.split("|", 1) for line in options.prompts.read_text("utf-8").splitlines()]
    lists = translate(generate, [text for _, text in prompts], options.nbest)
    with options.output.open("w", encoding="utf-8") as file:
        for (name, text), rows in zip(prompts, lists, strict=True):
            columns = dict(zip(("text", "logprob", "length"), zip(*rows, strict=True), strict=True))
            print(
                json.dumps({"id": name, "source": text, **columns}, ensure_ascii=False), file=file
            )


if __name__ == "__main__":
    main()
