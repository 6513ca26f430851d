"""A stranger's HTML becomes Markdown that reads well, and does nothing."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reconcile.sources.markdown import from_html
from reconcile.vault.active_content import active_content_in
from tests.support.rendering import live_parts

BASE = "https://blog.example/posts/"


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h2>Head</h2><p>A <b>b</b>,\n<i>c</i>!</p>", "## Head\n\nA **b**, *c*!"),
        ("<ul><li>a<ol><li>b</li></ol></li></ul>", "- a\n  1. b"),
        ("<blockquote><p>a</p><p>b</p></blockquote>", "> a\n>\n> b"),
        ("<table><tr><th>a|b</th></tr><tr><td>1</td></tr></table>", "| a\\|b |\n| --- |\n| 1 |"),
        ('<a href="x (1)">a</a>', f"[a]({BASE}x%20%281%29)"),
        ('<a href="javascript:go()">a</a> <a href="obsidian://new">b</a>', "a b"),
        ('<img src="a.png" alt="A cat">', f"[Image: A cat]({BASE}a.png)"),
        ('<img src="a.gif" width="1">', ""),
        ('Look!<a href="a.png">a</a>', f"Look&excl;[a]({BASE}a.png)"),
        ("<code>a[0]</code>", "`a[0]`"),
        ("<pre><code>if a:\n\n    <b>go</b>()</code></pre>", "```\nif a:\n\n    go()\n```"),
        ("<pre>```dataviewjs</pre>", "````\n```dataviewjs\n````"),
        ("<ul><li><pre>&lt;script></pre></li></ul>", "- &lt;script>"),
        ("<code>$= dv.go()</code>", "\\$= dv.go()"),
        ("<pre>= this.file</pre>", "\\= this.file"),
        ("%<span></span>% #ai go %%", "% % \\#ai go % %"),
        ("&lt;<u>% tp.go() %&gt;</u>", "< % tp.go() %>"),
        ("<script>go()</script><style>a{}</style><!-- c -->&lt;b&gt;", "&lt;b>"),
        ("&lt;<i>% a</i> ~<del>b</del>", "<* % a* \\~ ~~b~~"),
        ("[[Note]] costs $5", "\\[\\[Note\\]\\] costs $5"),
        ("<div>" * 3000 + "deep", "deep"),
        ('<table><td colspan="wide">a</td></table>', "a"),
    ],
    ids=lambda value: value[:30],
)
def test_what_html_becomes(html, markdown):
    assert from_html(html, BASE) == markdown


TAGS = "p b i del span code pre ul li blockquote h1 table tr td q dd".split()  # noqa: SIM905
PARTS = [
    *(f"<{tag}>" for tag in TAGS),
    *(f"</{tag}>" for tag in TAGS),
    *('<a href="/a">', "</a>", '<img src="/a">', "<br>", "<hr>", "\n", " ", "\x01", "&#2;"),
    *("%", "&lt;", "&gt;", "!", "[", "]", "[ab]", "(//a.example/b)", "`", "```", "~", "\\", "="),
    *("$", "#", "ab", "img src=//a.example", "script", "dataviewjs", "&amp;", "lt;", "|", "`ab`"),
]
LAYOUT = {"heading", "em", "s", "link", "hr", "hardbreak"}
TABLE = {"table", "thead", "tbody", "tr", "th", "td"}


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PARTS), max_size=25).map("".join))
def test_no_html_comes_to_act(html):
    markdown = from_html(html, BASE)
    assert set(live_parts(markdown)) <= LAYOUT | TABLE
    assert list(active_content_in("a.md", markdown.encode())) == []
    assert "\x01" not in markdown
