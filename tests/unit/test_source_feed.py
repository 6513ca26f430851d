"""The feed source: each item comes once."""

import shutil

import pytest

from reconcile.sources import feed, feed_state
from reconcile.sources.errors import Unavailable
from tests.support.polls import poll, state_file
from tests.support.servers import FILLER, Reply, article, closed_port, item, redirect, rss


class Reader:
    """Someone who files each clipping away as soon as it has come."""

    def __init__(self, lab, site):
        self.lab = lab
        self.site = site
        self.urls = []
        self.told = ""

    def publish(self, *items, path="/feed"):
        self.add(self.site.serve(path, rss(*items)))

    def add(self, url):
        if url not in self.urls:
            self.urls.append(url)

    def poll(self, **keys):
        """The names of the new notes."""
        shutil.rmtree(self.lab.root / "Out", ignore_errors=True)
        self.told = poll(self.lab, {"type": "feed", "urls": self.urls, **keys})
        return [name.removesuffix(".md") for name in self.lab.names("Out")]


@pytest.fixture
def reader(lab, site):
    return Reader(lab, site)


def posts(numbers):
    return sorted((f"Post {number}" for number in numbers), key=lambda name: f"{name}.md")


def test_an_rss_item_becomes_a_clipping(reader, lab):
    reader.publish(item(1, author="Ann Lee", description='<p>A <a href="/b">link</a></p>'))
    assert reader.poll() == ["Post 1"]
    assert lab.read("Out/Post 1.md") == (
        '---\nsource: "https://blog.example/1"\ntitle: Post 1\nauthor: Ann Lee\n'
        "published: 2026-03-01\n---\nA [link](https://blog.example/b)\n"
    )
    assert reader.told == "1 new clipping."


def test_so_does_an_atom_entry_in_another_encoding(reader, lab, site):
    atom = """<?xml version="1.0" encoding="iso-8859-1"?><feed xmlns="http://www.w3.org/2005/Atom">
        <author><name>Zoë</name></author><entry><id>tag:a,2026:1</id><link href="/one"/>
        <title type="html">Caf&amp;eacute; &lt;b>au&lt;/b> lait</title>
        <updated>2026-03-01T23:30:00-05:00</updated><summary>Short</summary>
        <content type="text">1 &lt;b> 2 is longer</content></entry></feed>"""
    reader.add(site.serve("/atom", atom.encode("latin-1")))
    assert reader.poll() == ["Café au lait"]
    assert lab.read("Out/Café au lait.md") == (
        f'---\nsource: "{site.url}/one"\ntitle: Café au lait\nauthor: Zoë\n'
        "published: 2026-03-02\n---\n1 &lt;b> 2 is longer\n"
    )


@pytest.mark.parametrize("dates", [{}, {"pubDate": None}], ids=["dated", "undated"])
def test_a_new_feed_starts_with_its_latest_five(reader, dates):
    reader.publish(*(item(number, **dates) for number in range(8)))
    assert reader.poll() == posts(range(3, 8))
    reader.publish(*(item(number, **dates) for number in range(15)))
    assert reader.poll() == posts(range(8, 15))
    assert reader.poll() == []
    assert reader.told == ""


@pytest.mark.parametrize("dates", [{}, {"pubDate": None}], ids=["dated", "undated"])
@pytest.mark.parametrize("at_first", [2, 10])
def test_a_feed_that_is_made_longer_brings_no_old_posts(reader, dates, at_first):
    reader.publish(*(item(number, **dates) for number in range(30 - at_first, 30)))
    reader.poll()
    reader.publish(*(item(number, **dates) for number in range(31)))
    assert reader.poll() == posts([30])
    assert reader.poll() == []


@pytest.mark.parametrize("first", [rss(), rss(*map(item, range(30)))[:700]], ids=["empty", "cut"])
def test_nor_does_one_whose_first_answer_was_short(reader, site, first):
    reader.add(site.serve("/feed", first))
    assert reader.poll() == []
    reader.publish(*map(item, range(30)))
    assert reader.poll() == posts(range(25, 30))


