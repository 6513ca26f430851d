"""However a note was saved, it loads, keeps its digest, and loses no byte to an edit."""

import codecs

import pytest

from reconcile.vault import markers
from reconcile.vault.edit import set_properties
from reconcile.vault.encoding import decode, plain
from reconcile.vault.note import digest, read_note

NOTE = "---\ntitle: Café\n---\n%% #ai résumé %%\n"
PATTERN = "%%.*#ai.*%%"

VALID = {
    "UTF-8": lambda text: text.encode(),
    "UTF-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16 LE": lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
    "UTF-16 BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
}
WITH_STRAY_BYTES = {
    "Windows-1252": lambda text: text.encode("cp1252"),
    "Windows-1252 with a mark": lambda text: codecs.BOM_UTF8 + text.encode("cp1252"),
}
SAVED = VALID | WITH_STRAY_BYTES

# The digests and the marker's key are those that the first release stores.
DIGEST = "c0f8dcc6cb2d15ac3026"
MARKER_KEY = "7783addc0d.0"
DAMAGED_UTF_16 = {
    "cut short": (VALID["UTF-16 LE"](NOTE)[:-1], "d0a33ca44220844cd0b8"),
    "half a pair": (VALID["UTF-16 LE"](NOTE) + b"\xdc\xdc", "ba8984f08e90416d70ec"),
}


@pytest.mark.parametrize("form", VALID)
def test_valid_text_reads_as_it_was_typed(form):
    assert plain(VALID[form](NOTE)) == NOTE


@pytest.mark.parametrize("form", WITH_STRAY_BYTES)
def test_a_stray_byte_is_shown_and_not_guessed(form):
    note = read_note("a.md", WITH_STRAY_BYTES[form](NOTE))
    assert note.properties == {"title": r"Caf\xe9"}


@pytest.mark.parametrize("form", SAVED)
def test_an_upgrade_changes_no_digest_and_no_marker_key(form):
    data = SAVED[form](NOTE)
    assert digest("a.md", data, frozenset()) == DIGEST
    assert set(markers.known_in("a.md", data, [PATTERN], known=None)) == {MARKER_KEY}


@pytest.mark.parametrize("form", SAVED)
def test_an_edit_keeps_every_other_byte(form):
    save = SAVED[form]
    edited = set_properties(save(NOTE), {"status": "done"})
    assert edited == save(NOTE.replace("Café\n", "Café\nstatus: done\n"))
    assert markers.remove(save(NOTE), PATTERN, MARKER_KEY) == save("---\ntitle: Café\n---\n")


@pytest.mark.parametrize("damage", DAMAGED_UTF_16)
def test_damaged_utf_16_loads_and_keeps_its_bytes_and_its_digest(damage):
    data, stored_digest = DAMAGED_UTF_16[damage]
    saved = decode(data)
    assert saved.encode(saved.text) == data
    assert digest("a.md", data, frozenset()) == stored_digest
