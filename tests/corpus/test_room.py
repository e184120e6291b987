"""Many files at once: reading processes, --exclude, files inside files, scans, and what is said of the rest."""

import subprocess
import sys
import time
from concurrent.futures import CancelledError
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from rebut.cli.app import dispatch
from rebut.core.printed import one_line
from rebut.corpus import workers
from rebut.corpus.gather import Hooks, gather
from rebut.corpus.readers import Reading, Settings, Unreadable, limits, read
from rebut.corpus.skipped import HIDDEN, as_notice, for_seats, summed_up
from rebut.system.errors import UsageError
from tests.support.documents import pdf, zipped
from tests.support.repository import TOKEN, commit, gathered, git, write

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="caps memory, and looks at processes")


def reader_that(monkeypatch, does, cpu_seconds=60):
    """Reading processes in which a file named bad.pdf runs the statement `does`."""
    patch = f"""
import os, time
from rebut.corpus import parsing
real = parsing.read_document
def read(name, *rest):
    if name == "bad.pdf":
        {does}
    return real(name, *rest)
parsing.read_document = read
from rebut.corpus.readers import limits
limits.MAX_CPU_SECONDS = {cpu_seconds}
serve()"""
    start = workers._START.removesuffix("; serve()") + patch
    monkeypatch.setattr(workers, "_START", start)
    return start


@pytest.mark.parametrize(
    ("does", "cause"),
    [
        ("os.abort()", "its reader crashed"),
        pytest.param("while True: pass", "its reader crashed", marks=linux_only),
        pytest.param("bytearray(3_000_000_000)", "too large for the memory that one file", marks=linux_only),
    ],
)
def test_a_file_that_ends_its_reader_costs_that_file_alone(tmp_path, monkeypatch, capfd, does, cause):
    reader_that(monkeypatch, does, cpu_seconds=2)
    monkeypatch.setattr(workers, "_cores", lambda: 1)
    write(tmp_path, {"a.pdf": pdf("Sales rose."), "bad.pdf": pdf("Bad."), "c.pdf": pdf(f"Use {TOKEN} here.")})
    texts, skipped = gathered(tmp_path, context=["."])
    assert texts == {"a.pdf": "Sales rose.\n", "c.pdf": "Use [redacted] here.\n"}
    assert cause in skipped["bad.pdf"]
    assert capfd.readouterr().err == ""


def test_a_huge_pdf_is_not_copied_to_every_core(monkeypatch):
    data = pdf("Sales rose.", "Costs fell.")
    monkeypatch.setattr(workers, "_cores", lambda: 8)
    monkeypatch.setattr(workers, "_LEAST_SHARE", 10)
    monkeypatch.setattr(workers, "_MOST_COPIED", len(data))
    before = set(psutil.Process().children())
    with closing(workers.Workers()) as pool:
        assert pool.read("a.pdf", data, Settings()) == read("a.pdf", data)
        assert len(set(psutil.Process().children()) - before) == 1


def test_idle_cores_share_a_pdf_and_it_reads_the_same(tmp_path, monkeypatch):
    table = "Statement of Income\n(In millions)\nItem\t2031\t2030\nRent\t910\t840\nFuel\t75\t60"
    data = pdf(table, "Wages\t12\t11\nTax\t5\t4", "Sales rose.")
    log = str(tmp_path / "pages.log")
    watch = f"""
import os
from rebut.corpus.readers.printed import pdf
real = pdf._sheet
def sheet(document, index, *rest):
    with open({log!r}, "a") as file:
        print(index, os.getpid(), file=file)
    return real(document, index, *rest)
pdf._sheet = sheet
serve()"""
    monkeypatch.setattr(workers, "_START", workers._START.removesuffix("; serve()") + watch)
    monkeypatch.setattr(workers, "_cores", lambda: 2)
    monkeypatch.setattr(workers, "_LEAST_SHARE", 10)
    with closing(workers.Workers()) as pool:
        assert pool.read("a.pdf", data, Settings()) == read("a.pdf", data)
        with pytest.raises(Unreadable, match="a corrupt PDF"):
            pool.read("cut.pdf", data[:40], Settings())
    pages, readers = zip(*sorted(map(str.split, Path(log).read_text().splitlines())), strict=True)
    assert pages == ("0", "1", "2") and readers[0] == readers[2] != readers[1]


