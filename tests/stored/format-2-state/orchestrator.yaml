orchestrator: {timezone: UTC, dashboard: false}
defaults: {settle_seconds: 0, quiet: true}
nodes:
  - name: FET
    command: [sh, -c, 'echo seen >> "$RECONCILE_STATE"; cat "$RECONCILE_STATE" > Out/Seen.md']
    output_path: Out
    approval: before_apply
  - name: POLL
    cron: "0 12 * * *"
    command: [sh, -c, 'echo asked >> "$RECONCILE_STATE"']
