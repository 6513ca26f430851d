"""A config without a fault, for tests to vary."""

CLEAN = """\
orchestrator:
  max_concurrent: 2
nodes:
  - type: agent
    name: Enrich (EIC)
    input_path: Ingest/Web Clippings
    output_path: AI/Articles
    cron: 30 17 * * *
"""
PROMPT = "---\ntitle: Enrich\nabbreviation: EIC\ncategory: x\n---\nEnrich it.\nWell.\n"


def loaded(lab, text=CLEAN, prompt=PROMPT, name="Enrich (EIC).md"):
    """Write this config and this prompt file, in place of any others, and load them."""
    lab.write("Ingest/Web Clippings/a.md", "text")
    for old in (lab.root / "_Settings_/Prompts").glob("*"):
        old.unlink()
    lab.write(f"_Settings_/Prompts/{name}", prompt)
    lab.write("orchestrator.yaml", text)
    return lab.config()
