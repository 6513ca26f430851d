orchestrator: {timezone: UTC, dashboard: false}
defaults:
  settle_seconds: 0
  command: [sh, -c, 'cat "$RECONCILE_INPUT" > "$RECONCILE_OUTPUT"']
nodes:
  - {name: NEW, input_path: In, output_path: Out}
  - {name: ASK, input_path: In, output_path: Asked, approval: before_apply}
  - {name: BAD, input_path: In, command: "false", max_retries: 0}
  - {name: OLD, input_path: In, output_path: Old, backlog_limit: 0}
  - {name: MOD, input_path: In, input_type: updated_file, command: "true", when: {status: ready}}
  - {name: MRK, trigger_content_pattern: "%%.*#ai.*%%", input_path: In, command: "true"}
  - {name: DAY, cron: "0 12 * * *", trigger_wait_for: NEW, command: "true"}
