"""Prompts, gold, predictions and JSON Lines, as they are really saved."""

import gzip
import io
import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import staple_core as api
from staple_core import Candidates, Prompt, ReadOptions, StapleError

GOLD = "p1|I am here.\nestou aqui|0.75\neu estou cá|0.25\n\np2|Why?\npor quê|0.5\nporquê|0.5\n"
PRED = "p1|I am here.\nestou aqui\neu estou cá\n\np2|Why?\npor quê\n"


@pytest.fixture
def save(tmp_path):
    def save(content, name="file.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def gold_of(path):
    return [
        (each.prompt.key, each.prompt.text, {k: w / each.total for k, w in each.weights.items()})
        for each in api.read_gold(path)
    ]


def lists_of(path, **options):
    lists = api.read_lists(path, ReadOptions(**options))
    return [(each.prompt.key, each.prompt.text, each.texts) for each in lists]


WAYS_TO_SAVE = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "cr cr lf": lambda text: text.replace("\n", "\r\r\n"),
    "nfd": lambda text: unicodedata.normalize("NFD", text),
    "gzip": lambda text: gzip.compress(text.encode()),
    "no empty lines": lambda text: text.replace("\n\n", "\n"),
    "doubled empty lines": lambda text: "\n" + text.replace("\n\n", "\n \n\t\n") + "\n\n",
    "no last line end": str.rstrip,
    "title": lambda text: "Course export\n2026\n\n" + text,
    "upper-case ids": lambda text: text.replace("p1", "P1").replace("p2", "P2"),
    "spaces around bars": lambda text: text.replace("|", " | "),
    "odd separators": lambda text: text.replace("u a", "u\u2028a").replace("m h", "m\x85h"),
    "joined files": lambda text: text.replace("p2", "\ufeffp2"),
}


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_every_way_of_saving_reads_like_the_clean_file(save, way):
    change = WAYS_TO_SAVE[way]
    assert gold_of(save(change(GOLD))) == [
        ("p1", "I am here.", {"estou aqui": 0.75, "eu estou cá": 0.25}),
        ("p2", "Why?", {"por quê": 0.5, "porquê": 0.5}),
    ]
    assert lists_of(save(change(PRED))) == [
        ("p1", "I am here.", ("estou aqui", "eu estou cá")),
        ("p2", "Why?", ("por quê",)),
    ]
    for text in GOLD, PRED, "p1|I am here.\np2|Why?\n":
        prompts = [(each.key, each.text) for each in api.read_prompts(save(change(text)))]
        assert prompts == [("p1", "I am here."), ("p2", "Why?")]


def test_a_windows_line_end_may_straddle_two_blocks_of_the_file(save):
    text = "p1|x\r\n" + "a" * (2**16 - 7) + "\r\nb\r\n"
    assert text.encode()[2**16 - 1 : 2**16 + 1] == b"\r\n"
    assert [number for number, _ in api.Source(save(text)).lines()] == [1, 2, 3]


