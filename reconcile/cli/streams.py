"""Keeps a closed or failing output stream from ending the program with a traceback."""

import io
import os
from typing import TextIO


def tolerant(stream: TextIO | None) -> TextIO:
    """The stream, set up so that no text fails to print."""
    if stream is None:
        # The process was started with this stream closed.
        return io.StringIO()
    if isinstance(stream, io.TextIOWrapper):
        # A file's name may hold bytes that are no text in any encoding.
        stream.reconfigure(errors="backslashreplace")
    return stream


def discard_writes(stream: TextIO) -> None:
    """Point a stream that has failed at nothing. Python would flush it at exit, and complain."""
    if not isinstance(stream, io.StringIO):  # the stand-in for a closed stream never fails
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
