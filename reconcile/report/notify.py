"""Notifications, through the apprise package.

apprise is an optional extra and slow to import, so it is imported only when there is news. The URLs
hold tokens, so no message here ever shows one.
"""

from collections.abc import Sequence

from reconcile.model.errors import Problem
from reconcile.places import CONFIG_FILE

LONGEST = 3000  # characters of a notification's text


def check(urls: Sequence[str]) -> Problem | None:
    """What keeps notifications from being sent, if anything."""
    try:
        import apprise
    except ImportError:
        remedy = 'Install reconcile again with its "notify" extra.'
        return Problem(CONFIG_FILE, "notify needs the apprise package", remedy)

    for number, url in enumerate(urls, start=1):
        is_understood = apprise.Apprise().add(url)
        if not is_understood:
            return Problem(CONFIG_FILE, f"notify: URL {number} is no apprise URL", "Mend it.")
    return None


def send(urls: Sequence[str], title: str, text: str) -> Problem | None:
    """Send to every URL. Returns a problem if the caller should try again later."""
    problem = check(urls)
    if problem:
        return problem

    import apprise

    deliveries = [apprise.Apprise(url).notify(title=title, body=text[:LONGEST]) for url in urls]
    # One delivery is enough. Else a single dead URL would have the others told again every tick.
    if any(deliveries):
        return None
    return Problem(CONFIG_FILE, "the notification was not delivered", "It will be tried again.")
