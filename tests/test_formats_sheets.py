"""Spreadsheets as prompts, gold and answers."""

import csv
import io

import openpyxl
import pytest

import staple_core as api
from staple_core import Candidates, Prompt, StapleError

ROWS = [
    ["Lesson", "English", "Portuguese"],
    ["1", "Yes, I do.", 'Sim; é "isso".'],
    ["2", "= is a sign.", ""],
]
REVIEW = [
    ["id", "english", "answer", "verdict"],
    ["a", "Hi.", "Olá.", "Yes"],
    ["b", "Bye.", "Tchau.", "yes"],
    ["a", "Hi.", "Alto.", "no"],
    ["b", "Bye.", "Adeus.", ""],
    ["", "Hi.", "Oi.", "y"],
    ["c", "Why?", "Quê?", "NO"],
]
KINDS = ["csv", "tsv", "xlsx"]


def save(path, rows, separator=None, encoding="utf-8"):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        with path.open("w", encoding=encoding, newline="") as file:
            separator = separator or ("\t" if path.suffix == ".tsv" else ",")
            csv.writer(file, delimiter=separator).writerows(rows)
    return path


def load(path):
    if path.suffix == ".xlsx":
        cells = list(openpyxl.load_workbook(path).active.iter_rows())
        assert not any(cell.data_type == "f" for row in cells for cell in row)
        return [[str(cell.value or "") for cell in row] for row in cells]
    text = io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")
    return list(csv.reader(text, delimiter="\t" if path.suffix == ".tsv" else ","))


def gold_of(path):
    return {each.prompt.text: dict(each.weights) for each in api.read_gold(path)}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.csv", {}),
        ("a.csv", {"separator": ";", "encoding": "utf-8-sig"}),
        ("a.tsv", {}),
        ("a.txt", {"separator": "\t", "encoding": "utf-16"}),
        ("no-extension", {}),
        ("a.xlsx", {}),
    ],
)
@pytest.mark.parametrize("title", [[], [["English"], ["", "", ""], ["Saved:", "today"]]])
def test_columns_are_found_by_name(tmp_path, name, options, title):
    rows = [*title, *ROWS[:2], ["", "", ""], [], ROWS[0], ROWS[2]]
    prompts = api.read_prompts(save(tmp_path / name, rows, **options))
    assert [(each.text, each.given, each.extra) for each in prompts] == [
        ("Yes, I do.", ('Sim; é "isso".',), (("Lesson", "1"),)),
        ("= is a sign.", (), (("Lesson", "2"),)),
    ]


@pytest.mark.parametrize(
    "headings",
    [
        ["source", "target", "Alternative 2"],
        ["Source text", "Translation (pt)", "Other"],
        ["PROMPT", "Answer 1", "Answer 2"],
        ["english_sentence", "Portuguese translation", "Accepted answers"],
    ],
)
def test_headings_come_in_many_spellings(tmp_path, headings):
    [prompt] = api.read_prompts(save(tmp_path / "a.csv", [headings, ["Hi.", "Olá.", "Oi."]]))
    assert (prompt.text, prompt.given[0]) == ("Hi.", "Olá.")
    assert ("Oi." in prompt.given) == (headings[2] != "Other")


def test_a_row_with_no_sentence_continues_the_one_above(tmp_path):
    path = save(tmp_path / "a.csv", [["english", "answer"], ["Hi.", "Olá."], ["", "Oi."]])
    assert [each.given for each in api.read_prompts(path)] == [("Olá.", "Oi.")]
    assert gold_of(path) == {"Hi.": {"olá": 1, "oi": 1}}


def test_pairs_need_no_headings_and_no_quoting(tmp_path):
    path = tmp_path / "pairs.tsv"
    path.write_text(
        '"A cat?" he asked.\t"Um gato\nquestion\tpergunta\nquestion\tquestão\n', "utf-8"
    )
    assert gold_of(path) == {
        '"A cat?" he asked.': {"um gato": 1},
        "question": {"pergunta": 1, "questão": 1},
    }


