"""Which run wrote which lines, and for which source. `blame` and `retract` rest on it.

Each commit adds one entry (`entries.py`), which `tracing.py` makes from the texts before and after.
Nothing is worked out until somebody asks. Then `weave.py` starts from a note as it is today and
takes the entries back one by one, which tells who wrote each line and what it replaced.
"""
