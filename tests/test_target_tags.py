import pytest
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB

from staple_core import StapleError
from staple_core.nmt.loaders.tags import choose_source_tag, choose_tag

EN_PT = [">>pob<<", ">>por<<"]
EN_VI = [">>vie<<", ">>vie_Hani<<"]
ROMANCE = [">>pt<<", ">>pt_BR<<", ">>pt_br<<", ">>pt_PT<<", ">>es<<"]


@pytest.mark.parametrize(
    ("tags", "lang", "tag", "chosen"),
    [
        ([], "pt", None, None),
        (EN_PT, "pt", ">>pob<<", ">>pob<<"),
        (EN_PT, None, "POR", ">>por<<"),
        (EN_PT, "pt-br", None, ">>pob<<"),
        (EN_PT, "pt-pt", None, ">>por<<"),
        ([">>por<<", ">>spa<<"], "pt", None, ">>por<<"),
        ([">>pob<<", ">>spa<<"], "pt", None, ">>pob<<"),
        (EN_VI, "vi", None, ">>vie<<"),
        ([">>vie<<"], None, None, ">>vie<<"),
        (ROMANCE, "pt", None, ">>pt<<"),
        (ROMANCE, None, ">>pt_BR<<", ">>pt_BR<<"),
        (NLLB, "pt", None, "por_Latn"),
        (NLLB, "pt-br", None, "por_Latn"),
        (NLLB, "hu", None, "hun_Latn"),
        (NLLB, "ja", None, "jpn_Jpan"),
        (NLLB, "ko", None, "kor_Hang"),
        (NLLB, "vi", None, "vie_Latn"),
        (NLLB, "ar", None, "arb_Arab"),
        (NLLB, "zh-hant", None, "zho_Hant"),
        (NLLB, "por_latn", None, "por_Latn"),
        (["__pt__", "__hu__"], "por", None, "__pt__"),
        (["<2pt>", "<2hu>"], "hu", None, "<2hu>"),
    ],
)
def test_the_tag_is_found(tags, lang, tag, chosen):
    assert choose_tag("model", tags, lang, tag) == chosen


@pytest.mark.parametrize(
    ("tags", "lang", "tag", "message"),
    [
        ([], None, ">>pob<<", "has no target tags"),
        (EN_PT, None, None, "needs a target language.*>>pob<< >>por<<"),
        (EN_PT, "pt", None, "'pt' is ambiguous.*>>pob<< >>por<<"),
        (EN_PT, "hu", None, "no target tag for 'hu'"),
        ([">>vie<<"], "hu", None, "no target tag for 'hu'"),
        (EN_PT, "pt", ">>pbo<<", "no target tag for '>>pbo<<'"),
        (NLLB, None, "pt", "no target tag for 'pt'.*one of: por_Latn$"),
        (NLLB, "not a code", None, r"no target tag.* and \d+ more$"),
    ],
)
def test_no_tag_is_guessed(tags, lang, tag, message):
    with pytest.raises(StapleError, match=message):
        choose_tag("model", tags, lang, tag)


def test_a_reverse_model_reads_the_language_of_another_models_tag():
    assert choose_source_tag("model", NLLB, ">>pob<<") == "por_Latn"
    with pytest.raises(StapleError, match="no single tag for 'zh'"):
        choose_source_tag("model", NLLB, "zh")
