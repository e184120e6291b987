"""A panel as its files define it. The plan stores this, so a resume needs no file."""

from typing import Literal

from rebut.core.value import Value

SEARCH_WEB = "search-web"  # the built-in skill, and its one tool
TOOLS = (
    "tama_http_get",
    "tama_http_post",
    "tama_files_read",
    "tama_files_write",
    "tama_bash",
    "tama_mem_set",
    "tama_mem_get",
    "tama_mem_append",
    SEARCH_WEB,
)


class Member(Value):
    """One AGENT.md."""

    name: str
    pattern: Literal["debate", "oneshot", "react"]
    description: str = ""
    instructions: str = ""
    agents: tuple[str, ...] = ()
    rounds: int = 1
    judge: str = ""
    max_iter: int = 10
    uses: tuple[str, ...] = ()


class Skill(Value):
    name: str
    description: str = ""
    instructions: str = ""
    tools: tuple[str, ...] = ()


class Panel(Value):
    """The entry, and only what it depends on. `search-web` is among `skills` only if the project has its own."""

    entry: str
    members: dict[str, Member]
    skills: dict[str, Skill] = {}