OTHER_DATE = "Fri, 01 May 2026 10:00:00 GMT"


@pytest.mark.parametrize(
    ("versions", "is_new"),
    [
        ([{}, {"guid": "b"}], False),
        ([{}, {"link": "https://new.example/1"}], False),
        ([{}, {"guid": "b", "link": "https://new.example/1"}], False),
        ([{}, {"title": "Mended", "pubDate": OTHER_DATE, "description": "More"}], False),
        ([{}, {"guid": "b", "title": "Mended"}], False),
        ([{}, {"guid": "b", "pubDate": "Sun, 01 Mar 2026 09:00:00 GMT"}], False),
        ([{"guid": None}, {"guid": None, "pubDate": OTHER_DATE}], False),
        ([{}, {"guid": "b", "pubDate": OTHER_DATE}], True),
        ([{}, {"guid": "b"}, {"guid": "b", "link": "https://new.example/1", "title": "M"}], False),
        ([{"guid": None}, {"guid": None, "title": "Mended"}], False),
        ([{"guid": None, "link": None, "title": None, "pubDate": None}] * 2, False),
        ([{}, {"guid": "b", "title": "Weather on Friday", "pubDate": OTHER_DATE}], True),
        ([{}, {"guid": "b", "link": "https://blog.example/2", "pubDate": OTHER_DATE}], True),
    ],
)
def test_whether_a_changed_item_is_a_new_one(reader, versions, is_new):
    counts = []
    for fields in versions:
        reader.publish(item(1, **fields))
        counts.append(len(reader.poll()))
    assert counts == [1] + [int(is_new)] * (len(versions) - 1)


@pytest.mark.parametrize(
    "shared",
    [
        {"link": "https://blog.example/all"},
        {"link": "https://blog.example/all", "title": "News"},
        {"link": None, "guid": None},
        {"guid": "same"},
        {"title": "News", "pubDate": OTHER_DATE},
    ],
)
def test_items_that_share_something_all_come(reader, shared):
    for number in range(1, 4):
        reader.publish(*(item(each, **shared) for each in range(number)))
        assert len(reader.poll()) == 1


def test_an_item_that_is_listed_twice_or_comes_back_comes_once(reader):
    reader.publish(item(1), item(1), item(1, guid="again"))
    assert reader.poll() == ["Post 1"]
    reader.publish()
    reader.poll()
    reader.publish(item(1))
    assert reader.poll() == []


def test_an_item_with_an_old_date_comes_if_it_is_put_at_the_top(reader):
    first = [item(number) for number in range(1, 11)]
    reader.publish(*first)
    reader.poll()
    reader.publish(*first, item(99, pubDate="Fri, 27 Feb 2026 10:00:00 GMT"))
    assert reader.poll() == ["Post 99"]


def test_undated_items_come_from_below_a_pinned_one(reader):
    pinned, *posts = (item(number, pubDate=None) for number in range(9))
    reader.publish(*posts[:2], pinned)
    reader.poll()
    reader.publish(*posts, pinned)
    assert len(reader.poll()) == 6


def test_a_post_that_an_aggregator_lists_a_day_later_does_not_come_again(reader):
    reader.publish(item(1))
    reader.publish(path="/links")
    reader.poll()
    reader.publish(item(1, guid="7", pubDate="Mon, 02 Mar 2026 10:00:00 GMT"), path="/links")
    assert reader.poll() == []


def test_a_name_with_a_year_in_a_feed_s_url_is_no_key(reader, lab):
    reader.publish(item(1, link="/pycon2026/talk"), path="/pycon2026/feed.xml")
    reader.poll()
    assert lab.properties("Out/Post 1.md")["source"].endswith("/pycon2026/talk")


def test_an_item_of_two_feeds_comes_once(reader):
    reader.publish(item(1))
    tracked = "http://www.blog.example/1/?utm_source=news"
    reader.publish(item(7, link=tracked), item(2, guid="id-1"), path="/other")
    assert reader.poll() == ["Post 1", "Post 2"]
    del reader.urls[0]
    assert reader.poll() == []


