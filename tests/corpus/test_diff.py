import os
from unittest.mock import ANY

import pytest

from rebut.system.errors import UsageError
from tests.support.repository import commit, gathered, git, write


@pytest.fixture
def repo(tmp_path):
    git(tmp_path, "init", "-q")
    commit(tmp_path, {"a.py": "one\n", "src/b.py": "two\n"})
    return tmp_path


def test_the_bare_flag_gives_staged_and_unstaged_work_and_lists_untracked_files(repo):
    write(repo, {"a.py": "unstaged\n", "staged.py": "staged\n", "new.py": "x", "more/1": "x", "more/2": "x"})
    git(repo, "add", "staged.py")
    os.utime(repo / "src/b.py", (1, 1))
    texts, skipped = gathered(repo, diff="")
    assert texts == {
        "git diff HEAD": git(repo, "diff", "HEAD"),
        "a.py": "unstaged\n",
        "staged.py": "staged\n",
    }
    assert skipped == dict.fromkeys(["more/", "new.py"], "untracked, so not included in the diff")


def test_a_repository_with_no_commit(tmp_path):
    git(tmp_path, "init", "-q")
    write(tmp_path, {"a.py": "first\n"})
    with pytest.raises(UsageError, match="git add"):
        gathered(tmp_path, diff="")
    git(tmp_path, "add", "a.py")
    texts, _ = gathered(tmp_path, diff="")
    assert "+first" in texts["git diff HEAD"]
    assert texts["a.py"] == "first\n"


@pytest.mark.parametrize("ref", ["main..topic", "main...topic", "main...", "topic^!"])
def test_a_range_gives_files_as_they_are_on_its_new_side(repo, ref):
    git(repo, "branch", "topic")
    commit(repo, {"src/b.py": "on main\n"})
    git(repo, "switch", "-q", "topic")
    commit(repo, {"a.py": "on topic\n", "c.py": "same\n"})
    write(repo, {"a.py": "edited since\n", "untracked": "x"})
    texts, skipped = gathered(repo, diff=ref, files=["a.py", "c.py"])
    assert texts[f"git diff {ref}"] == git(repo, "diff", ref)
    assert texts[f"a.py (at {git(repo, 'rev-parse', 'topic')[:7]})"] == "on topic\n"
    assert (texts["a.py"], texts["c.py"], skipped) == ("edited since\n", "same\n", {})


def test_one_revision_is_compared_with_the_working_tree_from_any_subfolder(repo):
    commit(repo, {"a.py": "committed\n"})
    write(repo, {"src/b.py": "edited\n"})
    texts, _ = gathered(repo / "src", diff="HEAD~1")
    assert list(texts) == ["git diff HEAD~1", str(repo / "a.py"), "b.py"]


def test_the_first_commit_alone(repo):
    assert list(gathered(repo, diff="HEAD^!")[0]) == ["git diff HEAD^!", "a.py", "src/b.py"]


def test_every_kind_of_change(repo):
    commit(repo, {"becomes-link": "file\n", "gone": "gone\n", "latin.txt": "old\n", "mode": "mode\n"})
    git(repo, "mv", "a.py", 'né "w".py')
    (repo / "gone").unlink()
    (repo / "mode").chmod(0o755)
    (repo / "becomes-link").unlink()
    (repo / "becomes-link").symlink_to("mode")
    patch = "diff --git a/x b/x\n"
    write(repo, {"latin.txt": "café\r\n".encode("cp1252"), "logo": bytes(9), "x.patch": patch, "z": "日本\n"})
    git(repo, "add", "--all")
    texts, skipped = gathered(repo, diff="")
    diff = texts.pop("git diff HEAD")
    assert all(line in diff for line in ("-gone\n", "+café\n", "+日本\n", "rename from a.py\n"))
    assert list(texts) == ["latin.txt", "mode", 'né "w".py', "x.patch", "z"]
    assert skipped == {"logo": "binary", "latin.txt": ANY}


def test_a_merge_conflict(repo):
    git(repo, "branch", "topic")
    commit(repo, {"a.py": "ours\n"})
    git(repo, "switch", "-q", "topic")
    commit(repo, {"a.py": "theirs\n", "c.py": "clean\n"})
    git(repo, "switch", "-q", "main")
    with pytest.raises(Exception, match="exit status 1"):
        git(repo, "merge", "-q", "topic")
    texts, _ = gathered(repo, diff="")
    assert "+<<<<<<<" in texts.pop("git diff HEAD")
    assert list(texts) == ["a.py", "c.py"]


def test_a_file_that_is_secret_by_name_is_left_out_of_the_diff(repo):
    commit(repo, {".env": "PASSWORD=hunter2\n"})
    git(repo, "mv", ".env", "renamed")
    with pytest.raises(UsageError, match=r"no change that can be shown.*renamed.*--allow-secrets"):
        gathered(repo, diff="")
    write(repo, {"a.py": "fine\n"})
    texts, skipped = gathered(repo, diff="")
    assert texts == {"git diff HEAD": git(repo, "diff", "a.py"), "a.py": "fine\n"}
    assert set(skipped) == {"renamed"}


def test_git_config_changes_nothing(repo):
    commit(repo, {".gitattributes": "*.py diff=mine"})
    write(repo, {"a.py": "new\n"})
    plain = gathered(repo / "src", diff="")
    for name in ("diff.external", "diff.mine.command", "diff.mine.textconv"):
        git(repo, "config", name, "echo driver")
    for name, value in {"color.diff": "always", "diff.noprefix": "true", "diff.relative": "true"}.items():
        git(repo, "config", name, value)
    assert gathered(repo / "src", diff="") == plain


@pytest.mark.parametrize(
    ("ref", "message"),
    [
        ("", "shows no changes"),
        ("main..main", "shows no changes"),
        ("mian", "Did you mean 'main'"),
        ("main..nowhere", "knows no revision"),
        ("a.py", "knows no revision"),
        ("^main", "no two sides"),
        ("f" * 40, "failed"),
        ("--output=written", "is not one"),
    ],
)
def test_a_bad_ref_is_a_usage_error(repo, ref, message):
    with pytest.raises(UsageError, match=message):
        gathered(repo, diff=ref)
    assert not (repo / "written").exists()


def test_no_repository_or_no_git(tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="needs a git repository"):
        gathered(tmp_path, diff="")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match="Install git"):
        gathered(tmp_path, diff="")


def test_touched_html_and_json_are_read_as_code(repo):
    files = {"a.html": "<p class=x>Hi</p>\n", "a.json": '{"a": 1}\n'}
    write(repo, files)
    git(repo, "add", ".")
    texts, _ = gathered(repo, diff="")
    assert {name: texts[name] for name in files} == files


def test_a_tracked_report_is_left_out(repo):
    reports = [".rebut/old.debate.md", "docs/2025-01-01-x.ask.md"]
    commit(repo, dict.fromkeys(reports, "An old verdict.\n"))
    write(repo, dict.fromkeys(reports, "A new verdict.\n") | {"a.py": "fine\n"})
    texts, skipped = gathered(repo, diff="", output_dir=repo / "docs")
    assert "verdict" not in "".join(texts.values()) and list(skipped) == reports
