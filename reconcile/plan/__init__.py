"""The planner: a pure function of config, snapshot, ledger and time."""
