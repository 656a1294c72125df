"""Portuguese cardinals, which have a gender in 1, 2 and the hundreds."""

import functools
import re
from collections.abc import Iterator

from staple_plugins.language import Edit
from staple_plugins.numerals.english import English
from staple_plugins.numerals.system import (
    LIMIT,
    NumberSystem,
    evaluate,
    groups,
    numbered,
    whole_numbers,
    word_after,
    word_before,
)

VALUES = (
    numbered(
        "zero um/uma dois/duas três quatro cinco seis sete oito nove dez onze doze treze "
        "quatorze/catorze quinze dezesseis/dezasseis dezessete/dezassete dezoito dezenove/dezanove"
    )
    | numbered("vinte trinta quarenta cinquenta/cinqüenta sessenta setenta oitenta noventa", 20, 10)
    | {"cento": 100, "cem": 100}
    | {
        stem + ending: value
        for stem, value in numbered(
            "duz trez quatroc quinh seisc setec oitoc novec", 200, 100
        ).items()
        for ending in ("entos", "entas")
    }
)
SCALES = {"mil": 10**3, "milhão": 10**6, "milhões": 10**6, "bilhão": 10**9, "bilhões": 10**9}
_NAMES = {value: word for word, value in reversed(VALUES.items())}
_WORDS = VALUES.keys() | SCALES.keys()
_NOT_ARTICLES = _WORDS - {"um", "uma"}
_WORD = re.compile(r"[\w-]+")

_MONTHS = "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro"
_FEMININE_BEFORE = {"as", "às", "à", "das", "nas", "pelas", "umas", "estas", "essas", "aquelas"}
_FEMININE_BEFORE |= {"minhas", "tuas", "suas", "nossas", "outras", "últimas", "primeiras"}
_MASCULINE_BEFORE = {"os", "aos", "dos", "nos", "pelos", "uns", "estes", "esses", "meus", "seus"}
_MASCULINE_BEFORE |= {"dia", "número", "ano", "capítulo", "página", "sala", "quarto", "é"}
_MASCULINE = re.compile(
    "(?:dia|mapa|planeta|idioma|clima|sofá|pijama|cometa|.*grama|(?:probl|sist|t|po|cin|esqu)ema|pai"
    "|(?:avi|caminh|coraç|bot|cart|le|lim|mel|milh|bilh)õe|pãe|cãe"
    "|mês|mese|paí|paíse|home[mn]|dólar|dólare|rea[li]|pé|café|peixe|filme|nome|dente|time|tomate"
    "|lugar|lugare|andar|andare|hot(?:el|éi)|anima[li]|ite[mn]|tre[mn]|.*[dst]ore?|grau|por|.*o)s?"
)
_FEMININE = re.compile(
    "(?:vez|veze|noite|tarde|manhã|mulher|mulhere|mãe|irmã|maçã|mão|foto|moto|tribo|flor|flore|cor"
    "|core|dor|dore|chave|frase|parte|classe|árvore|ponte|parede|colher|colhere|lei|luz|luze|equipe"
    "|fonte|torre|ave|rede|.*(?:dade|age[mn]|[çs]ão|[çs]õe)|questão|questõe|razão|razõe|reuniõe)s?"
)
_EITHER = re.compile("(?:.*ista|colega|atleta|guia|guarda|a|para|pra|ainda|agora|na|da|pela)s?")


def spell(number: int, is_feminine: bool = False) -> str:
    text = ""
    parts = list(groups(number, {"mil": 10**3, "milhões": 10**6, "bilhões": 10**9}))
    for place, (count, scale) in enumerate(parts, 1):
        words = _below_thousand(count, is_feminine and not scale.endswith("ões"))
        if count == 1 and scale:
            words, scale = ("", scale) if scale == "mil" else (words, scale.replace("ões", "ão"))
        takes_e = place == len(parts) and (count < 100 or count % 100 == 0)
        text += (" e " if text and takes_e else " ") + f"{words} {scale}".strip()
    return text.strip() or "zero"


def _below_thousand(number: int, is_feminine: bool) -> str:
    rest = number % 100
    terms = [number - rest, *((rest,) if rest < 20 else (rest - rest % 10, rest % 10))]
    text = "cem" if number == 100 else " e ".join(_NAMES[term] for term in terms if term)
    if is_feminine:
        return re.sub(r"\bum$", "uma", text).replace("dois", "duas").replace("entos", "entas")
    return text


