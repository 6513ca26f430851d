"""A timer's files: their templates, and writing all of them or none."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from reconcile.model.errors import FatalError


def template(name: str) -> str:
    """A file of the repository's `systemd/` or `launchd/` folder."""
    package = Path(__file__).resolve().parent
    in_wheel = package / "units"
    in_checkout = package.parents[1]
    for folder in (in_wheel, in_checkout):
        with suppress(FileNotFoundError):
            return (folder / name).read_text(encoding="utf-8")
    raise FatalError(name, "this template is missing from the installation", "Reinstall reconcile.")


@contextmanager
def written(files: Mapping[Path, str]) -> Iterator[None]:
    """Write the files, and put back what was there if that or the block fails."""
    earlier: dict[Path, bytes | None] = {}
    try:
        for path, text in files.items():
            earlier[path] = _exchange(path, text.encode())
        yield
    except BaseException:  # Ctrl-C too
        for path, content in earlier.items():
            _restore(path, content)
        raise


def _exchange(path: Path, content: bytes) -> bytes | None:
    """Write a file, and return what it held, or None if it is new."""
    try:
        earlier = path.read_bytes() if path.exists() else None
        _replace(path, content)
    except OSError as error:
        cause = f"cannot be written: {error.strerror}"
        raise FatalError(str(path), cause, "Check its folder and the disk.") from error
    return earlier


def _restore(path: Path, content: bytes | None) -> None:
    # The error to report is the one that brought us here.
    with suppress(OSError):
        if content is None:
            path.unlink()
        else:
            _replace(path, content)


def _replace(path: Path, content: bytes) -> None:
    """Not the vault's `replace`, which keeps the mode and writes through a link."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        temporary.write_bytes(content)
        temporary.chmod(0o644)  # launchd refuses a file that others can write
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def remove(*paths: Path) -> None:
    """Delete those of the files that exist."""
    for path in paths:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            cause = f"cannot be removed: {error.strerror}"
            raise FatalError(str(path), cause, "Check its folder's permissions.") from error
