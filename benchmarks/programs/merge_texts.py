"""Merges a note whose every line a run has touched with one typed word.

The arguments are the note's shape and size in KB. It prints the seconds that the merge took.
"""

import itertools
import sys
import time

from reconcile.changes.merge import merge

SENTENCES = {
    "prose": lambda number: f"Line {number} is one of many in a long and tedious note.\n",
    "repeats": lambda number: "- [ ] The same line is here again and again.\n",
    "one-line": lambda number: f"Sentence {number % 50} is one of many in a single paragraph. ",
}

shape, kilobytes = sys.argv[1:]
sentences = []
size = 0
for number in itertools.count():
    sentences.append(SENTENCES[shape](number))
    size += len(sentences[-1])
    if size >= int(kilobytes) * 1000:
        break

base = "".join(sentences)
middle = len(sentences) // 2
sentences[middle] = sentences[middle].replace(" is ", " is really ")
vault = "".join(sentences)
run = base.replace(".", ", they say.")

began = time.perf_counter()
merged = merge("a.md", base.encode(), vault.encode(), run.encode(), frozenset())
seconds = time.perf_counter() - began
if merged != vault.replace(".", ", they say.").encode():
    sys.exit("the merge gave the wrong text")
print(seconds)
