"""The exit codes, which docs/commands.md promises to scripts."""

OK = 0
FAILED = 1  # a run failed, or a command was refused
ERROR = 2  # something is wrong with the usage, the config, the vault or the manifest
INTERRUPTED = 130  # Ctrl-C, as a shell reports it
