"""A limit on the processor time for work whose cost a note or a user's pattern decides."""

import time


class Deadline:
    """Shared by all the steps of one piece of work."""

    def __init__(self, seconds: float) -> None:
        self._end = time.process_time() + seconds

    def check(self) -> float:
        """The seconds that are left. Raises TimeoutError if there are none."""
        seconds_left = self._end - time.process_time()
        if seconds_left <= 0:
            raise TimeoutError
        return seconds_left
