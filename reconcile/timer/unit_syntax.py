"""systemd's quoting, written and read.

A vault's path can hold any character, and each setting treats other characters as special:

    Description=   `%` expands, and there are neither quotes nor escapes
    PathChanged=   the same, and nothing else may stand for a character
    Environment=   `%` expands, and quotes and backslash escapes work
    ExecStart=     the same, and in the arguments `$` expands too

Units are read so that `doctor` can tell what an installed timer starts, and with what variables,
even after the user has edited it.
"""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

_ESCAPED = {"\\": "\\\\", '"': '\\"', "%": "%%"}
_NEEDS_NO_QUOTES = re.compile(r"[a-zA-Z-]+")

# `%%` is a percent sign and `%h` the home folder. Other specifiers are left as they are.
_SPECIFIER = re.compile("%[%h]")
# Text in either kind of quotes, within which a backslash protects the next character.
_QUOTED = re.compile(r""""(?P<double>(?:[^"\\]|\\.)*)"|'(?P<single>(?:[^'\\]|\\.)*)'""")
# A word runs up to the next space outside quotes.
_WORD = re.compile(rf"""(?:{_QUOTED.pattern}|[^\s"'])+""")
# An escape stands for one byte, and so for only a part of some characters.
_ESCAPE = re.compile(
    rb"\\(?:x(?P<hex>[0-9a-fA-F]{2})|(?P<octal>[0-3][0-7]{2})|(?P<other>.))", re.DOTALL
)
_ESCAPE_LETTERS = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"s": b" "}

# NAME=value in an environment file, whose quoting is like a shell's. A value can span lines.
_FILE_ASSIGNMENT = re.compile(
    r"^[ \t]*(?P<name>\w+)[ \t]*=[ \t]*"
    r'(?:"(?P<double>(?:[^"\\]|\\.)*)"'
    r"|'(?P<single>[^']*)'"
    r"|(?P<bare>(?:[^\n\\]|\\.)*))",
    re.MULTILINE | re.DOTALL,
)
# There, a backslash joins two lines or protects a character: in double quotes, only one of four.
_FILE_ESCAPE_IN_QUOTES = re.compile(r'\\\n|\\(["\\`$])')
_FILE_ESCAPE = re.compile(r"\\\n|\\(.)")


def quote(text: str) -> str:
    """One word for `Environment=` or as a program, where `%` expands and `$` does not."""
    escaped = "".join(_escape(character) for character in text)
    return f'"{escaped}"'


def _escape(character: str) -> str:
    if character.isprintable():
        return _ESCAPED.get(character, character)
    return "".join(f"\\x{byte:02x}" for byte in os.fsencode(character))


def command_line(command: list[str]) -> str:
    """An `ExecStart=` value."""
    program, *arguments = command
    quoted = [quote(program)]
    for argument in arguments:
        if _NEEDS_NO_QUOTES.fullmatch(argument):
            quoted.append(argument)
        else:
            quoted.append(quote(argument.replace("$", "$$")))
    return " ".join(quoted)


def label(text: str) -> str:
    """A `Description=` value. What it cannot hold becomes a question mark."""
    printable = "".join(character if character.isprintable() else "?" for character in text)
    # A backslash at the end would join the next line to this one.
    return printable.replace("\\", "?").replace("%", "%%")


def folder(path: Path) -> str:
    """A `PathChanged=` value, for a path without control characters."""
    # The slash keeps a space at the end from being dropped, and a backslash from joining two lines.
    return str(path).replace("%", "%%") + "/"


def fill(template: str, settings: Mapping[str, list[str]]) -> str:
    """The template with these values for its settings, one line for each value."""
    # The opening comment is for those who install the template by hand.
    body = template[template.index("[Unit]") :]
    lines = []
    for line in body.splitlines():
        name, _, _ = line.partition("=")
        if name in settings:
            lines += [f"{name}={value}" for value in settings[name]]
        else:
            lines.append(line)
    return "\n".join(lines) + "\n"


def values(unit: str, name: str) -> list[str]:
    """The values that a unit's text gives a setting, with `%h` and `%%` expanded."""
    found: list[str] = []
    for written in re.findall(rf"^[ \t]*{name}[ \t]*=(.*)", unit, re.MULTILINE):
        value = _SPECIFIER.sub(_expand, written.strip())
        if value:
            found.append(value)
        else:
            found.clear()  # this is how a drop-in takes back what the unit set
    return found


def _expand(specifier: re.Match[str]) -> str:
    return "%" if specifier[0] == "%%" else str(Path.home())


def words(value: str) -> list[str]:
    """A value split at spaces, with quotes and escapes undone."""
    return [_unescape(_QUOTED.sub(_inside_quotes, word[0])) for word in _WORD.finditer(value)]


def _inside_quotes(quoted: re.Match[str]) -> str:
    return quoted["double"] or quoted["single"] or ""


def _unescape(text: str) -> str:
    return os.fsdecode(_ESCAPE.sub(_escaped_byte, os.fsencode(text)))


def _escaped_byte(escape: re.Match[bytes]) -> bytes:
    if escape["hex"]:
        return bytes([int(escape["hex"], 16)])
    if escape["octal"]:
        return bytes([int(escape["octal"], 8)])
    return _ESCAPE_LETTERS.get(escape["other"], escape["other"])


def assignments(texts: Iterable[str]) -> dict[str, str]:
    """Those of the texts that read `NAME=value`, by name."""
    found = {}
    for text in texts:
        name, equals_sign, value = text.partition("=")
        if equals_sign:
            found[name] = value
    return found


def manager_environment(printed: str) -> dict[str, str]:
    """The variables that `systemctl show-environment` printed."""
    variables = assignments(printed.split("\n"))
    for name, value in variables.items():
        if value.startswith("$'"):  # an awkward value is written as $'...'
            variables[name] = _unescape(value[2:-1])
    return variables


def environment_file(text: str) -> dict[str, str]:
    """The variables of an `EnvironmentFile=`. As for systemd, an `export` line sets nothing."""
    return {match["name"]: _assigned_value(match) for match in _FILE_ASSIGNMENT.finditer(text)}


def _assigned_value(assignment: re.Match[str]) -> str:
    if assignment["double"] is not None:
        return _FILE_ESCAPE_IN_QUOTES.sub(r"\1", assignment["double"])
    if assignment["single"] is not None:
        return assignment["single"]
    return _FILE_ESCAPE.sub(r"\1", assignment["bare"].strip())