def test_ids_follow_the_names_whichever_file_is_read_first(tmp_path, monkeypatch):
    reader_that(monkeypatch, "time.sleep(0.3)")
    write(tmp_path, {"bad.pdf": pdf("Slow."), "c.txt": "Quick.", "d.txt": "Quick too."})
    seen = []
    hooks = Hooks(progress=lambda *step: seen.append(step[1:]))
    sources = gather(files=["."], context=[], diff=None, folder=tmp_path, hooks=hooks).sources
    assert [(source.id, source.name) for source in sources] == [
        ("S1", "bad.pdf"),
        ("S2", "c.txt"),
        ("S3", "d.txt"),
    ]
    assert (seen[0], seen[-1], sorted(seen)) == ((0, 3), (3, 3), seen)


def test_small_text_files_start_no_process_and_a_large_csv_is_read(tmp_path, monkeypatch):
    write(tmp_path, {"a.md": "# Plan\n", "big/sales.csv": "region,sales\n" + f"{'North' * 60},12\n" * 4000})
    assert list(gathered(tmp_path, context=["big"])[0]) == ["big/sales.csv"]
    monkeypatch.setattr(workers, "_start", lambda: pytest.fail("A process was started"))
    assert list(gathered(tmp_path, files=["a.md"])[0]) == ["a.md"]


def test_a_reading_process_imports_nothing_from_the_current_folder(tmp_path, monkeypatch):
    write(
        tmp_path, dict.fromkeys(["pypdfium2.py", "pickle.py", "sitecustomize.py"], "import os; os._exit(1)")
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", str(tmp_path), *sys.path])
    monkeypatch.setenv("PYTHONPATH", ".")
    assert workers.read_apart("a.pdf", pdf("Sales rose.")).passages[0].text == "Sales rose.\n"


@linux_only
def test_readers_of_an_unguarded_script_end_when_it_is_killed(tmp_path, monkeypatch):
    start = reader_that(monkeypatch, "open('busy', 'w').close(); time.sleep(60)")
    script = (
        f"from rebut.corpus import workers\nworkers._START = {start!r}\nworkers.read_apart('bad.pdf', b'x')"
    )
    write(tmp_path, {"script.py": script})
    with subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path) as parent:
        while not (tmp_path / "busy").exists():
            assert parent.poll() is None
            time.sleep(0.02)
        (child,) = psutil.Process(parent.pid).children()
        parent.kill()
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        try:
            if child.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.02)
    child.kill()
    pytest.fail("The reader outlived its parent")


def test_a_stop_ends_the_readers(tmp_path, monkeypatch):
    reader_that(monkeypatch, "time.sleep(600)")
    write(tmp_path, {"bad.pdf": pdf("Slow."), "c.pdf": pdf("Quick.")})
    monkeypatch.setattr(workers, "_cores", lambda: 2)
    hooks, before = (
        Hooks(progress=lambda _, done, total: done and hooks.stop.set()),
        psutil.Process().children(),
    )
    with pytest.raises(CancelledError):
        gather(files=["."], context=[], diff=None, folder=tmp_path, hooks=hooks)
    assert set(psutil.Process().children()) <= set(before)


@pytest.mark.parametrize(
    ("exclude", "left"),
    [
        (["*.log"], ["a.txt", "old/c.txt"]),
        (["old"], ["a.txt", "b.log"]),
        (["room/old/"], ["a.txt", "b.log"]),
        (["./room/old/c.txt"], ["a.txt", "b.log", "old/d.log"]),
        (["/b.log", "old/*.txt"], ["a.txt", "old/d.log"]),
        (["*.log", "!d.log"], ["a.txt", "old/c.txt", "old/d.log"]),
        (["room/../room/old"], ["a.txt", "b.log"]),
    ],
)
def test_exclude_leaves_paths_out_of_a_folder(tmp_path, exclude, left):
    write(tmp_path / "room", dict.fromkeys(["a.txt", "b.log", "old/c.txt", "old/d.log"], "words"))
    texts, skipped = gathered(tmp_path, context=["room"], exclude=exclude)
    assert list(texts) == [f"room/{name}" for name in left]
    assert set(skipped.values()) == {"left out by --exclude"}


