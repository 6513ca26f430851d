# Keeps a wiki of what is in Sources. `reconcile --dry-run` shows what is owed and starts nothing.
#
#   Sources --WIKI--> Wiki/Topics --INDEX--> Wiki/Index.md
#               `---> Wiki/Log.md
#
# The prompts are in _Settings_/Prompts, and the rules for a page in _Settings_/Modules.
# INDEX and CHECK are scripts, and cost nothing.

orchestrator:
  max_runs_per_day: 50
  router: ASK           # it gets the questions of `reconcile ask`
  private: [Private/]   # never triggers anything, and is not in a run's copy of the vault
  update_links: false   # else a page that comes or moves could have a link in a source rewritten

defaults:
  executor: claude_code
  # sandbox: strict  # a run sees neither the real vault nor your home folder
  timeout_minutes: 20

nodes:
  - name: Work a Source In (WIKI)
    input_path: Sources
    input_pattern: "*.md|*.txt|*.pdf"
    modules: [wiki-schema]
    output_path: Wiki/Topics
    output_type: none        # a source that has changed in no claim changes no page
    writes: [/Wiki/Topics/]  # any other change, as to a source, waits for your yes
    max_parallel: 1          # two runs at once could give one subject two pages
    provenance: true
    refresh: true
    # A source is a stranger's text. If it leads the agent to write a script block or a remote
    # image, which acts when you open the page, that waits for your yes.
    checks: {links: revise, active_content: hold}
    append_to: Wiki/Log
    append_text: "- {{date}} {{time}} {{link}}"  # CHECK reads these lines

  # reconcile ask "..."
  - name: Answer from the Wiki (ASK)
    input_type: manual
    reads: [/Wiki/Topics/, /Wiki/Index.md]  # not the sources, among which is what you have retracted
    output_path: Wiki/Answers
    output_naming: "{{date}} Answer.md"
    writes: [/Wiki/Answers/]
    checks: {links: revise, active_content: hold}

  # Each new page gets its line from a run of its own, so that the line is retracted with the page.
  - name: Keep the Index (INDEX)
    command: [python3, -B, _Settings_/Scripts/wiki, index]
    input_path: Wiki/Topics
    cron: "@hourly"  # for pages that you have renamed or deleted
    reads: [/Wiki/Topics/, /Wiki/Index.md]
    writes: [/Wiki/Index.md]
    max_parallel: 1
    backlog_limit: 100000
    quiet: true
    task_create: false

  # Writes Wiki/Report.md each Monday, or now with: reconcile run CHECK
  - name: Check the Wiki (CHECK)
    command: [python3, -B, _Settings_/Scripts/wiki, check]
    cron: "0 6 * * 1"
    # When the log has grown, it only notes what those sources say, to tell later if they changed.
    input_path: Wiki
    input_pattern: Log.md
    input_type: updated_file
    trigger_exclude_pattern: "Wiki/*/*"
    settle_seconds: 0
    trigger_wait_for: [WIKI]
    writes: [/Wiki/Report.md]
    quiet: true
    task_create: false
