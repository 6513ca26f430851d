# What runs on this vault. `reconcile --dry-run` shows what is owed and starts nothing.
# A node's prompt is the note in _Settings_/Prompts whose name ends with the node's id.

orchestrator:
  max_concurrent: 3
  max_runs_per_day: 50
  ignore: [Templates/]  # never triggers anything
  private: [Private/]   # never triggers anything, and is not in an agent's copy of the vault

defaults:
  executor: claude_code
  timeout_minutes: 20
  skills: [obsidian-links]

nodes:
  # Point the Obsidian Web Clipper at Ingest/Clippings.
  - name: Enrich Ingested Content (EIC)
    input_path: Ingest/Clippings
    output_path: AI/Articles
    output_naming: "{title} - EIC.md"
    writes: [AI/Articles/]  # a clipping is a stranger's text: any other change waits for your yes

  # Needs a recorder that saves a transcript a day as Ingest/Transcripts/YYYY-MM-DD.md.
  # That file grows all day, so it is read at night.
  - name: Process Life Logs (PLL)
    enabled: false
    cron: "30 0 * * *"
    input_type: daily_files
    input_path: Ingest/Transcripts
    output_path: AI/Lifelog
    output_naming: "{date} Lifelog.md"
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
    output_naming: "{date} Photolog.md"
    writes: [AI/Photolog/]

  # Needs the same transcripts as PLL. With a calendar server in .mcp.json, name it under
  # `mcp_servers` to get the events' real titles and attendees.
  - name: Generate Event Summary (GES)
    enabled: false
    cron: "30 0 * * *"
    input_type: daily_files
    input_path: Ingest/Transcripts
    output_path: AI/Events
    output_naming: "{date} Events.md"
    skills: [obsidian-links, reading-transcripts]
    writes: [AI/Events/]

  # Each night with something new in these folders, once the other nodes have finished.
  # A day with nothing new starts no run.
  - name: Generate Daily Roundup (GDR)
    cron: "0 1 * * *"
    input_type: daily_files
    input_path: [AI/Articles, AI/Lifelog, AI/Photolog, AI/Events, AI/Research, Journal]
    trigger_wait_for: [EIC, PLL, PPP, GES]
    output_path: AI/Roundup
    output_naming: "{date} Roundup.md"
    writes: [AI/Roundup/, Topics/]

  # Drafts only. Nothing is posted.
  - name: Create Thread Postings (CTP)
    input_path: AI/Roundup
    output_path: AI/Sharable
    output_naming: "{title} - Threads.md"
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
    trigger_content_pattern: '%%\s*#ai\b.*%%'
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
