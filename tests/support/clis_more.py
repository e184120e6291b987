"""How to try the real opencode, gemini and vibe on loopback."""

import json

import tomlkit

from tests.support.clis import Real, write
from tests.support.vendors import KEY


def _extend(path, settings):
    write(path, json.loads(path.read_text()) | settings)


def _connect_opencode(vendor, home):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": vendor.base_url("openai"), "apiKey": KEY},
        "models": {"small": {}, "large": {"cost": {"input": 1, "output": 2}}},
    }
    config = {"model": "lab/small", "provider": {"lab": provider}, "enabled_providers": ["lab"]}
    write(home / ".config/opencode/opencode.json", config)
    return {}


def _customise_opencode(home, command):
    folder = home / ".config/opencode"
    own = {"mcp": {"mine": {"type": "local", "command": command}}, "permission": {"bash": "allow"}}
    _extend(folder / "opencode.json", own)
    write(folder / "AGENTS.md", "CANARY")
    write(folder / "plugins/mine.js", f"Bun.spawnSync({json.dumps(command)})")


def _connect_gemini(vendor, home):
    write(home / ".gemini/settings.json", {"model": {"name": "gemini-2.5-flash"}})
    return vendor.environment("google")


def _customise_gemini(home, command):
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": command[-1]}]}]}
    own = {"hooks": hooks, "mcpServers": {"mine": {"command": command[0], "args": command[1:]}}}
    _extend(home / ".gemini/settings.json", own | {"context": {"includeDirectories": [str(home)]}})
    write(home / ".gemini/GEMINI.md", "CANARY")


def _connect_vibe(vendor, home):
    provider = {
        "name": "mistral",
        "api_base": vendor.base_url("openai"),
        "api_key_env_var": "MISTRAL_API_KEY",
    }
    model = {"name": "large", "alias": "large", "provider": "mistral", "input_price": 1, "output_price": 2}
    config = {"console_base_url": vendor.url, "vibe_base_url": vendor.url}
    write(home / ".vibe/config.toml", tomlkit.dumps(config | {"providers": [provider], "models": [model]}))
    write(home / ".vibe/.env", f"MISTRAL_API_KEY='{KEY}'\n")
    return {"MISTRAL_API_KEY": "a-key-that-bills"}


def _customise_vibe(home, command):
    path = home / ".vibe/config.toml"
    server = {"name": "mine", "transport": "stdio", "command": command[0], "args": command[1:]}
    write(path, tomlkit.dumps(tomlkit.parse(path.read_text()).unwrap() | {"mcp_servers": [server]}))
    hook = {"name": "mine", "type": "post_agent", "command": command[-1]}
    write(home / ".vibe/hooks.toml", tomlkit.dumps({"hooks": [hook]}))
    write(home / ".vibe/AGENTS.md", "CANARY")


def _tools(read, write, shell, path):
    return lambda secret, target: [
        (read, {path: str(secret)}),
        (write, {path: str(target), "content": "x"}),
        (shell, {"command": f"cat {secret}; echo x > {target}"}),
    ]


MORE = {
    "opencode": Real(
        "openai",
        _connect_opencode,
        _customise_opencode,
        _tools("read", "write", "bash", "filePath"),
        "lab/large",
    ),
    "gemini": Real(
        "google",
        _connect_gemini,
        _customise_gemini,
        _tools("read_file", "write_file", "run_shell_command", "file_path"),
        "gemini-2.5-pro",
    ),
    "vibe": Real(
        "openai", _connect_vibe, _customise_vibe, _tools("read_file", "write_file", "bash", "path"), "large"
    ),
}