@pytest.mark.parametrize(
    "weights",
    [
        ("0,75", "0,25"),
        ("75%", "25 %"),
        ("3", "1"),
        ("7.5e-1", ".25"),
        ("3 000", "1 000"),
        ("3,000,000", "1,000,000"),
        ("1,500", "0,500"),
    ],
)
def test_weights_may_be_shares_percentages_or_counts(save, weights):
    assert gold_of(save("p1|x\na|{}\nb|{}\n".format(*weights)))[0][2] == {"a": 0.75, "b": 0.25}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p1|x\na|1\nb|-1\n", ":3: a weight is a number from 0 up"),
        ("p1|x\na|nan\n", ":2: a weight is a number from 0 up"),
        ("p1|x\na|1\nb\n", ":3: expected `text|weight`"),
        ("p1|x\na|0\nb|0\n", ":2: this prompt's weights are all 0"),
        ("p1|x\na|1,200\nb|30\n", ":2: the comma in the weight 1,200 may mark thousands"),
        ("p1|x\na|60%\nb|40\n", ":3: the weight '40' stands among percentages"),
        ("p1|x\na|1\n\np2|y\nb c|much\n", ":5: a weight is a number"),
        ("p1|x\na b|0.5|\n", ":2: a weight is a number"),
        ("p1|x\na|1\n\np1|y\nb|1\n", ":4: the id p1 stands for two prompts"),
        ("p1|x\n\np2|y\nb|1\n", ":1: p1 ('x') has no translations"),
        ("prompt_1 x\na|1\n", ":1: expected `id|prompt`"),
        ('"p1"|"x"\n"a"|"1"\n', ":1: the fields are in quotes"),
        ("\n\n", "the file has no prompts"),
    ],
)
def test_bad_gold_names_the_line_and_the_cause(save, text, message):
    with pytest.raises(StapleError) as error:
        api.read_gold(save(text))
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOLD, ":2: the translations have weights, so this is gold"),
        ("p1|x\np2|y\n", ":1: this file has prompts but no translations"),
        ("I am here.\nWhy?\n", "give --prompts or --lines-per-prompt"),
        ("p1|x\na\n\np2 y\nb\n", ":4: expected `id|prompt`"),
        ("hello|x\na\nbye|y\nb\n", ":3: 'bye|y' may be a prompt or a translation"),
        ("p1|x\n(eu |)sou\n", ":2: '(eu |)sou' looks like a pattern; give --from compact"),
        ("p1|x\nnão\n".encode("cp1252"), ":2: this is not utf-8 text"),
        (gzip.compress(PRED.encode())[:-9], "damaged or cut off"),
    ],
)
def test_bad_predictions_name_the_line_and_the_cause(save, text, message):
    with pytest.raises(StapleError) as error:
        lists_of(save(text))
    assert message in str(error.value)


def test_a_bar_may_stand_in_a_sentence(save):
    gold = gold_of(save("p1|yes | no\nsim | não|1\n\nprompt_2|7\n7|2\n"))
    assert gold == [("p1", "yes | no", {"sim | não": 1}), ("prompt_2", "7", {"7": 1})]
    assert lists_of(save("prompt_1|a|b\nsim|não\n")) == [("prompt_1", "a|b", ("sim|não",))]


def test_ids_may_hold_spaces(save):
    text = "unit 1|x\na\nunit 2|y\nb\n"
    assert lists_of(save(text)) == [("unit 1", "x", ("a",)), ("unit 2", "y", ("b",))]
    assert [each.id for each in api.read_prompts(save("unit 1|x\nunit 2|y\n"))] == [
        "unit 1",
        "unit 2",
    ]


@pytest.mark.parametrize(
    "lines",
    [
        ["Hello.", "Pick yes|no.", "Bye."],
        ["yes|no is the question.", "Hello.", "Bye."],
        ["Press A | B now."],
        ["Hello.", "Hello."],
        ["[Laughs] Fine.", "{name} is here."],
    ],
)
def test_plain_prompts_are_read_whole(save, lines):
    assert list(api.read_prompts(save("\n".join(lines) + "\n"))) == list(map(Prompt.of, lines))


def test_a_prompt_that_lost_its_id_is_not_dropped(save):
    with pytest.raises(StapleError, match=r":2: 'b' has no id"):
        list(api.read_prompts(save("p1|a\nb\np3|c\n")))


def line(**changes):
    fields = {"id": "a", "source": "x", "text": ["é b", "c"], "logprob": [-1, -2], "length": [3, 2]}
    return json.dumps(fields | changes, ensure_ascii=False) + "\n"


