"""The page source: a shared URL becomes a clipping."""

import pytest

from reconcile.config.source_orders import HOPELESS
from reconcile.sources.articles import LEAST_LETTERS
from reconcile.sources.errors import Failure, Unreachable
from reconcile.sources.markdown import length_of
from reconcile.vault.note import parse
from reconcile.vault.shared_links import shared_link
from tests.support.polls import poll
from tests.support.servers import FILLER, Reply, article, closed_port

URL = "https://a.example/b_(c)?d=e"
LOGIN = "<form><input name=user><input type=password></form>"


def clip(lab, content, allow_private=True):
    lab.write("In/a.md", content)
    return poll(lab, {"type": "page", "allow_private": allow_private}, input="In/a.md")


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("URL", ""),
        ("\n  URL \r\n\r\n", ""),
        ("<URL>", ""),
        ("[URL](URL)", ""),
        ("[A [new] title](URL)", "A [new] title"),
        ("A title\nURL", "A title"),
        ("URL\n\n# A title\n", "A title"),
        ("A title - URL", "A title"),
        ("---\ntags: [a]\n---\nURL", ""),
        ("---\nsource: URL\n---\nURL", ""),
        ("---\nurl: URL\n---\n", ""),
        ("Great read URL", "Great read"),
        ("- URL", ""),
        ("URL #toread", ""),
        ("A title\nURL\n#toread #web", "A title"),
        ("", None),
        ("- [ ] URL", None),
        ("URL is wrong", None),
        ("I liked URL.", None),
        ("We met.\nBob wrote URL", None),
        ("Ask Bob about URL", None),
        ("URL\nURL", None),
        ("[a](URL)[b](URL)", None),
        ("One\nTwo\nURL", None),
        ("- [ ] read it\nURL", None),
        ("![](URL)", None),
        ("file:///note.md", None),
        ("---\nsource: URL\n---\n[Comments](https://b.example/)", None),
        ("---\nsource: URL\n---\n[A title](URL)\n\nA short article.", None),
        ('---\nsource: URL\npublished: ""\n---\n', None),
    ],
)
def test_which_notes_hold_only_a_url(text, title):
    link = shared_link(parse(text.replace("URL", URL)))
    assert (link and link[:2]) == (None if title is None else (URL, title))


def test_a_url_becomes_a_clipping_once(lab, site):
    text = "<h2>Use</h2><p>Call <code>go()</code> first.</p><pre><code>a\n  b</code></pre>"
    url = site.serve("/a", article(text=text))
    clip(lab, url)
    clipping = lab.read("In/a.md")
    assert clipping == (
        f'---\nsource: "{url}"\ntitle: Tides\nauthor: Ann Lee\npublished: 2026-03-04\n---\n'
        f"{FILLER.strip()}\n\n## Use\n\nCall `go()` first.\n\n```\na\n  b\n```\n\n"
        "That is all for today.\n"
    )
    assert clip(lab, clipping) == ""
    assert len(site.requests) == 1


def test_nothing_of_the_user_s_is_lost(lab, site):
    url = site.serve("/a", article())
    header = "\ufeff---\r\nTitle: 'Mine' # stays\r\nsource: phone\r\n"
    clip(lab, f"{header}---\r\nFor Bob\r\n{url}\r\n")
    assert lab.read("In/a.md") == (
        f"{header}author: Ann Lee\r\npublished: 2026-03-04\r\n---\r\nFor Bob\r\n{url}\r\n\r\n"
        f"{FILLER.strip()}\r\n\r\nThat is all for today.\r\n"
    )


@pytest.mark.parametrize("text", ["Great read URL", "- URL #toread"])
def test_the_words_beside_a_url_stay(lab, site, text):
    line = text.replace("URL", site.serve("/a", article()))
    clip(lab, line)
    assert f"---\n{line}\n\nThe tide" in lab.read("In/a.md")
    assert clip(lab, lab.read("In/a.md")) == ""


def test_a_long_article_may_have_a_login_beside_it(lab, site):
    clip(lab, site.serve("/a", article(text=f"<p>Also: {FILLER * 2}</p>{LOGIN}")))
    assert "Also: " in lab.read("In/a.md")


def test_a_page_is_read_in_its_own_encoding(lab, site):
    page = article("조수").encode("euc-kr")
    clip(lab, site.serve("/a", Reply(page, headers={"Content-Type": "text/html; charset=euc-kr"})))
    assert lab.properties("In/a.md")["title"] == "조수"


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (Reply(status=404), "404 Not Found"),
        (Reply(status=503), "503 Service Unavailable"),
        (Reply("%PDF", headers={"Content-Type": "application/pdf"}), "is application/pdf"),
        ("<html><body><script>go()</script></body></html>", "too little text"),
        ("<html><body><p>You need to enable JavaScript to run this app.</p>", "too little text"),
        (article(text=LOGIN), "too little text"),
    ],
    ids=["gone", "down", "pdf", "script", "notice", "login"],
)
def test_a_page_that_cannot_be_clipped_fails_its_job_alone(lab, site, page, cause):
    url = site.serve("/a", page)
    with pytest.raises(Failure, match=rf"^In/a\.md: .*{cause}") as failure:
        clip(lab, url)
    assert failure.value.exit_code == (1 if "503" in cause else HOPELESS)
    assert lab.read("In/a.md") == url


def test_no_network_is_trouble(lab):
    with pytest.raises(Unreachable):
        clip(lab, closed_port())


def test_a_private_address_needs_leave(lab, site):
    with pytest.raises(Failure, match="allow_private") as failure:
        clip(lab, site.serve("/a", article()), allow_private=False)
    assert failure.value.exit_code == HOPELESS
    assert site.requests == []


@pytest.mark.parametrize(
    "text", ["- [ ] [Kettle](URL)", "# Shopping\n- [x] [Kettle](URL)", "Dentist, join here URL"]
)
def test_a_task_or_a_memo_is_no_shared_link(text):
    assert shared_link(parse(text.replace("URL", URL))) is None


def test_a_short_article_in_chinese_is_no_mere_notice():
    assert length_of("今天下午停课" * 8) >= LEAST_LETTERS > length_of("Please enable JavaScript.")
