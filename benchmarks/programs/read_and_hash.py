"""Reads and hashes every file under a folder, and prints their number."""

import hashlib
import os
import sys


def read(folder: str) -> int:
    count = 0
    for entry in os.scandir(folder):
        if entry.is_dir():
            count += read(entry.path)
        else:
            with open(entry.path, "rb") as file:
                hashlib.sha256(file.read()).hexdigest()
            count += 1
    return count


print(read(sys.argv[1]))
