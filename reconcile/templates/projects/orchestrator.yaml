# Takes the issues in Projects/*/ISSUES from open to resolved. An issue's `flow` names the stage
# that it is owed:
#
#   evaluate --complex--> plan --> implement --> review --pass--> finalize
#       `------simple---------------^   ^---revise--'
#
# A node's prompt is the note in _Settings_/Prompts whose name ends with the node's id, then its
# `modules`, then those that WORKFLOW.md names. `&name` marks some lines, and `*name`
# repeats them.

orchestrator:
  max_concurrent: 3
  max_runs_per_day: 50
  ignore: [/Projects/Attention.md]  # the tracker writes it
  id_property: id  # an issue that gets another title stays the same issue

defaults:
  executor: claude_code
  settle_seconds: 5

vars:
  max_revisions: 2  # how often review may send an issue back; STATUS.md can set another number
  close_github_issue: false  # true: resolving closes the `github_issue`, through `gh`

nodes:
  # Commands. One that is refused says why, and changes nothing.

  # reconcile run PROJECT project=shop prefix=SHOP repo_path=~/code/shop
  - name: New Project (PROJECT)
    <<: &command
      input_type: manual
      logbook: Projects/_scratch  # so they take turns, and no two issues get one id
      keep_failed: false
      max_retries: 0
      task_create: false
    command: [python3, -B, _Settings_/Scripts/tracker, project]
    output_path: Projects
    isolation: none  # a change set cannot hold empty folders

  # reconcile run ISSUE project=shop title="..." --question "What is wanted."
  - name: New Issue (ISSUE)
    <<: *command
    command: [python3, -B, _Settings_/Scripts/tracker, issue]

  # reconcile run WORK issue=SHOP-1
  - name: Start by Hand (WORK)
    <<: &on_issue
      <<: *command
      input_path: &everywhere [Projects/*/ISSUES, Projects/*/RESOLVED ISSUES]
      input_var: issue
      input_var_required: false  # the script refuses, and so leaves its response
    command: [python3, -B, _Settings_/Scripts/tracker, work]

  # reconcile run SECTION issue=SHOP-1 name=Notes content="..." append=true
  - name: Write a Section (SECTION)
    <<: *on_issue
    command: [python3, -B, _Settings_/Scripts/tracker, section]

  # reconcile run COMMIT issue=SHOP-1 sha=3fa9c1e subject="Add a cart"
  - name: List a Commit (COMMIT)
    <<: *on_issue
    command: [python3, -B, _Settings_/Scripts/tracker, commit]

  # reconcile run PR issue=SHOP-1 url=https://...
  - name: Note a Pull Request (PR)
    <<: *on_issue
    command: [python3, -B, _Settings_/Scripts/tracker, pr]

  # reconcile run RESOLVE issue=SHOP-1 status=wontfix
  - name: Resolve Issue (RESOLVE)
    <<: *on_issue
    command: [python3, -B, _Settings_/Scripts/tracker, resolve]
    set_properties: &over
      flow: done
      flow_done: null
      verdict: null
      agent: null
      agent_session: null
      blocked_reason: null
      launch_vars: null
    move_to: ../RESOLVED ISSUES
    trash_linked: &tasks
      folder: ../TASKS
      property: issue
      name_starts: "{{note.id}}."

  # What follows by itself.

  # The audit log, `parent` and `children`, and Projects/Attention.md.
  - name: Keep Up (UPKEEP)
    <<: &watcher
      <<: &chore
        logbook: Projects/_scratch  # a node with this logbook writes its own lines there
        quiet: true
        max_retries: 0
        task_create: false
      input_type: updated_file
      backlog_limit: 100000
      max_visits: 1000  # no change is passed over because an earlier one was its own
    input_path: *everywhere
    batch_new: true
    cron: "@hourly"  # for what changes no issue, such as a day that passes
    command: [python3, -B, _Settings_/Scripts/tracker, upkeep]
    task_priority: high  # a parent learns of its children before it is taken

  # You have deleted an issue, which may be among another's `children`.
  - name: Forget Deleted Issue (DELETED)
    <<: *chore
    input_path: *everywhere
    input_type: deleted_file
    command: [python3, -B, _Settings_/Scripts/tracker, deleted]

  # Five nodes follow what you do by hand, one for each row of the table in clerk/closing.py.

  # You have given an issue a closed status.
  - name: Close Issue (CLOSE)
    <<: &closing
      <<: *watcher
      command: [python3, -B, _Settings_/Scripts/tracker, close]
      set_properties: *over
      trash_linked: *tasks
    input_path: Projects/*/ISSUES
    # With `flow`, RESOLVE and FINALIZE end this match, and so do not leave their move to it.
    when: {status: &closed [resolved, wontfix], flow: {not: done}}
    move_to: ../RESOLVED ISSUES
    backlog_limit: 10

  # You have dragged an open issue among the resolved ones.
  - name: Close Moved Issue (FILED)
    <<: *closing
    input_path: Projects/*/RESOLVED ISSUES
    when: {status: &live [open, in-progress, blocked]}
    backlog_limit: 10

  # You have done both. An older date spares the issues of long ago a run each.
  - name: Finish Closed Issue (TIDY)
    <<: *closing
    input_path: Projects/*/RESOLVED ISSUES
    when: {status: *closed, flow: {not: done}, resolved: [null, {at_least: "{{date-7d}}"}]}
    task_priority: low

  # You have dragged a resolved issue back.
  - name: Reopen Moved Issue (REOPEN)
    <<: &reopening
      <<: *watcher
      command: [python3, -B, _Settings_/Scripts/tracker, reopen]
    input_path: Projects/*/ISSUES
    when: {status: *closed}

  # You have given a resolved issue an open status.
  - name: Reopen Issue (RETURN)
    <<: *reopening
    input_path: Projects/*/RESOLVED ISSUES
    when: {status: *live}
    move_to: ../ISSUES

  # It does nothing without `close_github_issue`.
  - name: Close on GitHub (GITHUB)
    <<: *chore
    input_path: *everywhere
    when:
      status: *closed
      flow: done
      resolved: {at_least: "{{date-7d}}"}  # a new node is not to close those of long ago
      github_issue: {not: null}
    vars_from: STATUS.md
    command: [python3, -B, _Settings_/Scripts/tracker, github]

  # The stages.

  # Claims an issue that you have handed over, once its `depends_on` and `children` are closed.
  - name: Take Issue (TAKE)
    <<: &issues
      input_path: Projects/*/ISSUES
      vars_from: STATUS.md
      vars_property: launch_vars
      wait_for_links:
        property: [depends_on, children]
        within: *everywhere
        until: {status: *closed}
      # Any other change to the vault waits for your yes.
      writes: [Projects/*/ISSUES/, Projects/*/TASKS/, Projects/*/DOCS/]
      on_failure:
        set_properties: &blocked {status: blocked, blocked_reason: "{{error}}", agent: null}
    when:
      orchestrator_autonomy: [full, hitl]
      status: [open, in-progress]
      agent: null
      agent_session: null
    command: [python3, -B, _Settings_/Scripts/tracker, take]
    logbook: Projects/_scratch
    writes: [Projects/]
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
      # Under `strict` an agent sees neither the real vault nor your home folder. Name the tools
      # there that your tests need in `sandbox_read`, or write `vault`, as you must to push.
      # sandbox: strict
      commits_property: commits
      modules: [issue-notes, git-rules, WORKFLOW.md]
      module_dirs: [Projects/_op-modules]
      include_linked: *tasks
      # The obsidian-projects plugin's names. Of a list, the first that has a value counts.
      placeholders:
        id: "{{note.id}}"
        title: ["{{note.title}}", "{{title}}"]
        slug: ["{{slug:note.title}}", "{{slug:title}}"]
        project: ["{{note.project}}", "{{vars.project}}"]
        status: "{{note.status}}"
        priority: "{{note.priority}}"
        parent: ["{{id:note.parent}}", "(none)"]
        pr_url: "{{note.pr}}"
        github_issue: "{{note.github_issue}}"
        repo_path: "{{repository}}"
        branch: "{{branch}}"
        vault_path: "{{workspace}}"
        vault_name: "{{vault_name}}"
        today: "{{date}}"
        agent: "{{cli}}"
        model: "{{model}}"
        mode: "{{slug:agent}}"
      output_type: update_file
      checks: {active_content: hold}  # issues and repositories can hold a stranger's text
      executor_property: executor
      executor_choices: [claude_code, codex_cli, gemini_cli, copilot_cli]
      timeout_minutes: 45
      max_retries: 1
      on_failure:
        set_properties: {<<: *blocked, last_session: "{{session}}"}
    workflow: {step: [kickoff, evaluate]}
    when:
      <<: &ours
        orchestrator_autonomy: [full, hitl]
        status: [open, in-progress]
        agent: reconcile
        flow_done: null
      flow: [evaluate, null]
    set_properties:
      <<: &each_stage
        last_session: "{{session}}"  # to resume it. `agent_session` would be a claim.
        # These are put back as you have them, whatever the agent wrote.
        id: "{{note.id}}"
        status: "{{note.status}}"
        orchestrator_autonomy: "{{note.orchestrator_autonomy}}"
        executor: "{{note.executor}}"
        launch_vars: "{{note.launch_vars}}"
        github_issue: "{{note.github_issue}}"
      flow: evaluate
      flow_done: evaluate

  # Picks the stage after evaluate (by `complexity`) and after review (by `verdict`).
  - name: Choose Next Stage (NEXT)
    <<: *issues
    when: {<<: *ours, flow_done: [evaluate, review]}
    command: [python3, -B, _Settings_/Scripts/tracker, next]
    set_properties: {flow_done: null, verdict: null}
    max_visits: 20
    max_retries: 0
    task_create: false

  - name: Plan Issue (PLAN)
    <<: *stage
    workflow: {step: [kickoff, planning, plan]}
    when: {<<: *ours, flow: [plan, planning]}
    set_properties: {<<: *each_stage, flow: implement, flow_done: null}

  - name: Implement Issue (IMPLEMENT)
    <<: *stage
    workflow: {step: [kickoff, implementation, implement]}
    when: {<<: *ours, flow: [implement, implementation]}
    allow: [shell]  # for git and the tests
    approval: before_run
    approval_when: {orchestrator_autonomy: hitl}
    set_properties: {<<: *each_stage, flow: review, flow_done: null, verdict: null}
    max_visits: 10  # a fuse behind max_revisions

  - name: Review Issue (REVIEW)
    <<: *stage
    workflow: {step: [kickoff, review]}
    when: {<<: *ours, flow: review}
    allow: [shell]
    set_properties: {<<: *each_stage, flow: review, flow_done: review}
    max_visits: 10

  - name: Finalize Issue (FINALIZE)
    <<: *stage
    workflow: {step: [kickoff, finalization, finalize]}
    when: {<<: *ours, flow: [finalize, finalization]}
    allow: [shell]
    approval: before_run
    approval_when: {orchestrator_autonomy: hitl}
    modules: [issue-notes, git-rules, delivery, WORKFLOW.md]
    set_properties:
      <<: [*over, *each_stage]
      status: resolved
      resolved: "{{date}}"
    move_to: ../RESOLVED ISSUES
    trash_linked: *tasks
    remove_worktree: true
