"""The `page` source: turns a note that holds only a URL into a clipping, where it stands."""

from msgspec import structs

from reconcile.model.text import lookup
from reconcile.sources.articles import fetch_article
from reconcile.sources.client import Client
from reconcile.sources.clippings import Clipping
from reconcile.sources.errors import Failure, Hopeless, NeedsPerson, Unavailable, Unreachable
from reconcile.sources.poll import Poll
from reconcile.vault.edit import set_properties
from reconcile.vault.encoding import Text, decode, is_note
from reconcile.vault.header import parse_for_editing
from reconcile.vault.note import Note
from reconcile.vault.shared_links import SharedLink, shared_link


def run(poll: Poll) -> None:
    """Clip the input. Any other note is left alone."""
    data = poll.workspace.read(poll.input) if is_note(poll.input) else None
    saved = decode(data or b"")
    note = parse_for_editing(saved.text)
    link = shared_link(note)
    if link is None:
        return

    # A run that fails keeps no state, so there is no time to keep off until.
    client = Client(allow_private=poll.order.source.allow_private, kept_off={})
    try:
        article = fetch_article(client, link.url)
    except (Unreachable, NeedsPerson) as trouble:
        raise type(trouble)(f"{poll.input}: {trouble}") from None
    except Unavailable as failure:
        # The network is there. One site that is down must not make the other notes wait.
        raise Failure(f"{poll.input}: {failure}") from None
    except Failure as failure:
        raise Hopeless(f"{poll.input}: {failure}") from None

    article = structs.replace(article, title=article.title or link.title)
    poll.write(poll.input, _clipped(saved, note, link, article))
    poll.news.append(f"Clipped {article.source}")


def _clipped(saved: Text, note: Note, link: SharedLink, article: Clipping) -> bytes:
    """The note with the article below the user's own words, and with the properties it lacks."""
    lacking = {
        key: value for key, value in article.properties.items() if not lookup(note.properties, key)
    }
    # The URL's own line can go only if `source` takes its place.
    own_words = link.rest if "source" in lacking else note.body
    parts = [own_words.strip("\r\n"), article.body.replace("\n", saved.newline)]
    body = (saved.newline * 2).join(part for part in parts if part.strip()) + saved.newline

    # The properties come first, or an article that opens with a rule could pass for them.
    header = note.text.removesuffix(note.body)
    header = decode(set_properties(saved.encode(header), lacking)).text
    if not header.endswith(("\n", "\r")):
        header += saved.newline
    return saved.encode(header + body)
