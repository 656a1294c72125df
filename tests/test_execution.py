"""Processes, a Dask cluster and resuming: each must give the file that one process gives."""

import contextlib
import gzip
import json
import os
import signal
import subprocess
import sys
import time
import tracemalloc

import pytest

import staple_core as api
from staple_core import execution
from staple_core.execution.job import Job, Runner
from staple_core.execution.journal import open_journal
from staple_core.execution.outcome import Done

PLUGIN = '''
import logging, os, time
from pathlib import Path

import attrs
from staple_core import Backend, Candidates, StapleError, Step, Translator, hookimpl, param

HERE = Path(__file__).parent


def note(name, text=""):
    with (HERE / name).open("a") as file:
        print(os.getpid(), text, file=file)


class Toy(Translator):
    """Its scores depend on the batch, and it waits at the sentence 'gate' while told to."""

    def generate(self, prompts, nbest, bound):
        prompts = list(prompts)
        for prompt in prompts:
            if len(prompt.text) > 500:
                raise StapleError(f"{prompt} is too long")
            note("translated", prompt.id)
            if prompt.text == "gate":
                note("at-gate")
                while (HERE / "closed").exists():
                    time.sleep(0.02)
            texts = [f"{prompt.text} {word}" for word in ("a", "b b", "c c c")]
            yield Candidates.of(prompt, texts, logprob=[-1, -2, -len(prompts)], length=[1, 2, 3])


class ToyBackend(Backend):
    name, priority = "toy", 99

    def accepts(self, model):
        return model.endswith(".toy")

    def open(self, models, context):
        Path(models[0]).read_text()
        note("loaded")
        return Toy()


@attrs.frozen
class Shout(Step):
    """Add a candidate, and a column that depends on the batch."""

    name = "shout"
    word: Path = param(None, help="A file with the word to add.")
    fail_at: str = param("", help="A sentence to fail on.")

    def load(self, context):
        logging.getLogger("staple").warning("shouting")
        return self

    def apply_batch(self, batch):
        note("selected")
        if any(each.prompt.text == self.fail_at for each in batch):
            raise ValueError("too loud")
        added = [each.add([self.word.read_text()], [0], [-1.5]) for each in batch]
        return [each.with_column("batch", [len(batch)] * len(each)) for each in added]


@hookimpl
def staple_steps():
    return [Shout]


@hookimpl
def staple_backends():
    return [ToyBackend]
'''
COUNT, GATE, CHUNK = 200, 110, 32
CHAIN = ["--plugin", "toy.py", "-s", "shout:word=word.txt", "-s", "top-k:k=3"]
RUN = ["run", "prompts.txt", "-m", "model.toy", *CHAIN]
NOTES = {"translated", "at-gate", "loaded", "selected", "__pycache__"}


def fill(tmp_path):
    sentences = ["gate" if number == GATE else f"sentence {number}" for number in range(COUNT)]
    (tmp_path / "prompts.txt").write_text("".join(f"p{n}|{s}\n" for n, s in enumerate(sentences)))
    (tmp_path / "toy.py").write_text(PLUGIN)
    (tmp_path / "model.toy").write_text("weights")
    (tmp_path / "word.txt").write_text("HEY")
    return tmp_path


