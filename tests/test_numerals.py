import pytest
from expanding import added, rows
from hypothesis import given
from hypothesis import strategies as st

from staple_plugins.numerals import hungarian, japanese, korean, portuguese, vietnamese

NUMBERS = st.integers(1, 2500) | st.integers(1, 10**12 - 1)


@pytest.mark.parametrize(
    ("lang", "prompt", "words", "digits"),
    rows("""
    pt | July tenth | dia dez de julho | dia 10 de julho
    pt | Two women sing. | Duas mulheres cantam. | 2 mulheres cantam.
    pt | I stayed 21 days. | Fiquei vinte e um dias. | Fiquei 21 dias.
    pt | 232 houses | são duzentas e trinta e duas casas | são 232 casas
    pt | In 1992 | em mil novecentos e noventa e dois | em 1992
    pt | A cat and two dogs | um gato e dois cães | um gato e 2 cães
    pt | I have one question. | Tenho uma pergunta. | Tenho 1 pergunta.
    pt | Between six and ten | entre seis e dez | entre 6 e 10
    pt | twenty million dollars | vinte milhões de dólares | 20 milhões de dólares
    hu | I have two spoons. | Két kanalam van. | 2 kanalam van.
    hu | It is twelve. | Ez tizenkettő. | Ez 12.
    hu | 2015 forints | csak kétezer-tizenöt forint | csak 2015 forint
    hu | For seven weeks | Hét hétig | 7 hétig
    hu | We eat at six. | Hatkor eszünk. | 6-kor eszünk.
    hu | twenty times | húszszor | 20-szor
    vi | I have three cats. | Tôi có ba con mèo. | Tôi có 3 con mèo.
    vi | five years ago | năm năm trước | 5 năm trước
    vi | twenty years | hai mươi năm | 20 năm
    vi | 25 and 21 | hai mươi lăm và hai mươi mốt | 25 và 21
    vi | 105 people | một trăm linh năm người | 105 người
    vi | In 1990 | năm một nghìn chín trăm chín mươi | năm 1990
    vi | Wednesday | thứ tư | thứ 4
    ja | I have three children. | 子供が三人います。 | 子供が3人います。
    ja | Let's go together at two. | 二時に一緒に行こう。 | 2時に一緒に行こう。
    ja | It is 1,250 yen. | 千二百五十円です。 | 1250円です。
    ja | Wait ten minutes. | 十分待って。 | 10分待って。
    ko | There are three students. | 학생이 세 명 있어요. | 학생이 3명 있어요.
    ko | I am twenty. | 저는 스무 살이에요. | 저는 20살이에요.
    ko | At 6:30 | 여섯 시 삼십 분에 | 6시 30분에
    ko | In June | 유월에 | 6월에
    ko | He is sixty. | 그는 육십이다. | 그는 60이다.
    """),
)
def test_words_to_digits_and_back(lang, prompt, words, digits):
    assert added(f"numerals:lang={lang},to=digits", prompt, words)[0] == digits
    assert added(f"numerals:lang={lang},to=words", prompt, digits)[0] == words


@pytest.mark.parametrize(
    ("lang", "prompt", "text"),
    rows("""
    pt | I have a book. | Eu tenho um livro.
    pt | One day I will go. | Um dia eu vou.
    pt | I owe you one. | Te devo uma.
    pt | At 10:30, 1.7 liters cost R$ 5. | Às 10:30, 1,7 litro custa R$ 5.
    pt | Call 9876-5432 on the 1st. | Ligue 9876-5432 no 1º dia.
    pt | Two dentists | Há 2 dentistas.
    hu | I have a horse. | Van egy lovam.
    hu | Next week | A jövő hét jó.
    hu | Hundreds of books | Több száz könyv.
    hu | Her first child, on May 5 | Az 1. gyereke, május 5.
    vi | I have a cat. | Tôi có một con mèo.
    vi | My dad is not here this year. | Năm nay ba tôi không ở đây.
    vi | The fruit is ripe. | Quả đã chín.
    vi | Poland | Ba Lan
    ja | Let's go together. | 一緒に行きましょう。
    ja | I like it best. | これが一番好きです。
    ja | That is enough. | それで十分です。
    ja | A greengrocer in Kyushu | 九州の八百屋
    ja | A few days, dozens of people | 二、三日と数十人
    ko | Your dog is big. | 네 개는 크다.
    ko | This work is for the world. | 이 일은 세계를 위한 것이다.
    ko | An elephant | 한 마리의 코끼리
    vi | 150 books | một trăm rưỡi quyển
    ko | The next generation | 다음 세대
    """),
)
def test_what_counts_nothing_is_left(lang, prompt, text):
    assert added(f"numerals:lang={lang}", prompt, text) == []


def test_numbers_change_together_and_one_at_a_time():
    variants = added("numerals:lang=pt", "Six or ten cats.", "seis ou dez gatos")
    assert variants == ["6 ou 10 gatos", "6 ou dez gatos", "seis ou 10 gatos"]


def test_large_numbers_keep_or_lose_their_scale_word():
    assert added("numerals:lang=vi", "70 books", "bảy chục quyển") == ["70 quyển"]
    assert added("numerals:lang=ja", "30,000 yen", "三万円") == ["3万円", "30000円"]
    assert added("numerals:lang=pt", "5,000 cats", "cinco mil gatos") == [
        "5000 gatos",
        "5 mil gatos",
    ]


@given(NUMBERS)
def test_each_spelling_is_read_back(number):
    assert portuguese.parse(tuple(portuguese.spell(number, True).split())) == number
    assert hungarian.parse(hungarian.spell(number)) == number
    assert vietnamese.parse(vietnamese.spell(number)) == number
    assert korean.SINO.parse(korean.SINO.spell(number)) == number
    assert japanese.KANJI.parse(japanese.KANJI.spell(number)) == number


@given(NUMBERS)
def test_other_libraries_read_our_spellings(number):
    kanjize, text_to_num = map(pytest.importorskip, ("kanjize", "text_to_num"))
    assert kanjize.kanji2number(japanese.KANJI.spell(number)) == number
    assert text_to_num.text2num(portuguese.spell(number % 10**9), "pt") == number % 10**9
