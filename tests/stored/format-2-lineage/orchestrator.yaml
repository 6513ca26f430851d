orchestrator: {timezone: UTC, dashboard: ""}
defaults: {settle_seconds: 0, min_interval_minutes: 0, task_create: false}
nodes:
  - name: SUM
    command: [sh, -c, 'cat "$RECONCILE_INPUT" > "$RECONCILE_OUTPUT"; head -n 1 "$RECONCILE_INPUT" > Latest.md']
    input_path: In
    output_path: Out
    refresh: true
    provenance: true
