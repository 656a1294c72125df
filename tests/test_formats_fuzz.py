"""Any bytes give a result or our own error, and input past a limit is refused in little room."""

import contextlib
import gzip
import io
import json
import resource
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import staple_core as api
from staple_core import Candidates, Prompt, ReadOptions, StapleError

REGISTRY = api.Registry()
SAMPLES = {
    "staple": "p1|x\na|0.5\nb|0,5\n\nprompt_2|y\nc\n",
    "compact": "p1|x\n(a |)b (c|d\\))\n",
    "jsonl": '{"id":1,"source":"x","text":["a","b"],"logprob":[-1,-2],"length":[2,2],"z":["a",1]}',
    "csv": 'id,english,answer,confidence,weight,verdict\na,x,"b, c",0.5,1,yes\n,,d,,2,no\n',
    "tsv": "x\ta\t1\ny\tb\t2\n",
    "fairseq": "S-0\tx\nH-0\t-1\ta b\nD-0\t-1\ta b\nP-0\t-1 -1\nH-1\t-1\tc\nP-1\t-1\n",
    "marian": "0 ||| a ||| WordScores= -1 -1 ||| F0= -2 ||| -1\n1 ||| b ||| F0= -2 ||| -1\n",
    "moses": "0 ||| a |0-0| ||| d: 0 1 w= 1 ||| -1\n1 ||| b ||| w= 2 ||| 1\n",
    "nematus": "0 ||| a ||| 0.5\n1 ||| b ||| 1 2\n",
    "sockeye": '{"sentence_id":1,"text":"x","translations":["a","b"],"scores":[[1],[2]]}',
    "opennmt": "a\t-1\nb\t-2\n",
}
PIECES = [
    *"|\n\t,;\"'()[]{}\\:=-%. 019²\0\r\u2028\ufeff",
    *["", "|||", "\n\n", "nan", "1e999", "-1e308", "null", "true", "9" * 30, "\\ud800"],
    *["score", "text=", "prompt_", "▁", "@@", "english", "P-0\t"],
]


@st.composite
def damaged(draw, text):
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        end = start + draw(st.sampled_from([0, 1, 2, 5, 20]))
        text = text[:start] + draw(st.sampled_from(PIECES)) + text[end:]
    return text.encode()


def read_in_every_way(path, name=None):
    for prompts in None, [Prompt("p1", "x"), Prompt("b", "y")]:
        options = ReadOptions(name, prompts=prompts, registry=REGISTRY, only_order=True)
        for reader in api.read_prompts, api.read_gold, api.read_lists:
            try:
                list(reader(path, options))
            except StapleError as error:
                assert str(error).startswith(str(path))


@pytest.mark.parametrize("name", SAMPLES)
@given(data=st.data())
def test_any_bytes_give_a_result_or_our_error(tmp_path_factory, name, data):
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    path.write_bytes(data.draw(damaged(SAMPLES[name]) | damaged(SAMPLES[name]) | st.binary()))
    read_in_every_way(path, data.draw(st.sampled_from([name, None])))


def workbook(member, change):
    """A workbook of answers, with one of its parts changed."""
    REGISTRY.format("xlsx").write_lists([Candidates.of("x", ["a", "b"])], whole := io.BytesIO())
    changed = io.BytesIO()
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if member in name else old.read(name))
    return changed.getvalue()


@given(st.sampled_from(["sheet1.xml", "workbook.xml", "sharedStrings"]), st.data())
def test_a_damaged_workbook_gives_a_result_or_our_error(tmp_path_factory, member, data):
    path = tmp_path_factory.getbasetemp() / "fuzzed.xlsx"
    path.write_bytes(workbook(member, lambda part: data.draw(damaged(part.decode()))))
    with contextlib.suppress(StapleError):
        assert all(isinstance(each, Candidates) for each in api.read_lists(path))


OVERSIZED = {
    "line": (lambda: b"p1|" + b"a" * 65_000_000, "the line is over"),
    "gzip": (lambda: gzip.compress(b"\n" * 10_000_000) * 500, "unpacks to over"),
    "block": (lambda: b"p1|x\n" + b"a\n" * 200_000, "at most 100,000 translations"),
    "marian": (lambda: b"0 ||| a ||| F0= -1 ||| -1\n" * 100_001, "at most 100,000 translations"),
    "jsonl": (lambda: json.dumps({"id": 1, "text": ["a"] * 200_000}).encode(), "at most 100,000"),
    "patterns.compact": (lambda: b"p1|x\n" + b"(a|b)" * 100, "at most 100,000 translations"),
    "letters.compact": (lambda: b"p1|x\n" + b"(a|b)" * 16 + b"c" * 10**6, "expand to over"),
    "workbook": (lambda: workbook("sheet1", lambda part: part + b" " * 30_000_000), "may unpack"),
    "rows": (
        lambda: workbook("sheet1", lambda part: part.replace(b'r="3"', b'r="9999999999"')),
        "a worksheet holds",
    ),
}


@pytest.mark.parametrize("name", OVERSIZED)
def test_input_past_a_limit_is_refused_in_little_time_and_memory(staple, tmp_path, name):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (500_000_000, 500_000_000))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    make, message = OVERSIZED[name]
    (tmp_path / name).write_bytes(make())
    assert message in staple.error("select", name, preexec_fn=cap)
    (tmp_path / name).unlink()
