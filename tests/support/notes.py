"""The texts of notes."""


def note(body="Text.", **properties):
    """A note with frontmatter. Values go in as they are, so a test can write any YAML."""
    lines = "".join(f"{key}: {value}\n" for key, value in properties.items())
    return f"---\n{lines}---\n{body}\n"
