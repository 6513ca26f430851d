"""Seeded notes, in nested folders. They are generated once, and never changed."""

import random
import shutil
from datetime import date, timedelta
from pathlib import Path

from benchmarks.tools import HOME

FOLDER = "Notes"
FIRST_AREA = f"{FOLDER}/area-000"
NOTES_PER_TOPIC = 50

_VOCABULARY = """
    attention balance bread budget chapter city claim climate craft data design draft energy
    evidence family garden habit history idea interview journal language lesson library market
    meeting memory method model music network outline pattern plan practice project question
    reading recipe research review river sleep source story system theory tool travel writing
    the a of and to in that is for with on as but from by about when because café naïve
"""
_WORDS = _VOCABULARY.split()


def text(seed: int) -> str:
    """A note of 2 KB on average, with properties, headings, links and a list."""
    chance = random.Random(seed)

    def words(fewest: int, most: int) -> str:
        return " ".join(chance.choices(_WORDS, k=chance.randint(fewest, most))).capitalize()

    title = f"{words(2, 5)} {seed}"
    tags = "".join(f"  - {tag}\n" for tag in chance.sample(_WORDS, chance.randint(1, 4)))
    parts = [
        f"---\ntitle: {title}\ncreated: {date(2020, 1, 1) + timedelta(chance.randrange(2000))}\n"
        f'author: "[[{words(2, 2)}]]"\nsource: https://example.com/articles/{seed}\n'
        f"status: {chance.choice(['draft', 'read', 'evergreen'])}\ntags:\n{tags}---",
        f"# {title}",
    ]
    for _ in range(1 + min(int(chance.expovariate(1 / 3)), 40)):
        parts += [f"## {words(1, 4)}", f"{words(15, 50)}. See [[{words(2, 4)}]]. {words(15, 50)}."]
    parts.append("\n".join(f"- {words(3, 9)}" for _ in range(chance.randint(1, 5))))
    return "\n\n".join(parts) + "\n"


def path(number: int, per_area: int) -> str:
    """Where a note lies. The name has no space, which make could not handle."""
    area, within = divmod(number, per_area)
    return f"{FOLDER}/area-{area:03}/topic-{within // NOTES_PER_TOPIC:02}/note-{number:06}.md"


def generate(name: str, count: int, per_area: int) -> Path:
    """A folder with this many notes. What a peer knows of older notes goes with them."""
    root = HOME / "vaults" / f"{name}-{count}-by-{per_area}" / "vault"
    ready, recipe = root.with_name("ready"), Path(__file__).read_bytes()
    if not ready.exists() or ready.read_bytes() != recipe:
        shutil.rmtree(root.parent, ignore_errors=True)
        for number in range(count):
            note = root / path(number, per_area)
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_bytes(text(number).encode())
        ready.write_bytes(recipe)
    return root
