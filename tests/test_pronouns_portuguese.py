import gzip

import pytest
from expanding import added, rows
from hypothesis import given
from hypothesis import strategies as st

from staple_core import Prompt
from staple_plugins.pronouns import portuguese
from staple_plugins.pronouns.portuguese.verbs import conjugate, readings_of

PERSONS = ("você", "tu", "vocês", "vós")
# A prompt, and then its translation for each of PERSONS.
PARADIGMS = """
You have your book.
    você tem o seu livro | tu tens o teu livro | vocês têm o seu livro | vós tendes o vosso livro
You have his book.
    Você tem seu livro. | Tu tens seu livro. | Vocês têm seu livro. | Vós tendes seu livro.
What are you called?
    Como você se chama? | Como tu te chamas? | Como vocês se chamam? | Como vós vos chamais?
You get up.
    Você levanta-se. | Tu levantas-te. | Vocês levantam-se. | Vós levantais-vos.
You have to calm down.
    Você tem que se acalmar. | Tu tens que te acalmar. | Vocês têm que se acalmar.
    | Vós tendes que vos acalmar.
You came, saw and won.
    Você veio e viu. | Tu vieste e viste. | Vocês vieram e viram. | Vós viestes e vistes.
If you want, you can go.
    Se você quiser, pode ir. | Se tu quiseres, podes ir. | Se vocês quiserem, podem ir.
    | Se vós quiserdes, podeis ir.
If you eat and drink
    Se você comer e beber | Se tu comeres e beberes | Se vocês comerem e beberem
    | Se vós comerdes e beberdes
It is time for you to go.
    É hora de você ir. | É hora de tu ires. | É hora de vocês irem. | É hora de vós irdes.
Do you think it will rain?
    Você acha que vai chover? | Tu achas que vai chover? | Vocês acham que vai chover?
    | Vós achais que vai chover?
The book you read is good.
    O livro que você leu é bom. | O livro que tu leste é bom. | O livro que vocês leram é bom.
    | O livro que vós lestes é bom.
You are tall and kind.
    Você é alta e amável. | Tu és alta e amável. | Vocês são altas e amáveis.
    | Vós sois altas e amáveis.
Who are you?
    Quem é você? | Quem és tu? | Quem são vocês? | Quem sois vós?
You know, don't you?
    Você sabe, não sabe? | Tu sabes, não sabes? | Vocês sabem, não sabem? | Vós sabeis, não sabeis?
I will go with you.
    Irei com você. | Irei contigo. | Irei com vocês. | Irei convosco.
I love you.
    Eu amo você. | Eu te amo. | Eu amo vocês. | Eu vos amo.
I like you.
    Gosto de você. | Gosto de ti. | Gosto de vocês. | Gosto de vós.
Don't lose your key.
    Não perca sua chave. | Não percas tua chave. | Não percam sua chave. | Não percais vossa chave.
"""


def paradigms():
    text = PARADIGMS.replace("\n    |", " |").replace("\n    ", " | ")
    return [(prompt, sentences) for prompt, *sentences in rows(text)]


@pytest.mark.parametrize(("prompt", "sentences"), paradigms())
def test_each_form_of_you_gives_the_other_three(prompt, sentences):
    for sentence in sentences:
        expected = [other for other in sentences if other != sentence]
        variants = added("pronouns:lang=pt", prompt, sentence)
        assert variants == expected, sentence


@pytest.mark.parametrize(
    ("person", "prompt", "text", "expected"),
    rows("""
    tu | Make your bed. | Faça a sua cama. | Faz a tua cama.
    vos | Sit down, will you? | Sente-se, por favor. | Sentai-vos, por favor.
    tu | Where is your car? | Onde está o seu carro? | Onde está o teu carro?
    tu | Did you bring it with you? | Você trouxe isso consigo? | Tu trouxeste isso contigo?
    tu | You think of yourself. | Você pensa em si mesmo. | Tu pensas em ti mesmo.
    tu | You make me happy. | VOCÊ ME FAZ FELIZ. | TU ME FAZES FELIZ.
    tu | I would go if I were you. | Eu iria se fosse você. | Eu iria se fosse tu.
    tu | How are you? | Como vai você? | Como vais tu?
    tu | I love you. | Amo você. | Amo-te.
    voce | I love you. | Te amo. | Amo você.
    voce | I give you a book. | Eu te dou um livro. | Eu lhe dou um livro.
    voce | You do not like me. | Não gostas de mim. | Você não gosta de mim.
    voce | You build houses. | Tu constróis casas. | Você constrói casas.
    voces | Are you alone? | Você está só? | Vocês estão sós?
    """),
)
def test_other_constructions(person, prompt, text, expected):
    assert added(f"pronouns:lang=pt,strategies={person}", prompt, text) == [expected]


