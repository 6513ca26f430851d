"""The planner: which jobs are owed, which of them may start, and the reason for each.

It is a pure function of the config, a snapshot of the vault, the ledger and the time. It reads no
file and no clock, so `status`, `why` and `--dry-run` show exactly what a tick would do.

Start with `planner.py`. `triggers/` say what is owed, `gates/` say what must wait, and
`job_state.py` says where a job stands once it has begun.
"""
