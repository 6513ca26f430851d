orchestrator: {timezone: UTC, dashboard: false}
defaults: {settle_seconds: 0, command: "true"}
nodes:
  - {name: FILE, input_path: In, set_properties: {done: true}, move_to: Done}
  - {name: MRK, input_path: Notes, trigger_content_pattern: "%%.*#ai.*%%"}
  - name: ASK
    input_path: Asks
    approval: before_apply
    command: [sh, -c, 'echo agent >> "$RECONCILE_INPUT"; echo agent >> Hubs/Hub.md']
  - name: SUM
    output_path: Out
    command: [sh, -c, 'echo "A summary." > "$RECONCILE_OUTPUT"']