@pytest.mark.parametrize(
    ("prompt", "text"),
    rows("""
    He has his book. | Você tem o seu livro.
    You and I are friends. | Você e eu somos amigos.
    Tom and you are late. | Tom e vocês estão atrasados.
    Someone like you is rare. | Alguém como você é raro.
    You have a car and a house. | Você tem carro e casa.
    You promised to come. | Você prometeu que viria.
    You saw him get up. | Você o viu se levantar.
    If you want, call me. | Se você quiser me ligue.
    Your mother loves her dog. | Sua mãe ama seu cachorro.
    You call him. | Você chama-o.
    You google it. | Você googla isso.
    Do you have your key? | O senhor tem a sua chave?
    You know that I love you. | Você sabe que eu o amo.
    Wash your hands. | Lavai as vossas mãos.
    Tell me where your book is. | Diz-me onde está o teu livro.
    It is you who knows. | É você que sabe.
    This is your country. | Este é o país de vocês.
    """),
)
def test_a_doubtful_sentence_is_left(prompt, text):
    assert added("pronouns:lang=pt", prompt, text) == []


@pytest.mark.parametrize(
    ("prompt", "text"),
    rows("""
    You are a good teacher. | Você é um bom professor.
    You are the winner. | Você é a vencedora.
    Laura, can you read? | Laura, você sabe ler?
    You came home tired. | Você chegou em casa cansado.
    You make me happy. | Você me faz feliz.
    You work as a nurse. | Você trabalha como enfermeira.
    The older you are | Quanto mais velho você for
    I find you pretty. | Eu acho você bonita.
    """),
)
def test_what_is_said_of_one_listener_is_not_said_of_several(prompt, text):
    assert added("pronouns:lang=pt,strategies=voces+vos", prompt, text) == []
    assert len(added("pronouns:lang=pt", prompt, text)) == 1


@pytest.mark.parametrize(
    ("verb", "tense", "forms"),
    rows("""
    pôr | present | ponho pões põe pomos pondes põem
    compor | future | comporei comporás comporá comporemos comporeis comporão
    manter | present | mantenho manténs mantém mantemos mantendes mantêm
    bater | preterite | bati bateste bateu batemos batestes bateram
    dizer | conditional | diria dirias diria diríamos diríeis diriam
    ser | past subjunctive | fosse fosses fosse fôssemos fôsseis fossem
    ver | future subjunctive | vir vires vir virmos virdes virem
    sair | infinitive | sair saíres sair sairmos sairdes saírem
    passear | subjunctive | passeie passeies passeie passeemos passeeis passeiem
    seguir | subjunctive | siga sigas siga sigamos sigais sigam
    ficar | subjunctive | fique fiques fique fiquemos fiqueis fiquem
    subir | present | subo sobes sobe subimos subis sobem
    """),
)
def test_conjugation(verb, tense, forms):
    assert conjugate(verb)[tense] == forms.split()


def test_the_verbs_of_a_treebank_are_known(shared):
    with gzip.open(shared / "ud/pt_porttinari-ud-test.conllu.gz", "rt", encoding="utf-8") as lines:
        tokens = [line.split("\t") for line in lines if "VerbForm=Fin" in line]
    known = [any(r.verb == t[2] for r in readings_of(t[1].lower())) for t in tokens]
    assert sum(known) / len(known) > 0.9


WORDS = "você tu vós vocês te se , ? que e com de não o seu é tem tens amo ir amo-te para consigo"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=7), st.sampled_from(["you", "if you do"]))
def test_any_order_of_words_is_read_or_left(words, prompt):
    text = " ".join(words)
    for variant in portuguese.rewriter(Prompt.of(prompt), PERSONS)(text):
        assert variant != text
        assert variant == " ".join(variant.split())
