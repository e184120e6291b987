import ctypes
import gc
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import settings

from tests.support import clis
from tests.support.environment import CLOSED_URL, FOR_DOWNLOADS, scrubbed
from tests.support.forks import SERVER_ENVIRONMENT
from tests.support.sandbox import Sandbox
from tests.support.vendors import Vendor

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")
# A background job ignores Ctrl-C and `nohup` a hang-up, and the programs that tests start would inherit that.
# They inherit no handler.
signal.signal(signal.SIGINT, signal.default_int_handler)
if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)
sys.dont_write_bytecode = False  # or each worker compiles every test anew
gc.set_threshold(50_000)  # imports and collection make many objects and little garbage


def pytest_configure(config):
    """Quick tests keep their files in memory, where SQLite's syncs cost nothing, if programs may run there."""
    with suppress(OSError):
        memory = os.statvfs("/dev/shm")
        roomy = memory.f_bavail * memory.f_frsize > 2**30 and os.access("/dev/shm", os.W_OK)
        if roomy and not memory.f_flag & os.ST_NOEXEC and config.option.markexpr == "not real":
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", "/dev/shm")


def pytest_collection_finish(session):
    if len(session.items) > 500:  # they take seconds to import, which a few tests would not win back
        SERVER_ENVIRONMENT["PRELOAD_LIBRARIES"] = "1"
    gc.freeze()


def pytest_make_parametrize_id(val):
    """Each worker has a port of its own, and all must name the tests alike."""
    return val.replace(CLOSED_URL, "closed-port") if isinstance(val, str) and CLOSED_URL in val else None


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    """Apart from pytest's numbered folders, all of which it lists to make one more."""
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def isolated(request, homes, monkeypatch):
    """No test sees this machine's keys, agent CLIs, config or Ollama."""
    environment = scrubbed(Path(mkdtemp(dir=homes)))
    if request.node.get_closest_marker("real"):
        environment |= FOR_DOWNLOADS
    for name in [name for name in os.environ if not name.startswith(("PYTEST_", "TEXTUAL_SNAPSHOT_"))]:
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def sandbox(tmp_path, isolated):
    """Two agents, `one` and `two`, are the default pair."""
    sandbox = Sandbox(tmp_path)
    sandbox.agent("one")
    sandbox.agent("two")
    sandbox.defaults(agent_a="one", agent_b="two")
    yield sandbox
    sandbox.clean_up()


@pytest.fixture
def spoiled_memory():
    """glibc overwrites what is freed, so a use of a closed pdfium handle fails each time, and not by chance."""
    set_option, perturb = getattr(ctypes.CDLL(None), "mallopt", lambda *_: None), -6
    set_option(perturb, 165)
    yield
    set_option(perturb, 0)


@pytest.fixture
def vendor():
    with Vendor() as vendor:
        yield vendor


@pytest.fixture(params=clis.REAL)
def cli(request, vendor, monkeypatch, isolated):
    """The name of each real agent CLI, which is put on PATH and pointed at `vendor`."""
    clis.install(request.param, clis.REAL[request.param], vendor, monkeypatch)
    return request.param
