# What runs on this vault. `reconcile --dry-run` shows what is owed and starts nothing.
# A node's prompt is the note in _Settings_/Prompts whose name ends with the node's id.

orchestrator:
  max_concurrent: 3
  max_runs_per_day: 50
  ignore: [Templates/]  # never triggers anything, like the templates that Obsidian's settings name
  private: [Private/]   # never triggers anything, and is not in an agent's copy of the vault

defaults:
  executor: claude_code
  # sandbox: strict  # a run sees neither the real vault nor your home folder
  timeout_minutes: 20
  keep_transcript: false  # the CLI saves no copy of your notes, so a run cannot be resumed
  skills: [obsidian-links]
  # Any node may read a stranger's text, as in a clipping. If it then writes a script block or a
  # remote image, which acts when you open the note, that waits for your yes.
  checks: {active_content: hold}

nodes:
  # Point the Obsidian Web Clipper at Ingest/Clippings.
  - name: Enrich Ingested Content (EIC)
    input_path: Ingest/Clippings
    output_path: AI/Articles
    output_naming: "{{title}} - EIC.md"
    writes: [AI/Articles/]  # a clipping is a stranger's text: any other change waits for your yes

  # Fetches what a Limitless recorder has heard. It needs reconcile's `sources` extra,
  # and this in secrets.yaml:  nodes: {REC: {source: {api_key: YOUR-KEY}}}
  - name: Fetch Recordings (REC)
    enabled: false
    source: {type: limitless}
    cron: "*/10 * * * *"  # a spoken request waits for the next poll
    output_path: Ingest/Transcripts

  # Needs REC, or anything else that saves a transcript a day as Ingest/Transcripts/YYYY-MM-DD.md.
  # That file grows all day, so it is read at night.
  - name: Process Life Logs (PLL)
    enabled: false
    cron: "30 0 * * *"
    input_type: daily_files
    input_path: Ingest/Transcripts
    output_path: AI/Lifelog
    output_naming: "{{date-1d}} Lifelog.md"
    skills: [obsidian-links, reading-transcripts]
    writes: [AI/Lifelog/]

  # Needs photos synced into Ingest/Photos, and an executor that can look at pictures.
  - name: Pick and Process Photos (PPP)
    enabled: false
    cron: "30 0 * * *"
    input_type: daily_files
    input_path: Ingest/Photos
    input_pattern: "*.jpg|*.jpeg|*.png|*.webp"
    output_path: AI/Photolog
    output_naming: "{{date-1d}} Photolog.md"
    writes: [AI/Photolog/]

  # Needs the same transcripts as PLL. With a calendar server in .mcp.json, name it under
  # `mcp_servers` to get the events' real titles and attendees.
  - name: Generate Event Summary (GES)
    enabled: false
    cron: "30 0 * * *"
    input_type: daily_files
    input_path: Ingest/Transcripts
    output_path: AI/Events
    output_naming: "{{date-1d}} Events.md"
    skills: [obsidian-links, reading-transcripts]
    writes: [AI/Events/]

  # Each night, on the notes of the day before, once the other nodes have finished.
  # A day without any starts no run. The list of folders ends with your journal.
  - name: Generate Daily Roundup (GDR)
    cron: "0 1 * * *"
    # A night on which the computer was off gets its roundup later, and a note that comes
    # after the roundup of its day goes into the next one.
    catch_up: all
    input_type: daily_files
    input_window: 1d
    input_path: [AI/Articles, AI/Lifelog, AI/Photolog, AI/Events, AI/Research, Journal]
    trigger_wait_for: [EIC, PLL, PPP, GES]
    output_path: AI/Roundup
    output_naming: "{{date-1d}} Roundup.md"
    writes: [AI/Roundup/, Topics/]

  # Each Monday, on the week that has ended.
  - name: Review the Week (WKR)
    enabled: false
    cron: "0 2 * * 1"
    input_type: daily_files
    input_window: 7d
    input_path: [AI/Roundup, Journal]
    trigger_wait_for: [GDR]
    output_path: AI/Reviews
    output_naming: "{{date-1w:GGGG-[W]WW}} Review.md"
    writes: [AI/Reviews/]

  # Moves each note of your inbox to a folder that you have, and keeps its links.
  # Name your own inbox in `input_path` and `writes`.
  - name: File Inbox Notes (FIN)
    enabled: false
    input_path: Inbox
    settle_seconds: 1800  # not while you are writing it
    output_type: update_file
    writes: [Inbox/]
    move_to: "{{note.file_under}}"
    set_properties: {file_under: null, filed: "{{date}}"}

  # Drafts only. Nothing is posted.
  - name: Create Thread Postings (CTP)
    input_path: AI/Roundup
    output_path: AI/Sharable
    output_naming: "{{title}} - Threads.md"
    skills: [obsidian-links, writing-voice]
    writes: [AI/Sharable/]

  # reconcile run ARP --question "..."
  - name: Ad-hoc Research (ARP)
    input_type: manual
    keywords: [research, compare, explain, find, what, why, how]
    output_path: AI/Research
    writes: [AI/Research/]
    # allow: [web]  # lets it search the web as well as the vault

  # Type %% #ai and a request %% in a note. The answer takes the comment's place.
  - name: Handle Task Comments (HTC)
    trigger_content_pattern: '%%\s*#ai(?![\w/-]).*%%'  # #ai-tools and #ai/tools are other tags
    trigger_exclude_pattern: "Ingest/Transcripts/*"
    post_process_action: remove_trigger_content
    output_type: update_file
    task_priority: high
    skills: [obsidian-links, writing-voice]

  # Say "Hey PKM" and a request. Needs the same transcripts as PLL.
  - name: Handle Spoken Requests (HEY)
    enabled: false
    prompt: HTC
    input_path: Ingest/Transcripts
    trigger_content_pattern: '\bhey,? pkm\b'
    output_path: AI/Requests
    task_priority: high
    skills: [obsidian-links, reading-transcripts]
    writes: [AI/Requests/]  # anyone within earshot can say it
