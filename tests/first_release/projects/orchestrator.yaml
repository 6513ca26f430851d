# Takes the issues in Projects/*/ISSUES from open to resolved. An issue's `flow` names the stage
# that it is owed:
#
#   evaluate --complex--> plan --> implement --> review --pass--> finalize
#       `------simple---------------^   ^---revise--'
#
# A node's prompt is the note in _Settings_/Prompts whose name ends with the node's id, then its
# `modules`. `&name` marks some lines, and `<<: *name` repeats them.

orchestrator:
  max_concurrent: 3
  max_runs_per_day: 50

defaults:
  executor: claude_code

vars:
  max_revisions: 2  # how often review may send an issue back; STATUS.md can set another number

nodes:
  # reconcile run PROJECT --var project=shop --var prefix=SHOP --var repo_path=~/code/shop
  - name: New Project (PROJECT)
    input_type: manual
    command: [python3, _Settings_/Scripts/tracker.py, project]
    output_path: Projects
    isolation: none  # a change set cannot hold empty folders
    max_retries: 0
    task_create: false

  # reconcile run ISSUE --var project=shop --var title="..." --question "What is wanted."
  - name: New Issue (ISSUE)
    input_type: manual
    command: [python3, _Settings_/Scripts/tracker.py, issue]
    output_path: Projects
    max_parallel: 1  # or two issues could get one id
    max_retries: 0
    task_create: false

  # Claims an issue that you have handed over, once all that it depends on is closed.
  - name: Take Issue (TAKE)
    <<: &issues
      input_path: Projects/*/ISSUES
      vars_from: STATUS.md
      vars_property: launch_vars
      wait_for_links:
        property: depends_on
        within: [Projects/*/ISSUES, Projects/*/RESOLVED ISSUES]
        until: {status: [resolved, wontfix]}
      # Any other change to the vault waits for your yes.
      writes: [Projects/*/ISSUES/, Projects/*/TASKS/, Projects/*/DOCS/]
      on_failure:
        set_properties: {status: blocked, blocked_reason: "{{error}}", agent: null}
    when:
      orchestrator_autonomy: [full, hitl]
      status: [open, in-progress]
      agent: null
      agent_session: null
    command: [python3, _Settings_/Scripts/tracker.py, take, "{input}"]
    set_properties:
      status: in-progress
      agent: reconcile
      blocked_reason: null
      resolved: null
      flow_done: null
      verdict: null
      revisions: null
    max_retries: 0
    task_create: false

  - name: Evaluate Issue (EVALUATE)
    <<: &stage
      <<: *issues
      workdir: "{{vars.repo_path}}"
      branch: "worktree-{{note.id}}"
      remove_worktree: false
      commits_property: commits
      modules: [issue-notes, git-rules, WORKFLOW.md]
      output_type: update_file
      executor_property: executor
      executor_choices: [claude_code, codex_cli, gemini_cli]
      timeout_minutes: 45
      max_retries: 1
    when:
      <<: &ours
        orchestrator_autonomy: [full, hitl]
        status: [open, in-progress]
        agent: reconcile
        flow_done: null
      flow: [evaluate, null]
    set_properties:
      # These are put back as you have them, whatever the agent wrote.
      <<: &yours
        id: "{{note.id}}"
        status: "{{note.status}}"
        orchestrator_autonomy: "{{note.orchestrator_autonomy}}"
      flow: evaluate
      flow_done: evaluate

  # Picks the stage after evaluate (by `complexity`) and after review (by `verdict`).
  - name: Choose Next Stage (NEXT)
    <<: *issues
    when: {<<: *ours, flow_done: [evaluate, review]}
    command: [python3, _Settings_/Scripts/tracker.py, next, "{input}"]
    set_properties: {flow_done: null, verdict: null}
    max_visits: 20
    max_retries: 0
    task_create: false

  - name: Plan Issue (PLAN)
    <<: *stage
    when: {<<: *ours, flow: [plan, planning]}
    set_properties: {<<: *yours, flow: implement, flow_done: null}

  - name: Implement Issue (IMPLEMENT)
    <<: *stage
    when: {<<: *ours, flow: [implement, implementation]}
    allow: [shell]  # for git and the tests. It is your own shell, and no sandbox.
    approval: before_run
    approval_when: {orchestrator_autonomy: hitl}
    set_properties: {<<: *yours, flow: review, flow_done: null, verdict: null}
    max_visits: 10  # a fuse behind max_revisions

  - name: Review Issue (REVIEW)
    <<: *stage
    when: {<<: *ours, flow: review}
    allow: [shell]
    set_properties: {<<: *yours, flow: review, flow_done: review}
    max_visits: 10

  - name: Finalize Issue (FINALIZE)
    <<: *stage
    when: {<<: *ours, flow: [finalize, finalization]}
    allow: [shell]
    approval: before_run
    approval_when: {orchestrator_autonomy: hitl}
    modules: [issue-notes, git-rules, delivery, WORKFLOW.md]
    set_properties:
      status: resolved
      resolved: "{{date}}"
      flow: done
      agent: null
      launch_vars: null
    move_to: ../RESOLVED ISSUES
    trash_linked: {folder: ../TASKS, property: issue}
    remove_worktree: true