def test_gold_has_weights_and_gives_no_translation_away(tmp_path):
    rows = [["english", "answer", "weight"], ["Hi.", "Olá.", "0,75"], ["Hi.", "Oi.", "25%"]]
    path = save(tmp_path / "a.csv", rows, ";")
    assert gold_of(path) == {"Hi.": {"olá": 0.75, "oi": 0.25}}
    assert list(api.read_prompts(path)) == [Prompt.of("Hi.")]
    with pytest.raises(StapleError, match="this is gold"):
        list(api.read_lists(path))


def test_every_visible_worksheet_with_headings_is_read(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this course"])
    for title, state in [("One", "visible"), ("Old", "hidden"), ("Two", "visible")]:
        sheet = book.create_sheet(title)
        sheet.sheet_state = state
        sheet.append(["id", "english"])
        sheet.append([7.0, title])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(
        StapleError, match="Two:2: the id 7 stands for two prompts: 'One' and 'Two'"
    ):
        list(api.read_prompts(tmp_path / "a.xlsx"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Frase,Resposta\nHi.,Oi.\n", "put a row of headings above them"),
        (b"english,answer\nYes, I do.,Sim.\n", ":2: the row has more cells"),
        (b'english,answer\n"Hi.,Oi.\nBye.,Tchau.\n', ':2: a cell that opens with "'),
        (b"english,english\na,b\n", ":1: the headings 'english' and 'english'"),
        (b"english,notes\nHi.,x\n", "no column holds translations"),
        (b"english,answer,verdict\nHi.,Oi.,maybe\n", ":2: unknown verdict 'maybe'"),
        (b"english,answer,verdict\nHi.,Oi.,\n", "only prompts that are not reviewed"),
        (b"english,answer,OK?\nHi.,Oi.,no\n", ":2: .* looks like a column of verdicts"),
        (b"english,answer,weight\nHi.,Oi.,-1\n", ":2: a weight is a number from 0 up"),
        (b"PK\x03\x04 cut off", "no .xlsx workbook, or a damaged one"),
        (b"PK\x03\x04 mimetypeapplication/vnd.oasis.opendocument", "OpenDocument"),
        (b"\xd0\xcf\x11\xe0", "save it as .xlsx"),
    ],
)
def test_a_bad_sheet_names_the_cause(tmp_path, content, message):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(StapleError, match=message):
        api.read_gold(tmp_path / "a.csv")


@pytest.mark.parametrize("kind", KINDS)
def test_answers_have_a_row_each_and_no_formulas(tmp_path, kind):
    prompt = Prompt("a", "=1+1", extra=(("Note", "@home\nlater"),))
    texts = ["=2", "- dois", "'=II"]
    lists = [
        Candidates.of(Prompt("b", "Hm."), [], flags=["unknown characters"]),
        Candidates.of(prompt, texts, confidence=[0.9, 0.12345, float("nan")]),
    ]
    api.write_lists(lists, path := tmp_path / f"answers.{kind}")
    mark = "" if kind == "xlsx" else "'"
    assert load(path)[:3] == [
        ["id", "english", "answer", "confidence", "verdict", "model warning", "Note"],
        ["b", "Hm.", "", "", "", "unknown characters", ""],
        ["a", f"{mark}=1+1", f"{mark}=2", "0.9", "", "", f"{mark}@home\nlater"],
    ]
    _, back = api.read_lists(path)
    assert (back.prompt.text, list(back.texts), back["confidence"][1]) == ("=1+1", texts, 0.123)
    assert dict(back.prompt.extra)["Note"] == "@home\nlater"


@pytest.mark.parametrize("kind", KINDS)
def test_only_whole_reviews_are_gold(tmp_path, kind, caplog):
    path = save(tmp_path / f"review.{kind}", REVIEW)
    assert gold_of(path) == {"Hi.": {"olá": 1, "oi": 1}}
    assert "1 prompts that are partly reviewed: 'Bye.' (row 3)" in caplog.text
    assert "1 prompts with no accepted answer: 'Why?'" in caplog.text
    assert [each.texts for each in api.read_lists(path)] == [
        ("Olá.", "Oi."),
        ("Tchau.", "Adeus."),
        (),
    ]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((f"a.{kind}", {}) for kind in KINDS),
        ("a.csv", {"separator": ";", "encoding": "cp1252"}),
        ("a.txt", {"separator": "\t", "encoding": "utf-16"}),
    ],
)
def test_verdicts_are_never_overwritten(tmp_path, name, options):
    path = save(tmp_path / name, [REVIEW[0], REVIEW[4]], **options)
    api.write_lists([Candidates.of("Hi.", ["Oi."])], path)
    before = save(path, REVIEW, **options).read_bytes()
    with pytest.raises(StapleError, match="holds verdicts"):
        api.write_lists([], path, "jsonl")
    assert path.read_bytes() == before


