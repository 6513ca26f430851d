"""The commands, and all terminal output.

A command is a function that takes a `Terminal` and its own arguments, and returns the exit code.
It says its result twice: in words with `terminal.say`, and as fields with `terminal.result`. The
terminal prints one or the other, depending on `--json`. `app.py` lists the commands.

A tick with no options loads only `boundary.py`, `tick.py` and what they import. A timer starts it
every minute, so none of those may import typer, which is slow to load.
"""
