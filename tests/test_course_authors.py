"""The commands of docs/course-authors.md and docs/formats.md, in their order."""

import re
import shlex

import openpyxl
import pytest

import staple_core as api


def commands(examples, page):
    text = (examples.parent / "docs" / page).read_text("utf-8")
    lines = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).splitlines()
    return [shlex.split(line)[1:] for line in lines]


def answers(path, **options):
    lists = api.read_lists(path, api.ReadOptions(**options))
    return {(each.prompt.text, text) for each in lists for text in each.texts}


def review(path):
    """Accept the first three answers of each sentence, and return them."""
    book, accepted = openpyxl.load_workbook(path), {}
    for _, sentence, answer, verdict, _ in book.active.iter_rows(min_row=2):
        texts = accepted.setdefault(sentence.value, [])
        verdict.value = "yes" if len(texts) < 3 else "no"
        texts += [answer.value] * (verdict.value == "yes")
    book.save(path)
    return accepted


def test_from_a_sheet_to_reviewed_answers(staple, tmp_path, examples):
    pytest.importorskip("torch")
    (tmp_path / "examples").symlink_to(examples)
    first, *rest = commands(examples, "course-authors.md")
    staple(*first)
    proposed = answers(tmp_path / "answers.xlsx")
    accepted = review(tmp_path / "answers.xlsx")
    assert accepted["I have two children."][:2] == ["Eu tenho dois filhos.", "Tenho dois filhos."]
    assert accepted["Where is Tom?"][0] == "Onde está o Tom?"
    for command in rest:
        staple(*command)
    assert answers(tmp_path / "accepted.txt", format="compact") == {
        (sentence, text) for sentence, texts in accepted.items() for text in texts
    }
    assert len(answers(tmp_path / "next.xlsx")) < len(proposed)
    more = answers(tmp_path / "more.xlsx")
    assert more
    assert not more & proposed
    raw = staple("generate", *first[1:4], "--nbest", "1", "--to", "tsv").stdout
    assert raw.splitlines()[1].split("\t")[2] == "Eu tenho dois filhos."
    assert "holds verdicts" in staple.error(*first)


def test_the_page_of_formats(staple, tmp_path, examples):
    files = {
        "prompts.txt": "p1|I am here.\n",
        "marian.nbest": "0 ||| estou aqui . ||| F0= -1 ||| -1\n0 ||| aqui . ||| F0= -2 ||| -2\n",
        "fairseq.out": "S-0\ti am here .\nH-0\t-1\test@@ ou .\nP-0\t-1 -1 -1 -1\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    *_, last = (staple(*command) for command in commands(examples, "formats.md"))
    assert last.stdout == "p1|I am here.\n(estou |)aqui.\n\n"
    assert answers(tmp_path / "predictions.txt") == {("i am here.", "estou .")}
