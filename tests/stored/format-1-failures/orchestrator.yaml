orchestrator: {timezone: UTC, dashboard: false, private: [Private/], ignore: ["*.bak"]}
defaults: {settle_seconds: 0, max_retries: 0, task_create: false}
executors:
  printer: {command: [sh, -c, "exit 3"], output_from: stdout}
  writer: {command: [sh, -c, "exit 4"], env: {MODE: quick}}
nodes:
  - {name: PLAIN, input_path: In, command: [sh, -c, "exit 1"]}
  - name: Every Key (RICH)
    input_path: In
    input_pattern: "*.md|*.txt"
    trigger_exclude_pattern: "*draft*"
    when: {status: {not: done}}
    executor: writer
    executor_property: model
    executor_choices: [printer]
    skills: [style]
    mcp_servers: [search]
    allow: [web]
    env: {LEVEL: "2"}
    vars: {tone: dry}
    agent_params: {model: small, depth: 2}
    output_path: Out
    output_naming: "{title} - rich.md"
    reads: [In/]
    writes: [Out/]
    timeout_minutes: 2.5
    review: {executor: printer, prompt: Check the facts.}
    wait_for_links: {property: needs, until: {status: done}}
    trash_linked: {property: parent}
    set_properties: {seen: true}
    keywords: [rich]
    task_priority: high
  - {name: PRINT, input_path: In, output_path: Printed, executor: printer, prompt: Sum it up.}
  - name: TEAM
    input_path: In
    output_path: Team
    prompt: Sum it up.
    workers: [{executor: writer, label: one}, {executor: printer, label: two}]
  - name: DENT
    input_path: Own
    input_type: updated_file
    command: [sh, -c, "exit 1"]
    on_failure: {set_properties: {error: "{{error}}"}}
  - {name: MARK, input_path: In, trigger_content_pattern: "%%.*#ai.*%%", command: "false"}
  - {name: HOUR, cron: "0 * * * *", command: "false"}
