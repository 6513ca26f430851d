"""Notifications, through the optional apprise package."""

from collections.abc import Sequence

from reconcile.model.errors import Problem
from reconcile.places import CONFIG_FILE

LONGEST = 3000


def check(urls: Sequence[str]) -> Problem | None:
    """What keeps notifications from being sent. The URLs hold tokens, so none is ever shown."""
    try:
        import apprise
    except ImportError:
        remedy = 'Install reconcile again with its "notify" extra.'
        return Problem(CONFIG_FILE, "notify needs the apprise package", remedy)
    for number, url in enumerate(urls, 1):
        if not apprise.Apprise().add(url):
            return Problem(CONFIG_FILE, f"notify: URL {number} is no apprise URL", "Mend it.")
    return None


def send(urls: Sequence[str], title: str, text: str) -> Problem | None:
    """Tell every URL. One that takes it is enough: else it would be told again and again."""
    if problem := check(urls):
        return problem
    import apprise

    sent = [apprise.Apprise(url).notify(title=title, body=text[:LONGEST]) for url in urls]
    if any(sent):
        return None
    return Problem(CONFIG_FILE, "the notification was not delivered", "It will be tried again.")
