"""The sizes that the targets are set for, multiplied by a scale."""

from dataclasses import dataclass

MEDIUM = 10_000
LARGE = 100_000
NOTES_PER_AREA = 1000


@dataclass(frozen=True)
class Sizes:
    """Called with a full size, gives the one to use."""

    scale: float

    def __call__(self, full: int) -> int:
        return max(1, round(full * self.scale))

    @property
    def area(self) -> int:
        """The notes in each top folder."""
        return self(NOTES_PER_AREA)
