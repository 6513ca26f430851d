"""A node's own script, or any program declared under `executors`."""

import errno
import os
import re

from reconcile.run.executors import failures
from reconcile.run.executors.base import PROMPT_FILE, Invocation, Launch, Output, Report

_INPUT = "{input}"
_PROMPT = "{prompt}"
# `{prompt}` as a whole argument, or as the value of an option. Inside other text it could be part
# of a shell's or an interpreter's code, where a note's words would be obeyed.
_TAKES_PROMPT = re.compile(r"(?P<option>[\w.-]+=|-\w)?\{prompt\}")
# In bytes. Linux takes no longer argument, and a vault should work alike on every machine.
LONGEST_ARGUMENT = 128 * 1024 - 1
_PYTHON_TRACEBACK = "Traceback (most recent call last)"


def invoke(launch: Launch) -> Invocation:
    """The command as written, with `{input}` and `{prompt}` filled in. Raises OSError."""
    input_path = _input_path(launch)
    words = list(launch.executor.command)
    if not input_path:
        # A scheduled run has no input. The script gets no argument then, not an empty one.
        words = [word for word in words if word != _INPUT]
    program, *written = words
    # Each is filled once, so that a prompt or a file's name can hold either placeholder.
    arguments = [
        _with_prompt(launch, word) if takes_prompt(word) else word.replace(_INPUT, input_path)
        for word in written
    ]

    program = os.path.expanduser(program.replace(_INPUT, input_path))
    if "/" in program:
        # A relative path is in the vault, even if the run starts in a git worktree.
        program = os.path.join(launch.workspace, program)
    return Invocation(
        argv=[program, *arguments, *launch.executor.args],
        # A CLI that also reads its standard input would get the prompt twice.
        prompt_on_stdin=not any(map(takes_prompt, written)),
    )


def takes_prompt(word: str) -> bool:
    """Whether the prompt is filled into this argument."""
    return bool(_TAKES_PROMPT.fullmatch(word))


def _with_prompt(launch: Launch, word: str) -> str:
    prompt = (launch.scratch / PROMPT_FILE).read_bytes()
    prompt = prompt.replace(b"\0", b" ")  # it would end the argument
    if prompt.startswith(b"-"):
        prompt = b" " + prompt  # or it would be taken for an option
    argument = word.removesuffix(_PROMPT).encode() + prompt
    if len(argument) > LONGEST_ARGUMENT:
        cause = (
            f"the prompt has {len(prompt):,} bytes, and one argument holds {LONGEST_ARGUMENT:,}. "
            "Shorten it, or use a program that reads it on standard input"
        )
        raise OSError(errno.E2BIG, cause, f"{_PROMPT} of {launch.executor.name}")
    # Whatever the locale, this turns back into the same bytes as the process starts.
    return os.fsdecode(argument)


def _input_path(launch: Launch) -> str:
    """It starts with `./` or `/`, so that a note named `-rf.md` is not taken for an option."""
    if not launch.input:
        return ""
    if launch.cwd == launch.workspace:
        return os.path.join(".", launch.input)
    return os.path.join(launch.workspace, launch.input)


def read(output: Output) -> Report:
    """Exit code 0 is success. Any other is the job's failure, but for `trouble_exit_codes`."""
    if output.code == 0:
        return Report(message=output.stdout.strip())

    printed = output.stderr.strip() or output.stdout
    # Of a traceback, only the last line says what went wrong.
    lines_quoted = 1 if _PYTHON_TRACEBACK in printed else 3
    cause = failures.describe_exit(output.code, printed.splitlines()[-lines_quoted:])
    if output.code in output.trouble_exit_codes:
        return Report(trouble=f"it says that it is down: {cause}")
    return Report(error=cause)
