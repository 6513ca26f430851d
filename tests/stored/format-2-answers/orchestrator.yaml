orchestrator: {timezone: UTC, dashboard: false}
defaults: {settle_seconds: 0, input_path: Inbox}
nodes:
  - name: FIL
    command: [echo, '{"title": "Tides", "pages": 4}']
    answer: {title: text, pages: number}
    rename_to: "{{answer.title}}"
    set_properties: {pages: "{{answer.pages}}"}
    approval: before_apply
  - name: SUM
    prompt: Summarise it.
    input_path: Clippings
    output_path: Out