def test_a_pattern_that_matches_nothing_is_named_to_the_user_alone(tmp_path):
    write(tmp_path, {"room/a.md": "a", "room/b.log": "b", "room/c.zip": zipped({"d.tmp": "d", "e.md": "e"})})
    exclude = ["*.log", "b.*", "*.tmp", "salaris*", "!keep.md"]
    skipped = gather(files=[], context=["room"], diff=None, folder=tmp_path, exclude=exclude).skipped
    unused = [line for line in skipped if line.startswith("--exclude")]
    assert list(map(as_notice, unused)) == ["--exclude salaris*: matched no file, so it left nothing out"]
    assert not for_seats(unused)


def test_exclude_covers_a_diff_and_named_files(tmp_path):
    git(tmp_path, "init", "-q")
    commit(tmp_path, {"a.py": "old\n", "deps/uv.lock": "old\n"})
    write(tmp_path, {"a.py": "new\n", "deps/uv.lock": "pinned\n"})
    texts, skipped = gathered(tmp_path, diff="", files=["deps/uv.lock"], exclude=["*.lock"])
    assert list(texts) == ["git diff HEAD", "a.py"]
    assert "pinned" not in texts["git diff HEAD"]
    assert skipped == {"deps/uv.lock": "left out by --exclude"}


def test_files_inside_files_are_sources_under_the_same_rules(tmp_path):
    inner = zipped({"terms.txt": f"Token {TOKEN}", ".env": "A=1", "old/draft.txt": "Draft."})
    outer = {"in.zip": inner, "../../out.txt": "Out.", ".aws/sso/cache/a1.json": "{}"}
    write(tmp_path, {"room.zip": zipped(outer)})
    texts, skipped = gathered(tmp_path, files=["room.zip"], exclude=["old/"], allow_secrets=True)
    assert texts == {"room.zip/in.zip/terms.txt": "Token [redacted]", "room.zip/out.txt": "Out."}
    for name in ("in.zip/.env", ".aws/sso/cache/a1.json"):
        assert skipped[f"room.zip/{name}"] == "likely a secret, by its name"
    assert skipped["room.zip/in.zip/old/draft.txt"] == "left out by --exclude"
    assert [path.name for path in tmp_path.iterdir() if path.suffix] == ["room.zip"]


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("DEPTH", 2, "2 levels of files inside"),
        ("FILES", 13, "13 files inside"),
        ("SIZE", 8000, "0.008 MB when unpacked"),
    ],
)
def test_a_nest_past_a_limit_is_refused_whole(tmp_path, monkeypatch, limit, value, cause):
    monkeypatch.setattr(limits, f"MAX_NEST_{limit}", value)
    monkeypatch.setattr(workers, "_cores", lambda: 1)
    data, suffix = b"words " * 200, "txt"
    for _ in range(3):
        data, suffix = zipped({f"a.{suffix}": data, f"b.{suffix}": data}), "zip"
    write(tmp_path, {"bomb.zip": data, "fine.txt": "Fine."})
    texts, skipped = gathered(tmp_path, context=["."])
    assert (list(texts), list(skipped)) == (["fine.txt"], ["bomb.zip"])
    assert skipped["bomb.zip"].startswith(f"over the limit of {cause}")


class Scanned:
    """A cache that knows each file as so many scanned pages, and its recognised text only once OCR is agreed to."""

    def __init__(self, pages):
        self.pages, self.asked = pages, set()

    def get(self, jobs):
        return list(map(self._reading, jobs))

    def _reading(self, job):
        if not job.settings.ocr:
            return Reading((), scans=self.pages)
        again = job.name in self.asked
        self.asked.add(job.name)
        return Reading(read("a", b"Recognised.")) if again else None


@pytest.mark.parametrize(
    ("pages", "answer", "asks", "reads"), [(25, False, 0, 2), (26, True, 1, 2), (26, False, 1, 0)]
)
def test_above_fifty_scanned_pages_in_all_the_user_is_asked(
    tmp_path, monkeypatch, pages, answer, asks, reads
):
    monkeypatch.setattr("rebut.system.extras._installed", lambda _: True)
    write(tmp_path, {"a.pdf": "a", "b.pdf": "b"})
    asked = []
    hooks = Hooks(agrees=lambda cost: asked.append(cost) or answer, cache=Scanned(pages))
    texts, skipped = gathered(tmp_path, context=["."], hooks=hooks)
    assert asked == ["Reading 52 scanned pages takes about 4 minutes."] * asks
    assert list(texts.values()) == ["Recognised."] * reads
    assert ["--yes" in cause for cause in skipped.values()] == [True] * (2 - reads)


