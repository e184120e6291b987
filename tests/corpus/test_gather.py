import hashlib
import os

import pytest

from rebut.corpus.gather import gather
from rebut.corpus.readers.limits import MAX_PLAIN
from rebut.protocols import REGISTRY
from rebut.system.errors import UsageError
from tests.support.repository import PRIVATE_KEY, TOKEN, commit, gathered, git, write


def test_sources_are_numbered_in_a_stable_order_and_each_is_read_once(tmp_path):
    git(tmp_path, "init", "-q")
    commit(tmp_path, {"z.txt": "z\r\n", "a/in.txt": "in", "b.txt": "b", "touched.txt": "old"})
    write(tmp_path, {"touched.txt": "new"})
    files = ["z.txt", "./a/../z.txt", str(tmp_path / "z.txt")]
    sources = gather(
        files=files, context=[".", "a"], diff="", folder=tmp_path, inline={"stdin": b"x"}
    ).sources
    assert [(source.id, source.name, source.kind) for source in sources] == [
        ("S1", "git diff HEAD", "diff"),
        ("S2", "stdin", "file"),
        ("S3", "z.txt", "file"),
        ("S4", "touched.txt", "file"),
        ("S5", "b.txt", "file"),
        ("S6", "a/in.txt", "file"),
    ]
    assert sources[2].sha256 == hashlib.sha256(b"z\r\n").hexdigest()


def test_a_file_outside_the_folder_has_its_full_name(tmp_path):
    write(tmp_path, {"out.txt": "out", "work/in.txt": "in"})
    assert gathered(tmp_path / "work", files=["../out.txt"]) == ({str(tmp_path / "out.txt"): "out"}, {})


@pytest.mark.parametrize("option", ["files", "context"])
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("docs/plna.md", "Did you mean 'docs/Plan.md'"),
        ("dosc/PLAN.MD", "Did you mean 'docs/Plan.md'"),
        ("zzz", "no file or folder 'zzz'"),
        ("docs/Plan.md/x", "no file or folder"),
        pytest.param("x" * 5000, "no file or folder", id="long"),
        ("a\0b", "no file or folder"),
        ("", "is empty"),
    ],
)
def test_a_missing_path_is_an_error(tmp_path, option, name, message):
    write(tmp_path, {"docs/Plan.md": "plan"})
    with pytest.raises(UsageError, match=message):
        gathered(tmp_path, **{option: [name]})


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_bytes(bytes(99)), "binary"),
        (lambda path: path.touch(), "empty"),
        (lambda path: (path.touch(), os.truncate(path, MAX_PLAIN + 1)), "over the limit of 20 MB"),
        (lambda path: path.symlink_to("gone"), "unreadable"),
        (lambda path: path.symlink_to(path), "unreadable"),
        (lambda path: path.symlink_to(os.devnull), "not a regular file"),
    ],
)
def test_an_unreadable_file_is_an_error_in_files_and_a_skip_in_context(tmp_path, make, cause):
    make(tmp_path / "bad")
    with pytest.raises(UsageError, match=f"bad: it is {cause}"):
        gathered(tmp_path, files=["bad"])
    texts, skipped = gathered(tmp_path, context=["bad"])
    assert not texts
    assert skipped["bad"].startswith(cause)


def test_empty_stdin_is_an_error(tmp_path):
    with pytest.raises(UsageError, match="stdin: it is empty"):
        gathered(tmp_path, inline={"stdin": b""})


def test_a_named_file_may_be_a_pipe(tmp_path):
    reading, writing = os.pipe()
    os.write(writing, b"piped")
    os.close(writing)
    name = f"/dev/fd/{reading}"
    assert gathered(tmp_path, files=[name, name]) == ({name: "piped"}, {})
    os.close(reading)


def test_a_folder_lists_all_that_it_skips(tmp_path):
    root = tmp_path / "root"
    write(tmp_path, {"outside.txt": "outside"})
    report = "20260101T000000Z-plan.debate.md"
    kept = {"Makefile": "all:", "notes.odd": "notes", "out/mine.md": "mine\n"}
    write(root, kept)
    write(root, dict.fromkeys([".git/HEAD", ".rebut/a", "env/pyvenv.cfg", "node_modules/a/b.js"], "x"))
    write(root, {f"out/{report}": "x", "img/a.ico": bytes(9), "img/b/c.ico": bytes(9), "blank": ""})
    (root / "big.txt").touch()
    os.truncate(root / "big.txt", MAX_PLAIN + 1)
    os.mkfifo(root / "fifo")
    for name, target in {"away": "../outside.txt", "up": ".", "self": "self", "twin": "Makefile"}.items():
        (root / name).symlink_to(target)
    assert gathered(root, files=["."], output_dir=root / "out") == (
        kept,
        {
            ".git/": "version control data",
            ".rebut/": "rebut's own output",
            f"out/{report}": "rebut's own output",
            "env/": "a virtual environment",
            "node_modules/": "installed packages",
            "img/a.ico": "binary",
            "img/b/c.ico": "binary",
            "blank": "empty",
            "big.txt": "over the limit of 20 MB",
            "fifo": "not a regular file",
            "away": "a link that leaves the folder",
            "up": "a link that loops",
            "self": "a link that is broken or loops",
            "twin": "a link to Makefile",
        },
    )


@pytest.mark.parametrize("protocol", REGISTRY)
def test_no_protocols_report_is_read_back(tmp_path, protocol):
    write(tmp_path, {f"2026-01-01T00-00-00Z-plan.{protocol}.md": "report", "plan.md": "plan\n"})
    assert list(gathered(tmp_path, context=["."], output_dir=tmp_path)[0]) == ["plan.md"]


