from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tests.support.repository import commit, gathered, git, write

FILES = ["a.log", "b", "a/b.log", "a/c", "a/a/a", "a/b/a.log", "a/b/c/b", "c/a", "c/b/a b", "c/b/#c"]
GLOBS = st.sampled_from(["a", "b", "c", "*", "**", "*.log", "?", "[ab]", "[!a]", "a*", "a\\ b", "\\#c"])
PATTERNS = st.tuples(
    st.sampled_from(["", "", "!", "/", "!/", "#"]),
    st.lists(GLOBS, min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "", "/", " ", "\r"]),
).map("".join)
RULES = st.lists(PATTERNS, max_size=4).map("\n".join)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(RULES, RULES, RULES)
@example("", "*.log\n!a/", "")
@example("", "*\n!*/\n!*.log", "")
@example("*.log", "a/\n!a/c", "!b.log")
@example("*.log", "!\n[a\n[z-a]\nb\\", "!b.log")
def test_a_folder_gives_the_files_that_git_sees(tmp_path, exclude, top, nested):
    if not (tmp_path / ".git").exists():
        git(tmp_path, "init", "-q")
        write(tmp_path, dict.fromkeys(FILES, "text"))
    write(tmp_path, {".git/info/exclude": exclude, ".gitignore": top, "a/.gitignore": nested})
    seen = git(tmp_path, "ls-files", "--others", "--exclude-standard", "-z").split("\0")
    assert set(gathered(tmp_path, context=["."])[0]) & set(FILES) == set(seen) & set(FILES)


def test_rules_come_from_parents_up_to_the_repository_and_a_folder_is_one_line(tmp_path):
    root = tmp_path / "root"
    write(
        tmp_path, {".gitignore": "*.py", "root/.gitignore": "/app/src/build/", "root/app/.gitignore": "*.log"}
    )
    git(root, "init", "-q")
    write(root / "app/src", dict.fromkeys(["a.py", "a.log", "build/1", "build/2", "cache/1"], "x"))
    write(root, {"app/src/cache/.gitignore": "*"})
    assert gathered(root / "app", context=["src"]) == (
        {"src/a.py": "x"},
        dict.fromkeys(["src/a.log", "src/build/", "src/cache/"], "ignored by git"),
    )


def test_what_is_named_is_read_although_ignored(tmp_path):
    git(tmp_path, "init", "-q")
    write(tmp_path, {".gitignore": "build/\n*.log", "build/a": "x", "build/b.log": "x", "c.log": "x"})
    assert gathered(tmp_path, context=["build", "c.log"]) == (
        {"build/a": "x", "c.log": "x"},
        {"build/b.log": "ignored by git"},
    )


def test_a_worktree_uses_its_repositorys_exclude_file(tmp_path):
    git(tmp_path, "init", "-q", "main")
    commit(tmp_path / "main", {"a": "x"})
    git(tmp_path / "main", "worktree", "add", "-q", "../other")
    write(tmp_path, {"main/.git/info/exclude": "mine", "other/mine": "x"})
    assert gathered(tmp_path / "other", context=["."])[0] == {"a": "x"}
