"""A CLI's settings files: reading the user's, and writing the run's.

The user's settings say what a run must not do, and which of their MCP servers have to be turned
off. To take a broken file for an empty one would give the run more than they allow. So whatever
reads one raises FatalError then, and the run does not start.
"""

import json
import os
from pathlib import Path
from typing import Any

from reconcile.model.errors import FatalError
from reconcile.run.executors.base import Launch

Settings = dict[str, Any]

_MEND = "Mend it, since a run would otherwise go without your rules."
# JSON5 ends a `//` comment at these too, where the CLIs do not. In a string, the escape is as good.
_SEPARATOR_ESCAPES = str.maketrans({"\u2028": r"\u2028", "\u2029": r"\u2029"})


def user_folder(launch: Launch, *, variable: str, in_home: str) -> Path:
    """Where a CLI keeps the user's settings: where the variable says, or else in their home."""
    if chosen := launch.environment.get(variable):
        return launch.cwd / chosen
    return home_of(launch) / in_home


def home_of(launch: Launch) -> Path:
    """The home folder, as the run's variables have it."""
    return Path(launch.environment.get("HOME") or os.path.expanduser("~")).absolute()


def read_text(path: Path) -> str:
    """A file of settings. Empty if it is missing."""
    return _read(path, str(path))


def load_json(path: Path, *, shown_as: str = "") -> Settings:
    """The object in a JSON file, which may have comments. Empty if the file is missing or empty."""
    place = shown_as or str(path)
    return parse_json(_read(path, place), place=place)


def load_toml(path: Path) -> Settings:
    """The table in a TOML file. Empty if the file is missing."""
    import tomllib  # only one CLI needs it

    try:
        return tomllib.loads(_read(path, str(path)))
    except (ValueError, RecursionError) as error:
        raise FatalError(str(path), f"this is not valid TOML 1.0: {error}", _MEND) from None


def _read(path: Path, place: str) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise FatalError(place, f"cannot be read: {error.strerror}", _MEND) from None
    except UnicodeDecodeError:
        raise FatalError(place, "this is not UTF-8 text", "Save it as UTF-8.") from None


def parse_json(text: str, *, place: str) -> Settings:
    """As `load_json`, from text. `place` tells the user where the text is from."""
    if not text.strip():
        return {}
    try:
        # Nearly every file is plain JSON. json5 would take 15 ms to import and 10 ms a kilobyte.
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = _parse_json5(text, place=place)

    if not value:  # `null` and `[]` hold no rule that could be lost
        return {}
    if not isinstance(value, dict):
        raise FatalError(place, "this is not a JSON object", _MEND)
    return value


def _parse_json5(text: str, *, place: str) -> Any:
    import json5

    text = text.translate(_SEPARATOR_ESCAPES)
    try:
        value, error, position = json5.parse(text)
    except RecursionError:
        raise FatalError(place, "this is nested too deeply", _MEND) from None
    if not error:
        # json5 leaves an escaped surrogate pair as two halves, and json joins them.
        return json.loads(json.dumps(value))

    # If all that was lacking is a value, the file has nothing but comments.
    _, error_with_value, _ = json5.parse(f"{text}\nnull")
    if not error_with_value:
        return None
    line = text.count("\n", 0, position) + 1
    raise FatalError(place, "this is not valid JSON", _MEND, line)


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
