"""One run: a `RunSpec` goes into a `Runner`, and a `RunResult` comes out.

Nothing here knows the manifest, or what a task note means. `context.py` has what a run is told,
`prompt.py` and `spec.py` make a spec of that, and `outcome.py` says what the result comes to.
"""
