"""The agent CLIs, in the order in which they are seated. Each has a module of its name."""

from typing import NamedTuple


class Cli(NamedTuple):
    program: str
    family: str  # who makes its default model
    install: str  # the command that installs it
    login: str  # how to log in, as the start of a sentence
    context_tokens: int  # for a model whose window nobody states


CLIS: dict[str, Cli] = {
    "claude": Cli(
        program="claude",
        family="anthropic",
        install="npm install -g @anthropic-ai/claude-code",
        login="Run `claude auth login`",
        context_tokens=200_000,
    ),
    "codex": Cli(
        program="codex",
        family="openai",
        install="npm install -g @openai/codex",
        login="Run `codex login`",
        context_tokens=256_000,
    ),
    "gemini": Cli(
        program="gemini",
        family="google",
        install="npm install -g @google/gemini-cli",
        login="Run `gemini` and sign in",
        context_tokens=1_000_000,
    ),
    "opencode": Cli(
        program="opencode",
        family="opencode",
        install="npm install -g opencode-ai",
        login="Run `opencode auth login`",
        context_tokens=128_000,
    ),
    "antigravity": Cli(
        program="agy",
        family="google",
        install="curl -fsSL https://antigravity.google/cli/install.sh | bash",
        login="Run `agy` and sign in",
        context_tokens=200_000,
    ),
    "vibe": Cli(
        program="vibe",
        family="mistral",
        install="uv tool install mistral-vibe",
        login="Run `vibe --setup`",
        context_tokens=200_000,
    ),
}
