"""What `init` says where it finds no agent CLI: how the starter's nodes can use a local model.

It is only advice. No server is looked for, and no note goes anywhere until the user has chosen.
"""

FOR_PKM = """\
Or use a model on this machine, as with Ollama or any OpenAI-compatible server.
In orchestrator.yaml, set `executor: local` under `defaults`, and add:

executors:
  local: {api: "http://localhost:11434/v1", model: llama3.2}

Such a model has no tools: it sees only a job's own notes, and finds no related ones.
ARP, FIN and PPP need an agent with tools. Give ARP `enabled: false`, and leave those two off.
Notes of over 1,000 words need more than Ollama's usual context: see docs/local-models.md."""

FOR_PROJECTS = """\
A local model cannot stand in here: EVALUATE, PLAN, IMPLEMENT, REVIEW and FINALIZE work in a
repository, so they need an agent with tools. For other nodes, see docs/local-models.md."""

FOR_WIKI = """\
A local model cannot stand in here: WIKI and ASK search the pages, so they need an agent with tools.
For other nodes, see docs/local-models.md."""


def with_advice(config_text: str) -> str:
    """The pkm template's config, with the advice as a comment above its `defaults`."""
    lines = ["The nodes need an agent CLI, such as the one named below.", *FOR_PKM.splitlines()]
    comment = "".join(f"# {line}".rstrip() + "\n" for line in lines)
    return config_text.replace("\ndefaults:\n", f"\n{comment}defaults:\n", 1)
