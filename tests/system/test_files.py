import os
from concurrent.futures import ThreadPoolExecutor

from rebut.system.files import replace_file


def test_a_file_with_the_longest_name_is_replaced_and_stays_private(tmp_path):
    path = tmp_path / ("n" * 255)
    path.touch(0o600)
    replace_file(path, b"a key")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"a key", 0o600)
    assert list(tmp_path.iterdir()) == [path]


def test_a_link_that_was_planted_beside_the_file_is_not_written_through(tmp_path):
    (tmp_path / f".report.md.{os.getpid()}").symlink_to(tmp_path / "elsewhere")
    replace_file(tmp_path / "report.md", b"Sell.")
    assert not (tmp_path / "elsewhere").exists()


def test_threads_that_write_one_file_each_write_it_whole(tmp_path):
    path, contents = tmp_path / "memory.json", [bytes([number]) * 50_000 for number in range(100)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda content: replace_file(path, content), contents))
    assert path.read_bytes() in contents
