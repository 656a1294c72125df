"""CTranslate2's n-best lists at its fastest, as a command that writes our JSON Lines."""

import argparse
import json
import sys
from pathlib import Path


def convert(model: Path, folder: Path) -> Path:
    """CTranslate2's int8 form of a Marian folder. This is never part of a timing."""
    from ctranslate2.converters import TransformersConverter

    converter = TransformersConverter(str(model), copy_files=["source.spm", "target.spm"])
    converter.convert(str(folder), quantization="int8")
    return folder


def open_model(folder: Path, threads: int):
    """The translator, and the source's and the target's SentencePiece models."""
    import ctranslate2
    from sentencepiece import SentencePieceProcessor

    # One batch per thread is faster than one batch on several threads.
    translator = ctranslate2.Translator(
        str(folder), compute_type="int8", inter_threads=threads, intra_threads=1
    )
    sides = (SentencePieceProcessor(str(folder / f"{side}.spm")) for side in ("source", "target"))
    return translator, *sides


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("prompts", "model", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--nbest", type=int, required=True)
    parser.add_argument("--threads", type=int, required=True)
    options = parser.parse_args()
    # Its converters would import these, which takes seconds and does nothing for translating.
    sys.modules.update(torch=None, transformers=None)
    translator, source, target = open_model(options.model, options.threads)
    prompts = [line.split("|", 1) for line in options.prompts.read_text("utf-8").splitlines()]
    results = translator.translate_batch(
        [[*source.encode(text, out_type=str), "</s>"] for _, text in prompts],
        beam_size=options.nbest,
        num_hypotheses=options.nbest,
        max_batch_size=max(1, 256 // options.nbest),
        max_decoding_length=64,
        length_penalty=0,
        disable_unk=True,
        return_scores=True,
    )
    with options.output.open("w", encoding="utf-8") as file:
        for (name, text), result in zip(prompts, results, strict=True):
            line = {
                "id": name,
                "source": text,
                "text": [target.decode_pieces(pieces) for pieces in result.hypotheses],
                "logprob": result.scores,
                "length": [len(pieces) + 1 for pieces in result.hypotheses],
            }
            print(json.dumps(line, ensure_ascii=False), file=file)


if __name__ == "__main__":
    main()