def test_without_the_extra_a_scan_is_named_with_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setattr("rebut.system.extras._installed", lambda _: False)
    write(tmp_path, {"a.pdf": "a"})
    assert "Install it with" in gathered(tmp_path, context=["."], hooks=Hooks(cache=Scanned(1)))[1]["a.pdf"]
    with pytest.raises(UsageError, match=r"Cannot use a\.pdf.*scanned.*Install it with.*\[ocr\]"):
        gathered(tmp_path, files=["a.pdf"], hooks=Hooks(cache=Scanned(1)))


def test_the_install_command_is_for_the_terminal_and_no_report_or_seat(sandbox, monkeypatch, capsys):
    monkeypatch.chdir(sandbox.folder)
    monkeypatch.setattr("rebut.system.extras._installed", lambda _: False)
    monkeypatch.setattr("rebut.system.extras._install_command", lambda _: ["/home/kim/bin/pip"])
    partly_scanned = Reading(read("a", b"Text."), scans=1)
    monkeypatch.setattr(
        "rebut.service.read_cache.ReadCache.get", lambda _, jobs: [partly_scanned] * len(jobs)
    )
    write(sandbox.folder, {"room.pdf": "a"})
    sandbox.agent("one")
    assert dispatch(["ask", "Why?", "--agents", "one", "--files", "room.pdf"]) == 0
    assert "/home/kim/bin/pip" in "".join(capsys.readouterr())
    for format in ("md", "memo", "html"):
        assert dispatch(["show", "--format", format]) == 0
        report = capsys.readouterr().out
        assert "Reading scans needs the" in report and "/home/kim" not in report
    assert "/home/kim" not in sandbox.calls()[0]["prompt"]


def test_a_colon_in_a_name_is_not_taken_for_the_start_of_its_cause(tmp_path):
    write(tmp_path, {"mail.zip": zipped({f"Re: offer {n}.dat": bytes(9) for n in range(9)} | {"a.txt": "a"})})
    skipped = gather(files=["mail.zip"], context=[], diff=None, folder=tmp_path).skipped
    names = ", ".join(f"mail.zip/Re: offer {n}.dat" for n in range(3))
    assert list(map(one_line, summed_up(skipped))) == [f"{names} and 6 more: binary"]


SKIPPED = [
    *(f"img/{number}.bin: binary" for number in range(40)),
    *(f"{name}.xlsx: {HIDDEN}: the sheet 'Layoffs {name}'" for name in "ab"),
    "salaries.csv: left out by --exclude",
    ".git/: version control data",
]


def test_skipped_files_are_summed_up_by_cause():
    assert summed_up(SKIPPED) == [
        f"a.xlsx, b.xlsx: what is {HIDDEN}",
        "img/0.bin, img/1.bin, img/2.bin and 37 more: binary",
        *SKIPPED[-2:],
    ]


@pytest.mark.parametrize(
    ("cause", "notice"),
    [
        ("binary", "Not read: {}: binary"),
        ("a likely secret, masked at line 3", "{}: likely secrets were masked"),
        ("likely secrets, masked at lines 3, 4", "{}: likely secrets were masked"),
        ("a picture on page 21; the rest was read", "Read {}, except: parts that gave no text"),
        (f"{HIDDEN}: a sheet", f"Read {{}}, except: what is {HIDDEN}"),
    ],
)
def test_only_a_file_that_was_not_read_is_called_so(cause, notice):
    lines = [f"{name}: {cause}" for name in "abcdefghi"]
    assert list(map(as_notice, summed_up(lines))) == [notice.format("a, b, c and 6 more")]
    assert as_notice(lines[0]).startswith("Not read") == (cause == "binary")


