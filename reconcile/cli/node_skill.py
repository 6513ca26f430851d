"""The skill that `init --skill` writes, with which an agent in the vault can add a node."""

from pathlib import Path

from reconcile.config.key_table import Key, groups_of, keys_of
from reconcile.config.keys import ExecutorKeys, Keys, NodeKeys, Settings

NAME = "reconcile-nodes"
# Where agent CLIs look for a project's skills: Claude Code in the first, most others in the second.
PATHS = (f".claude/skills/{NAME}/SKILL.md", f".agents/skills/{NAME}/SKILL.md")

_TEMPLATE = Path(__file__).resolve().parents[1] / "templates" / "skill.md"
_KEYS_GO_HERE = "<!-- keys -->"
_SECTIONS: dict[str, type[Keys]] = {
    "A node, or `defaults`": NodeKeys,
    "`orchestrator`": Settings,
    "An entry of `executors`": ExecutorKeys,
}


def text() -> str:
    """The whole SKILL.md."""
    parts = []
    for heading, section in _SECTIONS.items():
        parts.append(f"### {heading}")
        for group, keys in groups_of(section).items():
            parts.append(f"#### {group.title}")
            parts.append("\n".join(_lines(keys)))
    return _TEMPLATE.read_text(encoding="utf-8").replace(_KEYS_GO_HERE, "\n\n".join(parts))


def _lines(keys: list[Key]) -> list[str]:
    """A list, which costs a model fewer tokens than a table."""
    lines = []
    for key in keys:
        lines.append(_line(key))
        if key.section:
            lines += [f"  {line}" for line in _lines(keys_of(key.section))]
    return lines


def _line(key: Key) -> str:
    default = f" (`{key.default}`)" if key.default else ""
    choices = f" Values: {', '.join(key.choices)}." if key.choices else ""
    return f"- `{key.name}`{default}: {key.meaning}{choices}"
