"""How a merge fails."""


class Overlap(Exception):
    """The run's change cannot be joined with the vault's. The message says why, for people."""
