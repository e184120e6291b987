"""AGENT.md, SKILL.md and tama.toml: loading, linting and scaffolding a panel's project."""
