import pytest
from hypothesis import given
from hypothesis import strategies as st

from staple_core import Candidates, Prompt, keys_of
from staple_plugins.restore_case import RestoreCase


@pytest.mark.parametrize(
    ("prompt", "translation", "answer", "restored"),
    [
        ("Hi.", "Olá, Maria!", "oi, maria.", "Oi, Maria!"),
        ("Tom is here.", "Tom está aqui.", "aqui está o tom", "Aqui está o Tom."),
        ("She sleeps.", "Ela dorme.", "dorme ela", "Dorme ela."),
        ("In the US.", "Nos EUA.", "lá nos eua.", "Lá nos EUA."),
        ("Yes. I do.", "Sim. Eu quero.", "sim. quero eu.", "Sim. Quero eu."),
        ("Good day", "bom dia", "olá.", "olá"),
        ("Why?", "¿Por qué?", "para qué", "¿Para qué?"),
        ("Where is Mary?", None, "onde está a mary.", "Onde está a Mary?"),
        ("I come in April.", None, "i april", "I april."),
        ("I have 2 cats.", None, "2 macskám van", "2 macskám van."),
        ("Is it OK?", None, "大丈夫ですか", "大丈夫ですか？"),
        ("Come here.", None, "Gyere ide!", "Gyere ide!"),
        ('He said "no."', None, 'ele disse "não."', 'Ele disse "não."'),
        ("Big.", None, "ßig", "ßig"),
    ],
)
def test_capitals_and_punctuation_follow_the_translation_or_the_prompt(
    prompt, translation, answer, restored
):
    candidates = Candidates.of(Prompt("a", prompt, (translation,) * bool(translation)), [answer])
    assert RestoreCase().apply(candidates).texts == (restored,)


@given(st.text(), st.lists(st.text(), max_size=2), st.lists(st.text(), max_size=4))
def test_no_key_changes(prompt, translations, texts):
    candidates = Candidates.of(Prompt("a", prompt, tuple(translations)), texts)
    assert tuple(keys_of(RestoreCase().apply(candidates).texts)) == candidates.keys
