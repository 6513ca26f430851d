"""Takes a job from the plan to its closing. No other code applies a run's changes.

    start ─► collect ─► merge ─► commit ─► close
      ▲         │         │         │
      └─────────┴─ hold ◄─┴─────────┘

`start` begins a run, and `collect` stores its changes when it has ended. `merge` checks them and
works out the files that they come to. `commit` writes those, and `close` ends the job. Wherever a
person is needed, `hold` asks. `advance` picks the next of these from the job's state.

Each step ends with a record in the manifest, through the `Journal`, and does no harm if it is
repeated before that record. So a tick may be killed at any instant: the next one finds the same
state, and takes the same step.

Most functions take a `survey`, which is the vault and the config as the last pass saw them, and a
`journal`, whose ledger is up to date with every record since.
"""