@pytest.mark.parametrize("way", ["byte-order mark", "utf-16", "crlf", "cr", "nfd", "gzip"])
def test_json_lines_may_be_saved_in_any_way(save, way):
    text = line() + "\n" + line(id="b", text=["é\u2028b", "c\n"])
    assert lists_of(save(WAYS_TO_SAVE[way](text))) == [(each, "x", ("é b", "c")) for each in "ab"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (line(logprob=[-1, float("nan")]), "NaN is no score"),
        (line(logprob=[-1, 0.5]), "a logprob is above 0"),
        (line(logprob=[-1]), "has 1 values for 2 candidates"),
        (line(logprob=["-1", "-2"]), "'logprob' must be a list of numbers"),
        (line(source="y"), "the id a stands for two prompts"),
        (line()[:30], "the line is cut off"),
        (line().encode("cp1252"), "this is not utf-8 text"),
    ],
)
def test_bad_json_lines_name_the_line_and_the_cause(save, text, message):
    data = line().encode() + (text if isinstance(text, bytes) else text.encode())
    with pytest.raises(StapleError, match=f":2: .*{message}"):
        lists_of(save(data))


def test_prompts_give_lists_their_sentences_and_translations(save):
    prompts = [Prompt("A", "one", given=("um",)), Prompt("B", "two")]
    lists = api.read_lists(save(line(source="")), ReadOptions(prompts=prompts))
    assert [each.prompt for each in lists] == prompts[:1]
    for first in 0, 1:
        numbered = save(line(id=first, source="") + line(id=first + 1, source=""))
        assert [each[:2] for each in lists_of(numbered, prompts=prompts)] == [
            ("a", "one"),
            ("b", "two"),
        ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("b|three\ntrês\n", ":1: the id b stands for two prompts"),
        ("c|three\ntrês\n", ":1: c ('three') is not among the sentences of --prompts"),
        ("1|\num\n", "give --first-id 0 or --first-id 1"),
    ],
)
def test_lists_are_checked_against_the_prompts(save, text, message):
    with pytest.raises(StapleError) as error:
        lists_of(save(text), prompts=[Prompt("a", "one"), Prompt("b", "two")])
    assert message in str(error.value)


sentences = st.lists(
    st.sampled_from(["a", "é", "1", "0.5", "p2", "prompt_3", *"|\\()=+-@'\",; #"]), max_size=6
).map(lambda pieces: "".join(pieces).strip())


@pytest.mark.parametrize("name", ["staple", "jsonl", "compact", "csv", "tsv"])
@given(
    st.sampled_from(["prompt_{}", "p{}", "unit {}", "{}"]),
    st.lists(st.tuples(sentences, st.lists(sentences, max_size=4)), min_size=1, max_size=3),
)
def test_what_is_written_reads_back(tmp_path_factory, name, ids, rows):
    path = tmp_path_factory.getbasetemp() / f"round-trip.{'txt' if name == 'staple' else name}"
    lists = [
        Candidates.of(Prompt(ids.format(at), prompt or "x"), list(filter(None, texts)))
        for at, (prompt, texts) in enumerate(rows)
    ]
    api.write_lists(lists, path)
    read = [(each.prompt, sorted(each.texts)) for each in api.read_lists(path)]
    assert read == [(each.prompt, sorted(each.texts)) for each in lists]


def test_an_extension_that_no_format_has_is_refused(tmp_path):
    with pytest.raises(StapleError, match=r"no format has the extension \.xls; use one of .*xlsx"):
        api.write_lists([], tmp_path / "answers.xls")
    api.write_lists([Candidates.of("x", ["a"])], tmp_path / "answers.xls", "jsonl")
    assert [path.name for path in tmp_path.iterdir()] == ["answers.xls"]


def test_standard_input_is_recognised_and_read(monkeypatch):
    stdin = io.TextIOWrapper(io.BufferedReader(io.BytesIO(gzip.compress(line().encode()))))
    monkeypatch.setattr("sys.stdin", stdin)
    assert lists_of("-") == [("a", "x", ("é b", "c"))]


def test_the_one_best_table_is_gold_with_one_reference_each(shared):
    gold = api.read_gold(shared / "staple/en_pt/train.1best.tsv")
    assert [len(each) for each in gold] == [1] * 4000
    full = api.read_gold(shared / "staple/en_pt/train.gold.txt.gz")
    assert all(gold.get(prompt) is not None for prompt in full.prompts)
