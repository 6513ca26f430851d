"""A page that two runs have each begun, neither knowing of the other's.

To keep both texts whole would double the title, and each heading that the two have in common.
"""

from msgspec import Struct

from reconcile.vault.encoding import decode, unix_lines
from reconcile.vault.header import parse_for_editing
from reconcile.vault.headings import headings_in

_Place = tuple[tuple[int, str], ...]  # the level and words of a heading, after those above it


class _Section(Struct):
    place: _Place
    heading: str  # as written; empty for the text above the first
    text: str


def as_an_edit(*, vault: bytes, run: bytes) -> tuple[bytes | None, bytes]:
    """A base and a text for the merge, as if the run had added to the vault's page.

    The base has no properties, so that those of both sides count as added.
    """
    vault_note = parse_for_editing(unix_lines(decode(vault).text))
    run_note = parse_for_editing(unix_lines(decode(run).text))
    if vault_note.flaw or run_note.flaw or not run_note.body:
        return None, run
    try:
        sections = _sections(vault_note.text, vault_note.body)
        additions = _sections(run_note.text, run_note.body)
    except TimeoutError:
        return None, run

    for addition in additions:
        _add(sections, addition)
    header = run_note.text.removesuffix(run_note.body)
    body = "".join(section.heading + section.text for section in sections)
    return _bytes(vault_note.body), _bytes(header + body)


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _sections(text: str, body: str) -> list[_Section]:
    """Each ends with a line end, unless it is empty."""
    start = len(text) - len(body)
    if body and not body.endswith("\n"):
        text += "\n"
    sections = [_Section(place=(), heading="", text="")]
    for heading in headings_in(text):
        last = sections[-1]
        last.text = text[start : heading.start]
        above = tuple(each for each in last.place if each[0] < heading.level)
        place = (*above, (heading.level, heading.text))
        sections.append(_Section(place, heading=text[heading.start : heading.end], text=""))
        start = heading.end
    sections[-1].text = text[start:]
    return sections


def _add(sections: list[_Section], addition: _Section) -> None:
    for section in sections:
        if section.place == addition.place:
            section.text = _with_both(section.text, addition.text)
            return
    parent = addition.place[:-1]
    last = max(at for at, each in enumerate(sections) if each.place[: len(parent)] == parent)
    if sections[last].text.strip() and not sections[last].text.endswith("\n\n"):
        sections[last].text += "\n"
    sections.insert(last + 1, addition)


def _with_both(first: str, second: str) -> str:
    """The blank lines around them are those of the first."""
    added = second.strip("\n")
    if not added.strip() or f"\n{added}\n" in f"\n{first}":
        return first
    if not first.strip():
        return second
    kept = first.rstrip("\n")
    last_line = kept.rpartition("\n")[2]
    goes_on_with_list = all(line.lstrip().startswith(("- ", "* ")) for line in (last_line, added))
    between = "\n" if goes_on_with_list else "\n\n"
    return kept + between + added + first.removeprefix(kept)
