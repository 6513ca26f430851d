"""The error for a value of the config that cannot be used."""

from reconcile.config.section import Section


class ConfigError(Exception):
    """A value that cannot be used. Its `problem` points at the line of `key`.

    Whoever catches it decides how far the harm goes. In a node it only sets that node aside.
    Anywhere else it concerns all nodes, and `load` makes a FatalError of it.
    """

    def __init__(self, section: Section, key: str, cause: str, remedy: str) -> None:
        self.problem = section.problem(key, cause, remedy)
        super().__init__(str(self.problem))
