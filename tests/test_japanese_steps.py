import gzip
import itertools
import re
from pathlib import Path
from xml.etree import ElementTree

import pykakasi
import pytest
from expanding import added, rows

from staple_core import Candidates, Chain, select
from staple_plugins.hiragana.readings import first_word, readable_words
from staple_plugins.kanji_grade import mean_grades
from staple_plugins.language import edited

KANJIDIC = Path("/usr/share/edict/kanjidic2.xml.gz")


def test_words_change_one_at_a_time_and_then_in_bounded_combination():
    text = "子供は学校で遊ぶ。"
    singles = ["こどもは学校で遊ぶ。", "子供はがっこうで遊ぶ。", "子供は学校であそぶ。"]
    pairs = ["こどもはがっこうで遊ぶ。", "こどもは学校であそぶ。", "子供はがっこうであそぶ。"]
    assert added("hiragana:words=1", "x", text) == singles
    assert added("hiragana", "x", text) == singles + pairs
    assert added("hiragana:words=3", "x", text)[-1] == "こどもはがっこうであそぶ。"
    assert len(added("hiragana:words=8,cap=20", "x", "猫と犬と" * 20)) == 20


@pytest.mark.parametrize(
    ("text", "expected"),
    rows("""
    今日は暑い。 | きょうはあつい。
    あの人は誰ですか。 | あのひとはだれですか。
    君が好きだ。 | きみがすきだ。
    部屋に入った。 | へやにはいった。
    この絵が気に入った。 | このえがきにいった。
    彼の車は小さい。 | かれのくるまはちいさい。
    お金を失った。 | おかねをうしなった。
    何を食べますか。 | なにをたべますか。
    彼は来ないが、私は来ます。 | かれはこないが、わたしはきます。
    田中君が3本買った。 | 田中君が3本買った。
    コーヒー店で叫び声がした。 | コーヒー店でさけび声がした。
    猫😀が𠮷野に\u3000いる | ねこ😀が𠮷野に\u3000いる
    """),
)
def test_readings_are_corrected_or_left(text, expected):
    assert edited(text, readable_words(text)) == expected


def tatoeba(shared, count):
    with gzip.open(shared / "tatoeba/en_ja.tsv.gz", "rt", encoding="utf-8") as lines:
        return [line.rstrip("\n").split("\t")[1] for line in itertools.islice(lines, count)]


def test_the_dictionary_is_read_as_pykakasi_reads_it(shared):
    kakasi = pykakasi.kakasi()
    stretches = re.findall("[一-鿿]+[ぁ-ん]*", " ".join(tatoeba(shared, 300)))
    read = [(first_word(text), kakasi.convert(text)[0]) for text in stretches]
    same = [ours == (theirs["orig"], theirs["hira"]) for ours, theirs in read if ours[1]]
    assert len(same) > 500 and all(same)


def test_only_kanji_change_in_real_sentences(shared):
    for text in tatoeba(shared, 3000):
        kept = re.sub("[一-鿿々]+", "[一-鿿々ぁ-ん]+", re.escape(text))
        assert re.fullmatch(kept, edited(text, readable_words(text)))


def test_the_mean_grade_counts_kanji_alone():
    texts = ["山と川", "学校で勉強", "憂鬱だ", "ねこ😀", "", "𠮷の日々"]
    assert list(mean_grades(texts)) == [1, 1.75, 8, 0, 0, 6]


def test_hard_candidates_are_dropped_but_never_all():
    def kept(step, *texts):
        (result,) = select([Candidates.of("x", texts)], Chain.of(step))
        return dict(zip(result.texts, result["kanji_grade"], strict=True))

    assert kept("kanji-grade", "憂鬱だ", "気が重い") == {"気が重い": 2}
    assert kept("kanji-grade:limit=8", "憂鬱だ", "気が重い") == {"憂鬱だ": 8, "気が重い": 2}
    assert kept("kanji-grade:limit=1", "憂鬱だ", "気が重い") == {"気が重い": 2}
    assert kept("kanji-grade:limit=1,at_least=0", "憂鬱だ", "気が重い") == {}


@pytest.mark.skipif(not KANJIDIC.exists(), reason="needs Debian's kanjidic-xml")
def test_the_table_has_kanjidics_grades():
    with gzip.open(KANJIDIC) as file:
        entries = list(ElementTree.parse(file).iterfind("character/misc/grade/../.."))
    grades = [int(entry.findtext("misc/grade")) for entry in entries]
    assert len(grades) > 2900
    assert list(mean_grades([entry.findtext("literal") for entry in entries])) == grades
