"""A CLI's settings files: reading the user's, and writing the run's."""

import json
import os
import re
from pathlib import Path
from typing import Any

from reconcile.run.executors.base import Launch

Settings = dict[str, Any]

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


def user_folder(launch: Launch, *, variable: str, in_home: str) -> Path:
    """Where a CLI keeps the user's settings: where the variable says, or else in their home."""
    if chosen := launch.environment.get(variable):
        return Path(chosen)
    home = launch.environment.get("HOME") or os.path.expanduser("~")
    return Path(home, in_home)


def load_json(path: Path) -> Settings:
    """The object in a JSON file, which may have comments. Empty if there is none."""
    try:
        return parse_json(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return {}


def parse_json(text: str) -> Settings:
    """As `load_json`, from text."""
    try:
        value = json.loads(_STRING_OR_COMMENT.sub(lambda match: match[1] or "", text))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def section(settings: Settings, key: str) -> Settings:
    """The object under a key. Empty if there is none."""
    value = settings.get(key)
    return value if isinstance(value, dict) else {}


def save_json(path: Path, settings: Settings) -> None:
    """As `save_text`, for JSON."""
    save_text(path, json.dumps(settings))


def save_text(path: Path, text: str) -> None:
    """Write a file of the run. It may hold API keys, so only its owner can read it."""
    path.touch(mode=0o600)
    path.write_text(text, encoding="utf-8")
