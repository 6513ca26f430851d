"""Every accepted spelling of the configuration, turned into one typed `Config`.

`load.load` is the way in. What a user wrote passes through three forms:

1. A `Section`: a mapping as it was written, with the line of each key (`yaml_source`).
2. A struct of `keys`: the same with types and defaults (`aliases`, `convert`).
3. A struct of `types`: checked against the vault, with its files read (`settings`, `executors`,
   `nodes`). The rest of the program sees only these.

To add a key, add a field in `keys.py` and run `make docs`. If changing it could mend a failed run,
also list it in `fingerprint.py`.
"""