@pytest.mark.parametrize("fields", [{}, {"title": "Post 1", "pubDate": OTHER_DATE}])
def test_so_does_each_item_of_a_link_that_recurs_in_two_feeds(reader, fields):
    link = "https://blog.example/today"
    for listed in item(1, link=link), item(2, link=link, **fields):
        reader.publish(listed)
        reader.publish(listed, path="/other")
        assert len(reader.poll()) == 1


def test_an_unchanged_feed_is_not_sent_again(reader, lab, site):
    validators = {"ETag": '"v1"', "Last-Modified": OTHER_DATE}
    reader.add(site.serve("/feed", Reply(rss(item(1)), headers=validators)))
    reader.poll()
    state = state_file(lab).read_bytes()
    site.serve("/feed", Reply(status=304))
    assert reader.poll() == []
    assert reader.told == ""
    assert site.requests[1].headers["If-None-Match"] == '"v1"'
    assert site.requests[1].headers["If-Modified-Since"] == OTHER_DATE
    assert state_file(lab).read_bytes() == state


def test_names_are_safe_and_free(reader, lab, site):
    titles = ["../../a/b: c?", "NEWS", "news", "CON", "긴" * 300]
    lab.write("Out/News.md", "mine")
    items = [item(number, title=title) for number, title in enumerate(titles)]
    poll(lab, {"type": "feed", "urls": [site.serve("/feed", rss(*items))]})
    assert lab.read("Out/News.md") == "mine"
    assert lab.names("Out") == [
        *("NEWS 2.md", "News.md", "_CON.md", "a b c.md", "news 3.md"),
        "긴" * 52 + "….md",
    ]


@pytest.mark.parametrize(
    ("title", "name"),
    [("Agents", "Agents (clipping)"), ("Yours for ~$5", "Yours for $5"), (None, "Untitled")],
)
def test_a_clipping_is_named_as_an_ordinary_note(reader, title, name):
    reader.publish(item(1, title=title))
    assert reader.poll() == [name]


def test_a_title_stays_a_value(reader, lab):
    reader.publish(item(1, title="a\n---\nb: [[c]] %% d", link="javascript:go()", guid=None))
    [name] = reader.poll()
    properties = lab.properties(f"Out/{name}.md")
    assert properties["title"] == "a --- b: [ [c]] % % d"
    assert properties["source"] == "https://blog.example/"


def test_items_over_the_bound_wait_even_if_they_leave_the_feed(reader, lab, monkeypatch):
    monkeypatch.setattr(feed, "ITEMS_PER_POLL", 2)
    reader.publish()
    reader.poll()
    reader.publish(*map(item, range(5)))
    assert reader.poll() == posts([0, 1])
    reader.publish(*map(item, range(3, 6)))
    assert reader.poll() == posts([2, 3])
    assert lab.read("Out/Post 3.md").endswith("Text 3\n")
    assert reader.poll() == posts([4, 5])
    assert reader.poll() == []


def test_items_that_the_state_has_no_room_for_do_not_wait(reader, monkeypatch):
    monkeypatch.setattr(feed, "ITEMS_PER_POLL", 2)
    monkeypatch.setattr(feed, "WAITING_BYTES", 200)
    reader.publish(*map(item, range(5)))
    assert reader.poll() == posts(range(4))
    assert reader.poll() == posts([4])