@pytest.fixture
def folder(tmp_path):
    with contextlib.chdir(fill(tmp_path)):
        yield tmp_path


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The file and the trace of `RUN` in one process that nothing stops."""
    folder = fill(tmp_path_factory.mktemp("whole"))
    command = [sys.executable, "-m", "staple_core", *RUN, "-o", "out.jsonl", "--json"]
    figures = subprocess.check_output(command, cwd=folder)
    return result_in(folder, json.loads(figures))


def take_notes(folder, name):
    """The process id and text of each note that the plugin has made since the last call."""
    file = folder / name
    lines = file.read_text().splitlines() if file.exists() else []
    file.unlink(missing_ok=True)
    return [(int(line.split()[0]), line.partition(" ")[2]) for line in lines]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    import psutil

    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextlib.contextmanager
def held_at_gate(folder, *arguments):
    """A command that has reached the gate, and the id of the process that waits there."""
    (folder / "closed").touch()
    take_notes(folder, "at-gate")
    command = [sys.executable, "-m", "staple_core", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            gate = folder / "at-gate"
            wait_until(lambda: process.poll() or (gate.exists() and gate.read_text()))
            assert process.poll() is None, process.stderr.read()
            yield process, take_notes(folder, "at-gate")[0][0]
        finally:
            process.kill()
            (folder / "closed").unlink(missing_ok=True)


def result_in(folder, figures):
    return (folder / "out.jsonl").read_bytes(), [step | {"seconds": 0} for step in figures["steps"]]


def listing(folder):
    return {file.name for file in folder.iterdir()} - NOTES


def test_processes_give_the_same_file_and_trace(staple, folder, whole):
    result = staple(*RUN, "-o", "out.jsonl", "--jobs", 3, "--json")
    assert result_in(folder, json.loads(result.stdout)) == whole
    shout, top_k = whole[1]
    assert (shout["added"], top_k["kept"]) == (COUNT, 3 * COUNT)
    loads = take_notes(folder, "loaded")
    assert len(loads) == len(set(loads)) == 3
    assert result.stderr.count("shouting") == 1


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_the_models_lists_do_not_depend_on_their_batch(demo_model, precision):
    """One process relies on it to search across the ends of chunks."""
    subjects, things = ["I", "We", "They"], ["cats", "two red apples", "a house by the sea"]
    prompts = [
        api.Prompt.of(f"{s} {v} {t}.") for s in subjects for v in ("have", "want") for t in things
    ]
    context = api.Context(demo_model, precision=precision, device="cpu", threads=2)
    assert context.forward().is_batch_invariant
    runner, chunks = Runner(Job(context, None, nbest=40)), [prompts[:1], prompts[1:7], prompts[7:]]
    assert list(runner.translate_all(chunks)) == list(map(runner.translate, chunks))


def test_workers_of_a_process_with_threads_load_the_real_model(demo_model):
    context = api.Context(demo_model, device="cpu", threads=1)
    sentences = [f"I have {number} cats." for number in range(20)]
    with (
        execution.Prompts(sentences) as prompts,
        execution.translating(prompts, context, workers=execution.Workers(2), nbest=5) as outcome,
    ):
        assert list(outcome.lists) == list(api.generate(sentences, context, 5))


@pytest.mark.parametrize(
    ("stop", "jobs"), [(signal.SIGKILL, 2), (signal.SIGINT, 2), (signal.SIGTERM, 1)]
)
def test_a_stopped_run_goes_on(staple, folder, whole, stop, jobs):
    before = listing(folder)
    with held_at_gate(folder, *RUN, "-o", "out.jsonl", f"--jobs={jobs}") as (process, waiting):
        wait_until(lambda: next(folder.glob(".*.resume/*.chunks")).stat().st_size)
        assert "another run is writing" in staple.error(*RUN, "-o", "out.jsonl")
        # Ctrl-C reaches all processes of a command, and a kill only one.
        (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
        assert "Traceback" not in process.communicate()[1]
        wait_until(lambda: has_ended(waiting))
    assert not (folder / "out.jsonl").exists()
    take_notes(folder, "translated")
    resumed = staple.json(*RUN, "-o", "out.jsonl")
    assert len(take_notes(folder, "translated")) == COUNT - GATE // CHUNK * CHUNK
    assert result_in(folder, resumed) == whole
    assert listing(folder) == before | {"out.jsonl"}


def translate(stop_after=None, steps=("shout:word=word.txt",), nbest=1000, **settings):
    """Run in this process, and tell how many prompts the model was given."""
    registry = api.Registry(["toy.py"])
    context = api.Context("model.toy", registry=registry, **settings)
    chain = api.Chain.of(*steps, registry=registry)
    with (
        contextlib.suppress(KeyboardInterrupt),
        execution.Prompts(api.read_prompts("prompts.txt")) as prompts,
        execution.translating(prompts, context, chain, nbest, output="out.jsonl") as outcome,
    ):
        for number, _ in enumerate(outcome.lists):
            if number == stop_after:
                raise KeyboardInterrupt
    return len(take_notes(registry.files[0].parent, "translated"))


@pytest.mark.parametrize(
    "change",
    [
        {"steps": ["shout:word=word.txt,fail_at=x"]},
        {"steps": ["shout:word=word.txt", "top-k:k=2"]},
        {"nbest": 999},
        {"lang": "pt"},
        {"precision": "float32"},
        "model.toy",
        "toy.py",
        "word.txt",
        "prompts.txt",
    ],
    ids=str,
)
def test_other_work_is_not_continued(folder, change):
    before = listing(folder)
    translate(stop_after=70)
    if isinstance(change, str):
        text = (folder / change).read_text()
        (folder / change).write_text(text.replace("sentence 199", "sentence 200") + "\n")
    assert translate(**change if isinstance(change, dict) else {}) == COUNT
    assert listing(folder) == before


def test_a_mistyped_option_loses_no_work(folder):
    assert translate(stop_after=70) == 3 * CHUNK
    translate(stop_after=0, nbest=100)
    assert translate(threads=1) == COUNT - 3 * CHUNK


@pytest.mark.parametrize("damage", [lambda data: data[:-5], lambda data: data[:-5] + bytes(40)])
def test_a_chunk_that_was_cut_off_is_done_again(folder, damage):
    translate(stop_after=70)
    [journal] = folder.glob(".*.resume/*.chunks")
    journal.write_bytes(damage(journal.read_bytes()))
    assert translate(stop_after=130) == 3 * CHUNK
    assert translate() == COUNT - 5 * CHUNK


def test_the_journal_keeps_all_of_a_list(tmp_path):
    prompt = api.Prompt("p", "Hi", ("Olá",), (("unit", "1"),))
    lists = api.Candidates.of(prompt, ["Oi!"], logprob=[-0.1], flags=["odd"])
    done = Done([lists.add(["Olá"], [0], [-float("inf")]), api.Candidates.of("Bye", [])], [])
    with pytest.raises(KeyboardInterrupt), open_journal(tmp_path / "out", "job") as journal:
        list(journal.continued_by([done]))
        raise KeyboardInterrupt
    with open_journal(tmp_path / "out", "job") as journal:
        assert list(journal.continued_by([])) == [done]


@pytest.mark.parametrize(
    ("line", "message"),
    [(b"last|" + b"long " * 200, "too long"), (b"p0|another", "two prompts"), (b"x|\xff", ":201")],
    ids=["long", "id", "encoding"],
)
def test_a_fault_at_the_end_stops_the_run_at_its_start(staple, folder, line, message):
    before = listing(folder)
    with (folder / "prompts.txt").open("ab") as file:
        file.write(line + b"\n")
    assert message in staple.error(*RUN, "-o", "out.jsonl")
    assert not take_notes(folder, "translated")
    assert listing(folder) == before


def test_a_dead_worker_is_an_error(folder):
    with held_at_gate(folder, *RUN, "--jobs=2") as (process, waiting):
        os.kill(waiting, signal.SIGKILL)
        assert process.communicate()[1].splitlines()[-1].startswith("error: a worker died")
        assert process.returncode == 1


def test_prompts_are_not_held_in_memory(folder):
    def peak(count):
        tracemalloc.start()
        with execution.Prompts(f"sentence {number} " * 300 for number in range(count)) as prompts:
            assert sum(1 for _ in prompts) == len(prompts) == count
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(12_000) < 1.5 * peak(3_000)


@pytest.fixture
def lists(folder):
    """Enough of them for `select` to use processes unasked."""
    rows = {"text": [f"word {n}" for n in range(40)], "logprob": [-n / 4 for n in range(40)]}
    lines = [json.dumps({"id": f"p{n}", "source": f"sentence {n}", **rows}) for n in range(2400)]
    (folder / "lists.jsonl").write_text("\n".join(lines) + "\n\n")
    return folder / "lists.jsonl"


def test_select_is_the_same_however_it_is_spread(staple, folder, lists):
    select = [*CHAIN, "--to", "jsonl"]
    alone = staple("select", lists, *select, "--jobs", 1).stdout
    assert len(alone.splitlines()) == 2400
    assert len(set(take_notes(folder, "selected"))) == 1
    assert staple("select", lists, *select, "--threads", 2).stdout == alone
    assert len(set(take_notes(folder, "selected"))) == (2 if sys.platform == "linux" else 1)
    assert staple("select", "-", *select, "--jobs", 3, input=lists.read_text()).stdout == alone
    (folder / "lists.jsonl.gz").write_bytes(gzip.compress(lists.read_text().encode("utf-16")))
    assert staple("select", "lists.jsonl.gz", *select, "--jobs", 2).stdout == alone


def test_pooled_lists_go_to_processes_too(staple, folder, lists):
    lists.write_text("".join(lists.read_text().splitlines(keepends=True)[:300]))
    one, two = (staple("select", lists, lists, *CHAIN, "--jobs", n).stdout for n in (1, 2))
    assert one == two
    assert one.count("word 0") == 300


@pytest.mark.parametrize(
    ("line", "more", "message"),
    [
        ('{"id": "x", "text": [', [], "lists.jsonl:2402: the line is cut off"),
        (
            '{"id": "p0", "source": "b", "text": ["b"], "logprob": [0]}',
            [],
            ":2402: the id p0 stands",
        ),
        ("", ["--set", "shout.fail_at=sentence 2000"], "step shout (from "),
        ("", ["--scheduler", "inproc://unused"], "either --jobs or --scheduler"),
    ],
)
def test_a_workers_error_is_the_commands(staple, folder, lists, line, more, message):
    lists.write_text(lists.read_text() + line)
    before = listing(folder)
    assert message in staple.error("select", lists, *CHAIN, *more, "--jobs", 2, "-o", "out.txt")
    assert listing(folder) == before


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its workers start in a folder of their own, so relative paths mean nothing to them."""
    distributed = pytest.importorskip("distributed")
    with (
        contextlib.chdir(tmp_path_factory.mktemp("cluster")),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as running,
    ):
        yield running


def test_a_cluster_gives_the_same_files(cluster, staple, folder, lists, demo_model):
    generate = ["generate", "prompts.txt", "-m", os.path.relpath(demo_model), "--nbest", 2]
    for command in (["select", lists, *CHAIN], generate):
        expected = staple(*command, "--to", "jsonl", "--jobs", 1).stdout
        result = staple(*command, "--to", "jsonl", "--scheduler", cluster.scheduler_address)
        assert result.stdout == expected
    failing = [*RUN, "--set", "shout.fail_at=gate", "--scheduler", cluster.scheduler_address]
    assert "too loud" in staple.error(*failing)


def test_a_cluster_survives_a_killed_worker(cluster, folder, whole):
    spread = ["--scheduler", cluster.scheduler_address, "-o", "out.jsonl", "--json"]
    with held_at_gate(folder, *RUN, *spread) as (process, waiting):
        assert waiting in {nanny.pid for nanny in cluster.workers.values()}
        os.kill(waiting, signal.SIGKILL)
        (folder / "closed").unlink()
        figures, messages = process.communicate()
        assert process.returncode == 0, messages
    assert result_in(folder, json.loads(figures)) == whole
    loads = take_notes(folder, "loaded")
    assert len(loads) == len(set(loads))