def test_an_empty_folder_is_listed(tmp_path):
    (tmp_path / "docs").mkdir()
    assert gathered(tmp_path, files=["docs"]) == ({}, {"docs/": "empty"})


def test_what_passes_the_total_of_all_inputs_is_listed(tmp_path, monkeypatch):
    monkeypatch.setattr("rebut.corpus.gather.MAX_TOTAL", 2_000)
    write(tmp_path, dict.fromkeys(["a/1", "a/2", "a/3", "a/z/1", "a/z/2", "b/1"], "words\n" * 150))
    texts, skipped = gathered(tmp_path, context=["a", "b"])
    assert list(texts) == ["a/1", "a/2"]
    assert skipped == dict.fromkeys(
        ["a/3", "a/z/1", "a/z/2", "b/1"], "past the limit of 0.002 MB of text for all inputs"
    )


def test_odd_names_stay_one_printable_line(tmp_path):
    write(tmp_path, {"a\n\x1b[2J.txt": "a", os.fsdecode(b"caf\xe9"): "b", "日本　語.txt": "c"})
    assert set(gathered(tmp_path, context=["."])[0]) == {r"a\n\x1b[2J.txt", r"caf\udce9", "日本　語.txt"}


@pytest.mark.parametrize(
    "name",
    [
        *(".env", ".env.local", "prod.env", "id_ed25519", "tls.KEY", ".netrc"),
        *("secrets.yaml", "credentials.json", "db_password.txt", ".aws/config"),
    ],
)
def test_a_file_that_is_secret_by_name_is_read_only_when_named_and_allowed(tmp_path, name):
    write(tmp_path, {name: "PASSWORD=hunter2"})
    for options in ({"context": ["."]}, {"context": [name]}, {"files": ["."], "allow_secrets": True}):
        texts, skipped = gathered(tmp_path, **options)
        assert not texts
        assert list(skipped.values()) == ["likely a secret, by its name"]
    for options in ({"files": [name]}, {"inline": {name: b"x"}}):
        with pytest.raises(UsageError, match=f"{name}.*--allow-secrets"):
            gathered(tmp_path, **options)
    texts, skipped = gathered(tmp_path, files=[".", name], allow_secrets=True)
    assert texts == {name: "PASSWORD=hunter2"}
    assert name not in skipped


@pytest.mark.parametrize(
    ("name", "content", "kept"),
    [
        ("account.json", '{"private_key": "' + PRIVATE_KEY.replace("\n", "\\n") + '"}', "private_key: "),
        ("settings.py", f"TOKEN = '{TOKEN}'", "TOKEN = '[redacted]'"),
        ("wide.ps1", f"$token = '{TOKEN}'\r\n".encode("utf-16"), "$token = '[redacted]'"),
        (".env.example", "KEY=sk-ant-" + "api03-Zq8Lm2Xv9Rt4Kp7Wn1Bc5Hd3", "KEY=[redacted]"),
        ("aws.sh", "export ID=AKIA" + "Q3EGRT5Y7UJ2LMNB", "export ID=[redacted]"),
        ("users.csv", "user,password\nann,hunter\n", "ann | [redacted]"),
        ("users.json", '[{"id": 1, "password": "hunter"}, {"id": 2, "password": "x y"}]', "2 | [redacted]"),
        ("app.json", '{"db": {"password": "correct horse", "port": 1}}', "db.password: [redacted]\n"),
        ("app.jsonl", '{"user": "ann", "password": "hunter", "id": 1}', "password: [redacted] | id"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_holds_a_secret_is_masked_unless_named_and_allowed(tmp_path, name, content, kept):
    write(tmp_path, {name: content})
    for options in ({"context": ["."], "allow_secrets": True}, {"context": [name]}, {"files": [name]}):
        texts, skipped = gathered(tmp_path, **options)
        assert kept in texts[name] and "MIIE" not in texts[name]
        assert "masked at" in skipped[name]
    texts, skipped = gathered(tmp_path, files=[".", name], allow_secrets=True)
    assert "[redacted]" not in texts[name] and not skipped


@pytest.mark.parametrize("lead", ["", "KEY=", "the key is "])
@pytest.mark.parametrize("end", ["", "\r\n"])
def test_a_secret_added_to_a_log_in_utf_16_is_found(tmp_path, lead, end):
    key = "ghp_" + "aB3dE5gH7jK9" * 3
    (tmp_path / "build.log").write_bytes(
        b"a line of the log\r\n" * 5000 + f"{lead}{key}{end}".encode("utf-16-le")
    )
    texts, skipped = gathered(tmp_path, context=["."])
    assert "aB3dE5" not in texts["build.log"].replace(" ", "")
    assert "masked at line 5001" in skipped["build.log"]


def test_a_link_does_not_disguise_a_secret(tmp_path):
    write(tmp_path, {".env": "PASSWORD=x"})
    (tmp_path / "notes.txt").symlink_to(".env")
    assert gathered(tmp_path, context=[".", "notes.txt"])[0] == {}


def test_ordinary_code_is_no_secret(tmp_path):
    files = {
        "tokenizer.py": "token = next(tokens)",
        "secrets.py": "API_KEY = os.environ['API_KEY']",
        "credentials.go": 'const heading = "-----BEGIN PRIVATE KEY-----"',
        "passwords.md": "Use ghp_" + "x" * 36 + " or AKIAIOSFODNN7EXAMPLE.\n",
        "bin/rotate-secrets": "#!/bin/sh",
        ".env.example": "KEY=sk-ant-your-key-goes-here-in-this-place",
        "id_rsa.pub": "ssh-rsa AAAA",
        "style.css": ".task-0123456789abcdef0123456789abcdef {}",
    }
    write(tmp_path, files)
    assert gathered(tmp_path, context=["."]) == (files, {})