@pytest.mark.parametrize("dates", [{}, {"pubDate": None}], ids=["dated", "undated"])
def test_the_state_stays_small_and_what_it_forgets_does_not_come_again(
    reader, lab, monkeypatch, dates
):
    monkeypatch.setattr(feed_state, "STATE_BYTES", 800)
    for end in range(5, 50, 5):
        reader.publish(*(item(number, **dates) for number in range(end)))
        assert reader.poll() == posts(range(end - 5, end))
        assert state_file(lab).stat().st_size <= 800


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (Reply(status=404), "404 Not Found"),
        (Reply(status=500), "500 Internal Server Error"),
        (article(), "no RSS or Atom feed"),
        ("", "no RSS or Atom feed"),
        ('<rss version="2.0"><channel><ti', "no RSS or Atom feed"),
    ],
    ids=["gone", "down", "a page", "empty", "cut off"],
)
def test_a_broken_feed_stops_no_other_and_is_warned_of_at_each_poll(reader, site, page, cause):
    reader.add(site.serve("/broken", page))
    reader.publish(item(1))
    assert reader.poll() == ["Post 1"]
    first = reader.told
    reader.poll()
    assert first == f"1 new clipping. {reader.told}"
    assert reader.told.startswith("warning: A feed is passed over: entry 1 of urls (127.0.0.1) ")
    assert cause in reader.told
    reader.publish(path="/broken")
    reader.poll()
    assert reader.told == ""


TOKEN = "hunter2token"


@pytest.mark.parametrize(
    "page",
    [
        Reply(status=403),
        "no feed",
        redirect(f"/gone/{TOKEN}"),
        redirect(f"ftp://127.0.0.1/{TOKEN}"),
        redirect(f"/{TOKEN}/feed"),
        rss(item(1, link=None, description='<a href="#a">b</a>')).replace(
            "https://blog.example/", f"?key={TOKEN}"
        ),
        rss(item(1, link="#one")),
        rss(item(1, link=None)).replace(
            "</item>", f'<enclosure url="https://blog.example/1.mp3?key={TOKEN}"/></item>'
        ),
    ],
    ids=["refused", "no feed", "moved", "ftp", "ring", "no link", "relative", "enclosure"],
)
def test_a_key_in_a_feed_s_url_gets_nowhere(reader, lab, site, page):
    reader.add(site.serve(f"/{TOKEN}/feed", page) + f"?key={TOKEN}")
    notes = [lab.read(f"Out/{name}.md") for name in reader.poll()]
    assert reader.told
    assert TOKEN not in " ".join([reader.told, state_file(lab).read_text(), *notes])


def test_a_feed_s_text_is_never_taken_for_the_name_of_a_file(reader, lab, site):
    lab.write("local.xml", rss(item(1)))
    reader.add(site.serve("/feed", str(lab.root / "local.xml")))
    assert reader.poll() == []


def test_it_is_trouble_if_no_feed_answers(reader):
    reader.urls = [f"{closed_port()}/a", f"{closed_port()}/b"]
    with pytest.raises(Unavailable, match="no feed answers"):
        reader.poll()


def test_a_busy_feed_is_left_alone(reader, site):
    reader.add(site.serve("/feed", Reply(status=429, headers={"Retry-After": "7200"})))
    reader.poll()
    assert "is busy" in reader.told
    warning = reader.told
    reader.poll()
    assert reader.told == warning
    assert len(site.requests) == 1


def test_full_text_is_the_article_or_else_the_feed_s_text(reader, lab, site):
    reader.publish(item(1, link=site.serve("/1", article())), item(2, link=f"{site.url}/gone"))
    reader.poll(full_text=True, allow_private=True)
    assert FILLER.strip() in lab.read("Out/Post 1.md")
    assert lab.properties("Out/Post 1.md")["author"] == "Ann Lee"
    assert lab.read("Out/Post 2.md").endswith("Text 2\n")
    assert "/gone answers 404" in reader.told


def test_full_text_gives_no_less_than_the_feed(reader, lab, site):
    reader.publish(item(1, link=site.serve("/1", article()), description=f"{FILLER * 2}The end"))
    reader.poll(full_text=True, allow_private=True)
    assert lab.read("Out/Post 1.md").endswith("The end\n")


def test_an_item_s_link_may_not_be_private_though_the_feed_is(reader, site):
    reader.publish(item(1, link=site.serve("/1", article())))
    assert reader.poll(full_text=True) == ["Post 1"]
    assert [request.path for request in site.requests] == ["/feed"]
    assert "allow_private" in reader.told
