"""Put a decision before several AI models: they argue, and code checks their evidence."""

TYPE_CHECKING = False  # importing `typing` for this would slow every start of the command

if TYPE_CHECKING:
    from rebut.core.events import Event
    from rebut.library import (
        Result,
        ask,
        chat,
        check,
        continue_run,
        debate,
        forget,
        panel,
        recheck,
        resume,
        review,
        say,
        stress,
        sync,
        vote,
    )
    from rebut.system.errors import RebutError, UsageError

__version__ = "0.2.0"
__all__ = [
    "Event",
    "RebutError",
    "Result",
    "UsageError",
    "ask",
    "chat",
    "check",
    "continue_run",
    "debate",
    "forget",
    "panel",
    "recheck",
    "resume",
    "review",
    "say",
    "stress",
    "sync",
    "vote",
]
_HOMES = {"Event": "core.events", "RebutError": "system.errors", "UsageError": "system.errors"}

if not TYPE_CHECKING:  # hidden from type checkers, so that they still catch a misspelt name

    def __dir__() -> list[str]:
        return [*globals(), *__all__]  # for help(), and for completion in a notebook

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name in __all__:
            return getattr(import_module(f"rebut.{_HOMES.get(name, 'library')}"), name)
        if name in import_module("rebut.protocols").job_protocols():
            return import_module("rebut.library").function_for(name)
        raise AttributeError(f"module 'rebut' has no attribute '{name}'")
