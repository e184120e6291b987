"""A panel's tools for files, shared memory and the shell. All of it is on disk, so it survives a resume."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

from pydantic import Field

from rebut.core.source import Source
from rebut.corpus.workers import read_apart
from rebut.speakers.process import find_program, run_process
from rebut.system.errors import RebutError
from rebut.system.files import make_output_folder, replace_file
from rebut.system.programs import on_path
from rebut.turns.arguments import Arguments
from rebut.turns.tools import CALL_KEY, Found, Tool

_LARGEST_FILE = 20_000_000
_SHELL_SECONDS = 120
_SHELL_VARIABLES = ("PATH", "LANG", "TMPDIR", "SYSTEMROOT")  # no key may reach a command that a model wrote


class _File(Arguments):
    path: str = Field(description="a path inside the workspace")


class _NewFile(_File):
    content: str = Field(description="its text")


class _Key(Arguments):
    key: str = Field(description="its name")


class _NewValue(_Key):
    value: str = Field(description="text")


class _NewItem(_Key):
    item: Any


class _Command(Arguments):
    command: str = Field(description="the command")


class Workspace:
    def __init__(self, output_dir: Path, run: str) -> None:
        self._output_dir = output_dir
        self._folder = output_dir / "workspaces" / run
        self._memory = self._folder.with_suffix(".memory.json")

    def tools(self) -> list[Tool]:
        return [
            self._tool("tama_files_read", "Read a file.", _File, self._read),
            self._tool("tama_files_write", "Write a file.", _NewFile, self._write),
            self._tool("tama_mem_set", "Store a value for all members.", _NewValue, self._set),
            self._tool("tama_mem_get", "Get a stored value.", _Key, self._get),
            self._tool("tama_mem_append", "Add an item to a stored list.", _NewItem, self._append),
            self._tool("tama_bash", "Run a shell command in the workspace.", _Command, self._shell),
        ]

    def _tool(
        self, name: str, description: str, takes: type[Arguments], work: Callable[[Any], Awaitable[Found]]
    ) -> Tool:
        async def run(arguments: Arguments) -> Found:
            try:
                make_output_folder(self._output_dir)
                self._folder.mkdir(parents=True, exist_ok=True)
                return await work(arguments)
            except (OSError, ValueError) as error:
                raise RebutError(f"{getattr(error, 'strerror', None) or error}.") from None

        return Tool(name, description, takes, run, stateful=True)

    def _inside(self, written: str) -> Path:
        root = os.path.realpath(self._folder)
        path = Path(os.path.realpath(Path(root, written)))
        if not path.parent.is_relative_to(root):
            raise RebutError(
                f"'{written}' is outside the workspace.", "Use a relative path, with no link out of it."
            )
        return path

    async def _read(self, arguments: _File) -> Found:
        path = self._inside(arguments.path)
        if not path.is_file() or path.stat().st_size > _LARGEST_FILE:
            raise RebutError(
                f"There is no file '{arguments.path}' of at most {_LARGEST_FILE // 10**6} MB in the workspace."
            )
        return Found(
            sources=[await _source(f"workspace file {arguments.path}", path.name, path.read_bytes())]
        )

    async def _write(self, arguments: _NewFile) -> Found:
        replace_file(self._inside(arguments.path), arguments.content.encode())
        return Found(f"Wrote {arguments.path}.")

    async def _shell(self, arguments: _Command) -> Found:
        environment = {name: os.environ[name] for name in _SHELL_VARIABLES if name in os.environ}
        shell = find_program("bash" if on_path("bash") else "sh", self._folder)
        try:
            async with asyncio.timeout(_SHELL_SECONDS):
                finished = await run_process(
                    [shell, "-c", arguments.command],
                    stdin="",
                    folder=self._folder,
                    environment=environment | {"HOME": str(self._folder), "REBUT_INSIDE": "1"},
                    on_text=lambda _: None,
                )
        except TimeoutError:
            raise RebutError(f"The command was stopped after {_SHELL_SECONDS} s.") from None
        status = f"Exit status {finished.code}. {finished.stderr}".strip()
        if not finished.stdout.strip():
            return Found(status)
        name = f"output of: {arguments.command[:80]}"
        try:
            return Found(status, [await _source(name, "output.txt", finished.stdout.encode())])
        except RebutError as error:
            return Found(f"{status}\nIts output cannot be shown. {error}")

    def _remembered(self) -> dict[str, Any]:
        """Its `values`, and the `calls` that stored them."""
        if not self._memory.exists():
            return {"values": {}, "calls": []}
        return dict(json.loads(self._memory.read_text()))

    def _remember(self, key: str, value: object) -> Found:
        memory = self._remembered()
        if (call := CALL_KEY.get()) not in memory["calls"]:  # or a resume could append an item twice
            memory = {"values": memory["values"] | {key: value}, "calls": [*memory["calls"], call]}
            replace_file(self._memory, json.dumps(memory).encode())
        return Found(f"Stored '{key}'.")

    async def _set(self, arguments: _NewValue) -> Found:
        return self._remember(arguments.key, arguments.value)

    async def _append(self, arguments: _NewItem) -> Found:
        earlier = self._remembered()["values"].get(arguments.key, [])
        return self._remember(
            arguments.key, [*(earlier if isinstance(earlier, list) else [earlier]), arguments.item]
        )

    async def _get(self, arguments: _Key) -> Found:
        value = self._remembered()["values"].get(arguments.key, "")
        return Found(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


async def _source(name: str, file_name: str, content: bytes) -> Source:
    passages = (await asyncio.to_thread(read_apart, file_name, content)).passages
    return Source(
        id="", name=name, sha256=sha256(content).hexdigest(), kind="tool", private=True, passages=passages
    )