@functools.lru_cache(maxsize=4096)
def parse(words: tuple[str, ...]) -> int | None:
    """The value of a numeral in any gender and national spelling."""

    def outline(parts: list[str]) -> list[int | str]:
        return [
            part if part in ("e", "cem") else VALUES.get(part) or SCALES.get(part, 0)
            for before, part in zip(["", *parts], parts, strict=False)
            if not (part == "e" and before in SCALES)
        ]

    number = evaluate(words, VALUES, SCALES)
    return (
        number if number < LIMIT and outline(spell(number).split()) == outline([*words]) else None
    )


def to_digits(text: str, english: English) -> Iterator[Edit]:
    words = _WORD.findall(text.lower())
    if (_WORDS if english.counts_one else _NOT_ARTICLES).isdisjoint(words):
        return
    tokens = list(_WORD.finditer(text))
    words = [token[0].lower() for token in tokens]
    counts_one = english.counts_one and words.count("um") + words.count("uma") == 1
    start = 0
    while start < len(words):
        end = _numeral_end(text, tokens, words, start)
        number = parse(tuple(words[start:end])) if end > start else None
        if (
            number is not None
            and (number != 1 or counts_one)
            and not _follows_count(text, tokens[start])
        ):
            first, last = tokens[start].start(), tokens[end - 1]
            # Milhão is a noun, and stays: "20 milhões de dólares".
            if SCALES.get(words[end - 1], 0) < 10**6:
                yield Edit(first, last.end(), str(number))
            if (
                end - start > 1
                and words[end - 1] in SCALES
                and (count := parse(tuple(words[start : end - 1])))
                and count < 1000
            ):
                yield Edit(first, last.start(), f"{count} ")
        start = max(end, start + 1)


def _follows_count(text: str, token: re.Match[str]) -> bool:
    """As the "mil" of "10 mil"."""
    return token[0].lower() in SCALES and word_before(text, token.start())[-1:].isdigit()


def _numeral_end(text: str, tokens: list[re.Match[str]], words: list[str], start: int) -> int:
    """Where the longest numeral that starts at a word ends."""
    best = start
    for end in range(start, min(len(words), start + 30)):
        is_joined = end == start or text[tokens[end - 1].end() : tokens[end].start()] == " "
        if not is_joined or not (words[end] in _WORDS or (words[end] == "e" and end > start)):
            break
        if words[end] != "e" and parse(tuple(words[start : end + 1])) is not None:
            best = end + 1
    return best


def to_words(text: str, english: English) -> Iterator[Edit]:
    for match, number in whole_numbers(text, r"[. ]", r"\wºª"):
        before, after = word_before(text, match.start()), word_after(text, match.end())
        if text[match.end() : match.end() + 1] == "-" or after in ("h", "km", "kg", "cm", "m"):
            continue
        # "No 1 andar" is an ordinal without its sign.
        if (
            before in ("o", "no", "na", "do", "da", "ao")
            and after
            and after != "de"
            and after[-1] != "s"
        ):
            continue
        masculine, feminine = spell(number), spell(number, is_feminine=True)
        if after == "mil":
            if number == 1:
                continue
            after = word_after(text, match.end() + len(" mil"))
        is_date = after == "de" and word_after(text, match.end() + len(" de")) in _MONTHS.split()
        if number == 1 and is_date:
            masculine = "primeiro"
        if number % 10**6 == 0 and number and after not in ("", "de"):
            masculine = feminine = f"{masculine} de"
        is_year = (
            1000 < number < 2100
            and before in ("em", "de", "desde", "até")
            and not after.endswith("s")
        )
        is_feminine = (
            False if is_date or is_year or masculine == feminine else _is_feminine(before, after)
        )
        if is_feminine is not None:
            yield Edit(*match.span(), feminine if is_feminine else masculine)


def _is_feminine(before: str, after: str) -> bool | None:
    """The gender of what is counted, if the words on either side tell it."""
    if before in _FEMININE_BEFORE or (
        _FEMININE.fullmatch(after) and after not in ("coração", "corações")
    ):
        return True
    if after in ("", "e"):
        # "São 2" may be the time, and "2 e 30" too.
        return False if before in _MASCULINE_BEFORE | {"", "em", "de", "mais", "menos"} else None
    if after == "mais" or (
        _MASCULINE.fullmatch(after) and after not in ("no", "do", "ao", "o", "pelo")
    ):
        return False
    if after.endswith(("a", "as")) and not _EITHER.fullmatch(after):
        return True
    return False if before in _MASCULINE_BEFORE else None


SYSTEM = NumberSystem(to_digits, to_words)
