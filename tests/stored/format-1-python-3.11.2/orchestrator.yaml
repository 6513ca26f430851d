orchestrator: {timezone: UTC, dashboard: false}
defaults: {settle_seconds: 0, max_retries: 0, task_create: false, input_path: In}
executors:
  fails: {command: [sh, -c, "exit 1"]}
  works: {command: [sh, -c, "exit 0"]}
nodes:
  - {name: PROMPT, executor: fails}
  - {name: SKILL, command: [sh, -c, "exit 1"], skills: [style]}
  - {name: REVIEW, executor: fails, prompt: Sum it up., review: {prompt: PROMPT}}
  - {name: QUOTED, executor: fails, skills: [style]}
  - {name: Done (DONE), executor: works, prompt: PROMPT}