def test_verdicts_that_are_saved_during_a_run_survive_it(tmp_path):
    def lists():
        save(tmp_path / "a.csv", REVIEW)
        yield Candidates.of("Hi.", ["Oi."])

    with pytest.raises(StapleError, match="holds verdicts"):
        api.write_lists(lists(), tmp_path / "a.csv")
    assert [load(path) for path in tmp_path.iterdir()] == [REVIEW]


def test_a_workbook_can_be_gzipped(tmp_path):
    api.write_lists([Candidates.of("Hi.", ["Oi."])], tmp_path / "a.xlsx.gz")
    assert [each.texts for each in api.read_lists(tmp_path / "a.xlsx.gz")] == [("Oi.",)]


def test_known_answers_are_left_out(staple, tmp_path):
    save(tmp_path / "review.xlsx", REVIEW)
    (tmp_path / "pred.txt").write_text(
        "1|Hi.\nolá\nalto!\ne aí\n\n2|Bye.\ntchau\nadeus\n\n3|Why?\nquê\n", "utf-8"
    )
    staple("select", "pred.txt", "--known", "review.xlsx", "-o", "new.csv")
    assert [row[1:3] for row in load(tmp_path / "new.csv")[1:]] == [
        ["Hi.", "E aí."],
        ["Bye.", "Adeus."],
    ]
    staple("select", "pred.txt", "--without", "restore-case", "-o", "new.csv")
    assert load(tmp_path / "new.csv")[1][2] == "olá"
    assert "is an input" in staple.error(
        "select", "pred.txt", "--known", "new.csv", "-o", "new.csv"
    )


def test_repeated_sentences_keep_their_rows_and_can_be_scored(staple, tmp_path):
    rows = [["unit", "english", "answer"], ["1", "You win.", "Tu ganhas."]]
    save(tmp_path / "course.csv", [*rows, ["2", "You win.", "Vocês ganham."]])
    (tmp_path / "lists").write_text("você ganha\nvocê ganha\n", "utf-8")
    options = ["--prompts", "course.csv", "--gold", "course.csv", "-o", "answers.csv"]
    assert staple.json("select", "lists", *options)["prompts"] == 2
    assert [(row[2], row[4]) for row in load(tmp_path / "answers.csv")[1:]] == [
        *[("Tu ganhas.", "1"), ("Você ganha.", "1")],
        *[("Vocês ganham.", "2"), ("Você ganha.", "2")],
    ]
    assert len(list(api.read_lists(tmp_path / "answers.csv"))) == 2


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.compact"])
def test_converting_answers_drops_none(staple, tmp_path, name):
    texts = [f"Resposta {number}." for number in range(20)]
    api.write_lists([Candidates.of("Answer.", texts)], tmp_path / name)
    staple("select", name, "-o", "all.txt")
    assert sorted(next(api.read_lists(tmp_path / "all.txt")).texts) == sorted(texts)
    assert staple.json("select", name, "-s", "top-k:k=2")["candidates"] == 2


def test_an_unknown_verdict_is_an_error_beside_an_empty_answer_too(tmp_path):
    path = save(tmp_path / "a.csv", [*REVIEW, ["d", "Who?", "", "maybe"]])
    with pytest.raises(StapleError, match=":8: unknown verdict 'maybe'"):
        list(api.read_lists(path))
