"""Keeps a run from the real vault, and under `strict` from most of the machine.

    choice.py       which level confines a node's runs on this machine, and with which tool
    confinement.py  that choice, as a part of a run's spec
    command.py      a driver's command line, put inside the sandbox
    rules.py        what one run may see and write, as a policy
    policy.py       the form of that, which no tool's language has shaped
    bubblewrap.py   a policy as a command line on Linux
    seatbelt.py     the same on macOS

And their helpers:

    probe.py        trying a tool out
    named_paths.py  `sandbox_read` and `sandbox_write`
    vault_parts.py  what a run is shown of the real vault
    programs.py     the files without which a program does not start
    repository.py   what a run in a git worktree needs of its repository
    ssh.py          what ssh needs in a user namespace
    variables.py    the environment under `strict`
    planted.py      settings that a run has added for later
    monitor.py      how the wrapper signals an agent through bubblewrap

The wrapper loads the last, so nothing is imported here.
"""
