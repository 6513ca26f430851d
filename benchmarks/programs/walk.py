"""Stats every file under a folder, and prints their number."""

import os
import sys


def walk(folder: str) -> int:
    count = 0
    for entry in os.scandir(folder):
        if entry.is_dir():
            count += walk(entry.path)
        else:
            entry.stat()
            count += 1
    return count


print(walk(sys.argv[1]))
