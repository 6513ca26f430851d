"""systemd's quoting, written and read. Each setting expands other characters."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

_QUOTED = r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'"""
_WORD = re.compile(rf"""(?:{_QUOTED}|[^\s"'])+""")
_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{2})|([0-3][0-7]{2})|(.))", re.DOTALL)
_LETTERS = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"s": b" "}
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(\w+)[ \t]*=[ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|((?:[^\n\\]|\\.)*))""",
    re.MULTILINE | re.DOTALL,
)


def quote(text: str) -> str:
    """One word for `Environment=` or as a program, where `%` expands and `$` does not."""
    return '"' + "".join(map(_escape, text)) + '"'


def _escape(character: str) -> str:
    if not character.isprintable():
        return "".join(f"\\x{byte:02x}" for byte in os.fsencode(character))
    return {"\\": "\\\\", '"': '\\"', "%": "%%"}.get(character, character)


def command_line(command: list[str]) -> str:
    """An `ExecStart=` value. In arguments, `$` expands too."""
    program, *arguments = command
    words = (
        word if re.fullmatch(r"[a-zA-Z-]+", word) else quote(word.replace("$", "$$"))
        for word in arguments
    )
    return " ".join([quote(program), *words])


def label(text: str) -> str:
    """A `Description=` value, which has no escapes and would be continued by a backslash."""
    return "".join(c if c.isprintable() and c != "\\" else "?" for c in text).replace("%", "%%")


def fill(template: str, settings: Mapping[str, list[str]]) -> str:
    """The template without its opening comment, and with these values for its settings."""
    lines = []
    for line in template[template.index("[Unit]") :].splitlines():
        name = line.partition("=")[0]
        lines += [f"{name}={value}" for value in settings[name]] if name in settings else [line]
    return "\n".join(lines) + "\n"


def values(unit: str, name: str) -> list[str]:
    """A setting's values, with `%h` and `%%` expanded. An empty one clears those before it."""
    found: list[str] = []
    for value in re.findall(rf"^[ \t]*{name}[ \t]*=(.*)", unit, re.MULTILINE):
        value = re.sub("%[%h]", lambda m: "%" if m[0] == "%%" else str(Path.home()), value.strip())
        found = [*found, value] if value else []
    return found


def words(value: str) -> list[str]:
    """A value split at spaces, with quotes and escapes undone."""
    return [
        _unescape(re.sub(_QUOTED, lambda m: m[1] or m[2] or "", word[0]))
        for word in _WORD.finditer(value)
    ]


def _unescape(text: str) -> str:
    def one(match: re.Match[bytes]) -> bytes:
        if match[3]:
            return _LETTERS.get(match[3], match[3])
        return bytes([int(match[1], 16) if match[1] else int(match[2], 8)])

    return os.fsdecode(_ESCAPE.sub(one, os.fsencode(text)))


def manager_environment(output: str) -> dict[str, str]:
    """The output of `systemctl show-environment`, which writes awkward values as `$'...'`."""
    pairs = (line.split("=", 1) for line in output.split("\n") if "=" in line)
    return {name: _unescape(text[2:-1]) if text[:2] == "$'" else text for name, text in pairs}


def environment_file(text: str) -> dict[str, str]:
    """The variables of an `EnvironmentFile=`. As for systemd, an `export` line sets nothing."""
    variables = {}
    for name, double, single, bare in _ASSIGNMENT.findall(text):
        double = re.sub(r'\\\n|\\(["\\`$])', r"\1", double)
        variables[name] = double or single or re.sub(r"\\\n|\\(.)", r"\1", bare.strip())
    return variables
