"""Which files a change brings: generated ones, staged ones, and all that a review reads."""

import shutil

import pytest

from rebut.corpus.gather import gather
from rebut.corpus.readers import limits
from rebut.corpus.skipped import GENERATED, unread_changes
from rebut.system.errors import UsageError
from tests.support.repository import TOKEN, commit, gathered, git, write


@pytest.fixture
def repo(tmp_path):
    folder = tmp_path / "repo"
    write(folder, {"a.py": "one\n", "src/b.py": "two\n", "uv.lock": "old pin\n"})
    git(folder, "init", "-q")
    commit(folder, {})
    return folder


def test_generated_files_are_named_and_their_size_does_not_count(repo, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PLAIN", 5_000)
    made = ["uv.lock", "web/package-lock.json", "[é] *.min.js", "api_pb2.py", "go.sum"]
    commit(repo, {"lock.py": "by hand\n", **{name: f"{name} pin\n" * 2_000 for name in made}})
    texts, skipped = gathered(repo, diff="HEAD^!")
    assert texts == {"git diff HEAD^!": git(repo, "diff", "HEAD^!", "lock.py"), "lock.py": "by hand\n"}
    assert skipped == dict.fromkeys(made, GENERATED)


def test_a_generated_file_is_shown_if_it_is_named_or_alone(repo):
    write(repo, {"uv.lock": "new pin\n"})
    assert "+new pin" in gathered(repo, diff="")[0]["git diff HEAD"]
    write(repo, {".rebut/report.md": "own\n", "src/b.py": "excluded\n"})
    assert "+new pin" in gathered(repo, for_review=True, exclude=["b.py"])[0]["git diff main"]
    write(repo, {"a.py": "edited\n", "src/b.py": "two\n"})
    shutil.rmtree(repo / ".rebut")
    texts, skipped = gathered(repo / "src", diff="", files=["../uv.lock"])
    assert (texts["git diff HEAD"], skipped) == (git(repo, "diff"), {})


def test_only_the_base_says_what_is_generated(repo):
    commit(
        repo,
        {
            ".gitattributes": "uv.lock -linguist-generated\n",
            "src/.gitattributes": "b.* linguist-generated=true\n",
        },
    )
    git(repo, "mv", "a.py", "a.min.js")
    own_word = {".gitattributes": "* linguist-generated\n", "c.py": "# @generated, DO NOT EDIT\n"}
    commit(repo, {**own_word, "src/b.py": "made\n", "uv.lock": "new pin\n"})
    texts, skipped = gathered(repo, diff="HEAD~1")
    assert skipped == {"src/b.py": GENERATED}
    assert texts.keys() == {"git diff HEAD~1", ".gitattributes", "a.min.js", "c.py", "uv.lock"}


def test_staged_work_is_read_from_the_index_that_git_names(repo, monkeypatch):
    with pytest.raises(UsageError, match="git add"):
        gathered(repo, staged=True)
    shutil.copy(repo / ".git/index", repo / ".git/next-index")
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/next-index")  # as in the hook of `git commit FILE`
    write(repo, {"a.py": "staged\n"})
    git(repo, "add", "a.py")
    write(repo, {"a.py": "edited since\n", "src/b.py": "unstaged\n", "new.py": "x\n"})
    patch = git(repo, "diff", "--staged")
    assert gathered(repo, staged=True) == ({"git diff --staged": patch, "a.py (at index)": "staged\n"}, {})
    assert gathered(repo, staged=True, for_review=True)[0]["src/b.py (at index)"] == "two\n"


def test_a_conflict_in_the_index_is_named(repo):
    git(repo, "branch", "topic")
    commit(repo, {"a.py": "ours\n"})
    git(repo, "switch", "-q", "topic")
    commit(repo, {"a.py": "theirs\n"})
    git(repo, "read-tree", "-m", "HEAD~1", "HEAD", "main")
    with pytest.raises(UsageError, match=r"a\.py has a merge conflict"):
        gathered(repo, staged=True)
    assert "+ours" not in gathered(repo, diff="HEAD~1")[0]["git diff HEAD~1"]


def test_a_review_takes_the_branch_with_its_new_files_and_names_what_it_lacks(repo):
    commit(repo, {".gitignore": "*.log\n", "logo.png": b"\x89PNG\0", "data.bin": b"\0\1", "id_rsa": "key\n"})
    git(repo, "switch", "-qc", "topic")
    write(repo, {"a.py": "committed\n"})
    git(repo, "commit", "-qam", f"Count from zero with {TOKEN}")
    new = {
        "new/é b.py": "untracked\n",
        "x.log": "ignored\n",
        ".env": "KEY=1\n",
        "dump.sql": "x" * 2 * limits.MB,
    }
    write(repo, {**new, ".rebut/report.md": "own\n", **{f"venv/{n}.py": "x" for n in range(201)}})
    index = (repo / ".git/index").read_bytes()
    result = gather(files=(), context=(), diff=None, folder=repo / "src", for_review=True)
    assert [(source.name, source.tier) for source in result.sources] == [
        ("git diff main", 0),
        ("commit messages", 0),
        ("a.py", 1),
        ("new/é b.py", 1),
        (".gitignore", 3),
        ("src/b.py", 3),
    ]
    patch, log = (source.passages[0].text for source in result.sources[:2])
    assert "+committed" in patch and "+untracked" in patch
    assert "Count from zero" in log and TOKEN not in log and "Change" not in log
    assert result.sources[0].commit == git(repo, "rev-parse", "HEAD").strip()
    assert unread_changes(result.skipped) == [".env", "dump.sql", "venv/"]
    assert (repo / ".git/index").read_bytes() == index


def test_a_review_of_a_range_reads_the_repository_as_it_was_then(repo):
    commit(repo, {"a.py": "reviewed\n"})
    head = git(repo, "rev-parse", "HEAD")[:7]
    commit(repo, {"src/b.py": "later\n", "c.py": "later\n"})
    texts, _ = gathered(repo, diff="HEAD~1^!", for_review=True)
    assert list(texts)[2:] == ["a.py", f"src/b.py (at {head})"]
    assert texts[f"src/b.py (at {head})"] == "two\n"


def test_a_review_follows_no_link_that_replaced_a_tracked_file(repo, tmp_path):
    write(tmp_path, {"outside/b.py": "private\n"})
    git(repo, "update-index", "--assume-unchanged", "src/b.py")
    (repo / "src/b.py").unlink()
    (repo / "src/b.py").symlink_to(tmp_path / "outside/b.py")
    write(repo, {"a.py": "edited\n"})
    assert list(gathered(repo, for_review=True)[0]) == ["git diff main", "a.py"]
    shutil.rmtree(repo / "src")
    (repo / "src").symlink_to(tmp_path / "outside")
    assert "private\n" not in gathered(repo, for_review=True)[0].values()


def test_a_review_of_nothing_has_no_source_and_one_before_the_first_commit_has_all(repo, tmp_path):
    assert gathered(repo, for_review=True) == ({}, {})
    write(tmp_path, {"new/a.py": "first\n"})
    git(tmp_path / "new", "init", "-q")
    assert "+first" in gathered(tmp_path / "new", for_review=True)[0]["git diff HEAD"]


def test_the_default_branch_is_the_remotes_and_a_shallow_clone_gets_advice(repo, tmp_path):
    git(repo, "branch", "-m", "develop")
    git(repo, "switch", "-qc", "topic")
    commit(repo, {"a.py": "on topic\n"})
    with pytest.raises(UsageError, match="which branch is the default"):
        gathered(repo, for_review=True)
    git(repo, "switch", "-q", "develop")
    git(tmp_path, "clone", "-q", "-b", "topic", repo.as_uri(), "whole")
    assert "+on topic" in gathered(tmp_path / "whole", for_review=True)[0]["git diff origin/develop"]
    git(tmp_path, "clone", "-q", "--depth=1", "-b", "topic", repo.as_uri(), "shallow")
    with pytest.raises(UsageError, match=r"shallow.*fetch-depth: 0"):
        gathered(tmp_path / "shallow", for_review=True)


def test_a_program_that_git_calls_binary_is_never_passed_as_read(repo):
    write(repo, dict.fromkeys(["a.py", "new.js", "logo.ico"], b"run() /*" + b"\0\0\0\1\2" * 99 + b"*/"))
    result = gather(files=(), context=(), diff=None, folder=repo, for_review=True)
    assert unread_changes(result.skipped) == ["a.py", "new.js"]


def test_a_lone_carriage_return_starts_no_line_of_a_patch_or_of_its_file(repo):
    write(repo, {"a.py": "# note\r-os.system(x)\rdiff --git a/b b/b\nlast\r\n"})
    texts, _ = gathered(repo, for_review=True)
    assert texts["a.py"] == "# note␍-os.system(x)␍diff --git a/b b/b\nlast\n"
    assert texts["git diff main"].endswith("\n+# note␍-os.system(x)␍diff --git a/b b/b\n+last\n")


def test_code_cannot_hide_in_rebuts_folder_or_behind_an_excluded_name(repo):
    commit(repo, {"vendor/lib.py": "kept = 1\n" * 9})
    git(repo, "mv", "vendor/lib.py", "src/lib.py")
    commit(repo, {"src/.rebut/run.py": "hidden = 1\n", "src/lib.py": "kept = 1\n" * 9 + "added = 1\n"})
    result = gather(files=(), context=(), diff="HEAD^!", folder=repo, for_review=True, exclude=["vendor"])
    patch = result.sources[0].passages[0].text
    assert "+hidden = 1" in patch and "vendor" not in patch
    assert unread_changes(result.skipped) == ["src/lib.py"]


def test_an_excluded_folder_outside_the_working_one_covers_its_changes(repo):
    commit(repo, {"plans/q3/secret.md": "Layoffs.\n", "a.py": "edited\n"})
    texts, skipped = gathered(repo / "src", diff="HEAD^!", exclude=["../plans"])
    assert "Layoffs" not in "".join(texts.values())
    assert list(skipped.values()) == ["left out by --exclude"]
    assert (
        "a.py" in gathered(repo, diff="HEAD^!", exclude=[str(repo)])[0]
    )  # a pattern from the working folder
