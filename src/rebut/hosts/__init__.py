"""Sets a project up so that a host, such as Claude Code, can call rebut."""

from rebut.hosts.changes import Change, apply
from rebut.hosts.launch import Launch
from rebut.hosts.planning import Plan, plan

__all__ = ["Change", "Launch", "Plan", "apply", "plan"]