def test_routine_skips_are_in_the_report_and_not_in_the_terminal(sandbox):
    write(sandbox.folder, {"app/a.py": "a = 1", "app/__init__.py": "", "app/.hg/x": "x", "named.txt": ""})
    done = sandbox.run("ask", "Why?", "--agents", "one", "--context", "app", "named.txt")
    printed = done.stdout + done.stderr
    assert "named.txt: empty" in printed and "__init__" not in printed and ".hg" not in printed
    assert "app/.hg/: version control data" in sandbox.report() and "init" in sandbox.report()
    done = sandbox.run("ask", "Why?", "--agents", "one", "--context", "app", "--exclude", "a.py")
    assert "__init__.py: empty" in done.stdout + done.stderr


def test_seats_learn_what_is_missing_but_no_name_that_was_withheld():
    assert for_seats(SKIPPED[39:]) == "img/39.bin: binary\nSome files or parts were left out on purpose."
    assert "and 37 more: binary" in for_seats(SKIPPED)
    assert for_seats(SKIPPED[-1:]) == ""


def test_running_out_of_memory_is_a_message(sandbox, monkeypatch, capsys):
    def no_room(*_):
        raise RuntimeError("can't start new thread")

    monkeypatch.chdir(sandbox.folder)
    monkeypatch.setattr(workers.ThreadPoolExecutor, "submit", no_room)
    write(
        sandbox.folder, {"a.pdf": pdf("Sales rose."), "rows.jsonl": '{"claim": "Up", "quote": "Sales rose."}'}
    )
    assert dispatch(["check", "rows.jsonl", "--files", "a.pdf"]) == 1
    assert capsys.readouterr().err.startswith("rebut: There is not enough memory.")


class Remembering:
    def __init__(self):
        self.readings, self.asked, self.read = {}, 0, []

    def get(self, jobs):
        self.asked += bool(jobs)
        return [self.readings.get(job) for job in jobs]

    def put(self, job, reading):
        self.readings[job] = reading
        self.read.append(job.name)


def test_small_files_are_looked_up_together_and_each_gets_its_own_reading(tmp_path):
    for number in range(230):
        (tmp_path / f"{number:03}.txt").write_text(f"The rent is {number}.")
    names = [f"{number:03}.txt" for number in range(230)]
    (tmp_path / "missing.txt").symlink_to("nowhere")
    names.insert(120, "missing.txt")
    cache = Remembering()
    gathered(tmp_path, context=names, hooks=Hooks(cache=cache))
    for name in ("100.txt", "121.txt"):
        (tmp_path / name).write_text(f"{name} has changed.")
    cache.asked, cache.read = 0, []
    assert gathered(tmp_path, context=names, hooks=Hooks(cache=cache)) == gathered(tmp_path, context=names)
    assert sorted(cache.read) == ["100.txt", "121.txt"]
    assert cache.asked < 10


@pytest.mark.parametrize("named", ["room", "room/Our terms.htm", "room.zip"])
def test_the_style_sheets_saved_beside_a_page_hide_and_strike(tmp_path, named):
    links = '<link rel=stylesheet href="../Our%20files/a.css?v=2"><link rel=stylesheet href=gone.css>'
    files = {
        "room/Our terms.htm": f"{links}<p>Pay in <b class=old>30</b> 60 days.<p class=own>Our floor is 9.",
        "Our files/a.css": "@import url(more/b.css); .old{text-decoration:line-through}",
        "Our files/more/b.css": "@import 'b.css'; .own{display:none}",
    }
    write(tmp_path, {**files, "room.zip": zipped(files)})
    found = gather(files=[named], context=[], diff=None, folder=tmp_path, exclude=["*.css"])
    ((passage,),) = (source.passages for source in found.sources)
    assert passage.text == "Pay in 30 60 days.\n"
    assert [(passage.text[start:end], standing) for start, end, standing in passage.spans] == [
        ("30", "struck")
    ]
    assert any(HIDDEN in line for line in found.skipped)


def test_a_template_stays_as_written_whatever_its_style_sheet_hides(tmp_path):
    page = "<link rel=stylesheet href=a.css><p class=modal>{{ name }}</p>\n"
    write(tmp_path, {"a.html": page, "a.css": ".modal{display:none}"})
    assert gathered(tmp_path, files=["a.html"]) == ({"a.html": page}, {})
