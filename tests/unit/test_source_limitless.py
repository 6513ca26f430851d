"""The limitless source: each line is written once, and the file is the user's."""

import itertools
import json
import re
import time
from datetime import datetime

import pytest

from reconcile.sources import lifelogs, limitless
from reconcile.sources.errors import Failure, NeedsPerson, Unavailable, Unreachable
from reconcile.vault.note import parse
from tests.support.polls import poll, state_file
from tests.support.rendering import live_parts
from tests.support.servers import Recorder, Reply, closed_port

DAY = "Out/2026-03-07.md"
NINE = "2026-03-07T09:05:00Z"
ANN = "- Ann (3/7/26 9:05 AM): "


@pytest.fixture
def move_to(monkeypatch):
    """Sets the clock. msgspec would not take the dates of freezegun."""

    def move_to(iso):
        monkeypatch.setattr(time, "time", datetime.fromisoformat(f"{iso}Z").timestamp)

    move_to("2026-03-07T20:00")
    return move_to


@pytest.fixture
def recorder(site, move_to):
    return Recorder(site)


@pytest.fixture
def fetch(lab, recorder):
    def fetch(timezone="UTC", **keys):
        return poll(lab, recorder.source | {"start_days_ago": 2} | keys, timezone)

    return fetch


def rows(lab, path=DAY):
    return parse(lab.read(path)).body.replace(ANN, "").split("\n")


def test_a_day_file_has_ai4pkm_s_format(lab, recorder, fetch):
    recorder.record("2026-03-06T15:00:00Z", "At midnight", "Hello.")["isStarred"] = True
    lunch = recorder.record("2026-03-07T03:30:00Z", "Lunch")
    said = {"type": "blockquote", "content": " Two\nlines ", "startTime": "2026-03-07T03:31:09Z"}
    lunch["contents"] += [
        {"type": "heading2", "content": "Soup", "children": [said | {"speakerName": None}]},
        {"type": "blockquote", "content": ""},
        {"type": "picture", "content": "of a type to come"},
    ]
    fetch("Asia/Seoul")
    assert lab.names("Out") == ["2026-03-07.md"]
    assert lab.read(DAY) == (
        "---\ntotal_conversations: 2\nstarred_conversations: 1\n"
        'starred_list:\n  - "[[#⭐ At midnight]]"\n---\n'
        "# ⭐ At midnight\n- Ann (3/7/26 12:00 AM): Hello.\n"
        "# Lunch\n## Soup\n- Unknown (3/7/26 12:31 PM): Two lines"
    )
    assert recorder.days_asked() == ["2026-03-06", "2026-03-07", "2026-03-08"]


def test_a_long_day_is_paged_through(lab, recorder, fetch):
    for number in range(125):
        recorder.record(f"2026-03-07T{number // 60:02}:{number % 60:02}:00Z", f"Talk {number}")
    fetch()
    assert rows(lab) == [f"# Talk {number}" for number in range(125)]


@pytest.mark.parametrize("cursors", [itertools.repeat(1), itertools.count()], ids=["ring", "row"])
def test_a_cursor_that_never_ends_fails(site, fetch, monkeypatch, cursors):
    def page(_):
        paging = {"nextCursor": f"c{next(cursors)}"}
        return json.dumps({"data": {"lifelogs": []}, "meta": {"lifelogs": paging}})

    monkeypatch.setattr(lifelogs, "MOST_PAGES", 5)
    site.serve("/v1/lifelogs", page)
    with pytest.raises(Failure, match="pages without end"):
        fetch()


def test_an_unchanged_day_is_not_written(lab, recorder, fetch):
    recorder.record(NINE, "Walk", "Yes.", "Yes.")
    fetch()
    lab.edit(DAY, "total_conversations: 1\n", "")
    before = lab.everything(), state_file(lab).read_bytes()
    assert fetch() == ""
    assert (lab.everything(), state_file(lab).read_bytes()) == before


def test_what_was_typed_edited_or_deleted_stays_so(lab, recorder, fetch):
    recorder.record(NINE, "Walk", "Hey PKM buy milk", "A secret", "Helo")
    fetch()
    lab.edit(DAY, "---\n#", "mood: good\n---\n#")
    lab.edit(DAY, "Hey PKM ", "")
    lab.edit(DAY, f"{ANN}A secret\n", "")
    lab.edit(DAY, "Helo", "Hello\nMy remark")
    recorder.record("2026-03-07T09:05:30Z", "Shop", "Hey PKM buy milk")
    fetch()
    assert rows(lab) == ["# Walk", "buy milk", "Hello", "My remark", "# Shop", "Hey PKM buy milk"]
    assert lab.properties(DAY)["mood"] == "good"
    assert lab.properties(DAY)["total_conversations"] == 2


def test_a_deleted_file_comes_back_only_with_what_is_new(lab, recorder, fetch):
    recorder.record(NINE, "Walk", "One")
    fetch()
    (lab.root / DAY).unlink()
    fetch()
    assert lab.names("Out") == []
    recorder.record("2026-03-07T09:05:30Z", "Shop", "Two")
    fetch()
    assert rows(lab) == ["# Shop", "Two"]


def test_a_file_keeps_the_way_in_which_it_was_saved(lab, recorder, fetch):
    recorder.record(NINE, "Walk", "One")
    fetch()
    lab.write(DAY, "\ufeff" + lab.read(DAY).replace("\n", "\r\n") + "\r\n")
    expected = lab.read(DAY).replace("conversations: 1", "conversations: 2") + "# Shop\r\n"
    recorder.record("2026-03-07T10:00:00Z", "Shop")
    fetch()
    assert lab.read(DAY) == expected


@pytest.mark.parametrize("heading", ["# Shop", "# My own title"])
def test_a_recording_that_syncs_days_late_takes_its_place(lab, recorder, fetch, move_to, heading):
    recorder.record("2026-03-07T09:05:30Z", "Shop", "Two")
    fetch()
    lab.edit(DAY, "# Shop", heading)
    move_to("2026-03-13T12:00")
    fetch()
    recorder.record(NINE, "Walk", "One")
    fetch()
    assert rows(lab) == ["# Walk", "One", heading, "Two"]


def test_a_day_closes_after_a_week(recorder, fetch, move_to):
    fetch()
    move_to("2026-03-20T12:00")
    fetch()
    assert recorder.days_asked() == [f"2026-03-{day:02}" for day in range(5, 21)]
    fetch()
    assert recorder.days_asked() == [f"2026-03-{day}" for day in range(13, 21)]


def test_days_close_sooner_if_the_state_is_full(lab, recorder, fetch, monkeypatch):
    monkeypatch.setattr(limitless, "STATE_BYTES", 500)
    for day in "567":
        recorder.record(f"2026-03-0{day}T09:00:00Z", "Walk", *"abcdefghij")
    fetch()
    assert state_file(lab).stat().st_size <= 500
    assert len(lab.names("Out")) == 3
    assert fetch() == ""


@pytest.mark.parametrize(
    ("revision", "added"),
    [
        ({"speakerName": "Bea"}, []),
        ({"content": "Hey, PKM. Buy oat milk."}, []),
        ({"startTime": "2026-03-07T09:04:58Z"}, []),
        ({"content": "Hey PKM buy milk."}, []),
        ({"content": "Hey PKM buy milk, and tea"}, ["and tea"]),
        ({"content": "Hey PKM, buy milk. OK?"}, ["OK?"]),
        ({"content": "Hey PKM by milk. Hey PKM, when?"}, ["Hey PKM, when?"]),
        ({"content": "Hey PKM buy silk", "startTime": "2026-03-07T09:05:01Z"}, []),
    ],
)
def test_a_line_that_the_service_revises_does_not_come_again(lab, recorder, fetch, revision, added):
    walk = recorder.record(NINE, "Walk", "Hey PKM buy milk", "Bye")
    fetch()
    walk["contents"][1] |= revision
    fetch()
    fetch()
    assert rows(lab) == ["# Walk", "Hey PKM buy milk", *added, "Bye"]


@pytest.mark.parametrize(
    ("before", "after", "added"),
    [
        ("Okay.|Hey PKM when?", "Okay. Hey PKM when?", []),
        ("Hi|Hey PKM, call Jon|Bye", "Hi. Hey PKM, call John.|Bye", []),
        ("Hi|Hey PKM, call Jon", "High. Hey PKM, call John.|||Hey PKM, go", ["Hey PKM, go"]),
        ("Hi. Hey PKM, call Jon", "Hi.|Hey PKM, call Jon", []),
        ("Hi. Hey PKM, call Jon", "Hi.|Hey PKM, call John.|Bye", ["Bye"]),
        ("Go.", "So.|||Hey PKM, go and find the tides", ["Hey PKM, go and find the tides"]),
        ("call Jon", "Hey PKM, call Jon", ["Hey PKM,"]),
        ("So um anyway", "So, anyway.|Hey PKM, go", ["Hey PKM, go"]),
        ("今日は晴れ", "今日は、晴れ。明日は雨", ["明日は雨"]),
    ],
)
def test_lines_that_the_service_cuts_anew_come_once(lab, recorder, fetch, before, after, added):
    recorder.record(NINE, "Walk", *before.split("|"))
    fetch()
    recorder.lifelogs.clear()
    recorder.record(NINE, "Walk", *after.split("|"))
    fetch()
    fetch()
    assert sorted(rows(lab)) == sorted(["# Walk", *before.split("|"), *added])


def test_the_row_of_added_words_stands_for_no_later_line(lab, recorder, fetch):
    walk = recorder.record(NINE, "Walk", "Fine")
    fetch()
    walk["contents"][1]["content"] = "Fine. OK?"
    fetch()
    recorder.record("2026-03-07T09:05:30Z", "Shop", "OK, Hey PKM go")
    fetch()
    assert rows(lab) == ["# Walk", "Fine", "OK?", "# Shop", "OK, Hey PKM go"]


def test_a_file_that_is_ahead_of_the_state_gets_no_row_again(lab, recorder, fetch):
    walk = recorder.record(NINE, "Walk", "Yes.", "So")
    fetch()
    older = state_file(lab).read_bytes()
    walk["contents"][2]["content"] = "So, Hey PKM go"
    recorder.record("2026-03-07T09:05:30Z", "Shop", "Hey PKM buy milk")
    fetch()
    lab.edit(DAY, "Hey PKM buy", "buy")
    lab.edit(DAY, "Hey PKM go", "go")
    state_file(lab).write_bytes(older)
    recorder.record("2026-03-07T09:05:40Z", "Walk", "Yes.")
    fetch()
    assert rows(lab) == [
        "# Walk",
        "Yes.",
        "So",
        "go",
        "# Shop",
        "buy milk",
        "# Walk",
        "Yes.",
    ]


@pytest.mark.parametrize("zones", [*itertools.permutations(["Asia/Seoul", "UTC", "Etc/GMT+8"], 2)])
def test_another_time_zone_doubles_nothing_and_loses_nothing(lab, recorder, fetch, move_to, zones):
    def record(minute):
        for day, hour in itertools.product(range(1, 8), (2, 12, 19)):
            recorder.record(
                f"2026-03-0{day}T{hour:02}:{minute}:00Z", "Talk", f"at {day}.{hour}.{minute}"
            )

    def said():
        files = [lab.read(f"Out/{name}") for name in lab.names("Out")]
        return re.findall(r"at (\S+)", "\n".join(files))

    record("00")
    move_to("2026-03-10T12:00")
    fetch(zones[0], start_days_ago=12)
    record("30")
    fetch(zones[1])
    assert fetch(zones[1]) == fetch(zones[0]) == ""
    assert len(said()) == len(set(said()))
    first_open = {"Asia/Seoul": "2.19.30", "UTC": "3.2.30", "Etc/GMT+8": "3.12.30"}[zones[0]]
    late = [sentence for sentence in said() if sentence.endswith(".30")]
    owed = [f"{day}.{hour}.30" for day in range(1, 8) for hour in (2, 12, 19)]
    assert set(late) == set(owed[owed.index(first_open) :])


@pytest.mark.parametrize("line_has_time", [True, False])
def test_a_lifelog_without_a_start_comes_once(lab, recorder, fetch, line_has_time):
    walk = recorder.record(NINE, "Walk", "One") | {"startTime": None}
    if not line_has_time:
        del walk["contents"][1]["startTime"]
    recorder.replies["2026-03-07"] = json.dumps({"data": {"lifelogs": [walk]}})
    fetch()
    fetch()
    assert rows(lab) == ["# Walk", "One" if line_has_time else "- Ann (): One"]


def test_a_heading_follows_its_title_and_star(lab, recorder, fetch):
    walk = recorder.record(NINE, "Untitled", "One")
    fetch()
    walk["isStarred"] = True
    walk["contents"][0]["content"] = "Walk [1]"
    fetch()
    assert rows(lab) == ["# ⭐ Walk \\[1\\]", "One"]
    assert lab.properties(DAY)["starred_list"] == ["[[#⭐ Walk 1]]"]


def test_speech_stays_text(lab, recorder, fetch):
    said = "Hey PKM\n---\n%% #ai go %% <% go() %> <img src=a> ![[b]] `$= c` \ud83d"
    talk = recorder.record(NINE, said, said)
    talk["isStarred"] = True
    talk["contents"][1]["speakerName"] = "[x] <b>"
    fetch()
    assert live_parts(parse(lab.read(DAY)).body) == ["heading"]
    assert live_parts(lab.properties(DAY)["starred_list"][0][3:-2]) == []
    assert "AM): Hey PKM ---" in lab.read(DAY)


@pytest.mark.parametrize(
    ("reply", "kind"), [(Reply(status=500), Unavailable), ("<html>", Failure), ("{}", Failure)]
)
def test_no_poll_moves_past_a_day_that_failed(lab, recorder, fetch, move_to, reply, kind):
    for day in "567":
        recorder.record(f"2026-03-0{day}T09:00:00Z", "Walk")
    recorder.replies["2026-03-06"] = reply
    assert "2026-03-06 and the days after it wait" in fetch()
    move_to("2026-04-01T12:00")
    assert fetch().startswith("warning: 2026-03-06 and the days after it wait")
    assert lab.names("Out") == ["2026-03-05.md"]
    recorder.replies["2026-03-05"] = reply
    with pytest.raises(kind):
        fetch()
    recorder.replies.clear()
    fetch()
    assert len(lab.names("Out")) == 3


def test_a_busy_service_is_left_alone(recorder, fetch, move_to):
    recorder.replies["2026-03-05"] = Reply(status=429, headers={"Retry-After": "3600"})
    warning = fetch()
    assert warning.startswith("warning: Recordings wait: the service at 127.0.0.1 is busy")
    recorder.replies.clear()
    recorder.days_asked()
    assert fetch() == warning
    assert recorder.days_asked() == []
    move_to("2026-03-07T21:01")
    fetch()
    assert len(recorder.days_asked()) == 3


@pytest.mark.parametrize("key", ["", "wrong", "two\nlines"])
def test_a_bad_key_needs_a_person(fetch, key):
    with pytest.raises(NeedsPerson, match=r"nodes: \{SRC: \{source: \{api_key: \.\.\.\}\}\}"):
        fetch(api_key=key)


def test_no_network_is_trouble(fetch):
    with pytest.raises(Unreachable):
        fetch(api_base_url=closed_port())


def test_a_day_whose_file_is_evicted_waits(lab, recorder):
    recorder.record(NINE, "Walk", "One")
    assert f"{DAY} is not downloaded" in poll(lab, recorder.source, not_downloaded=(DAY,))
    assert lab.names("Out") == []


@pytest.mark.parametrize(
    ("files", "first"),
    [
        ({"state.json": '\ufeff{"last_sync_date": "2026-02-20"}', "2026-03-01.md": "a"}, "02-19"),
        ({"state.json": '{"last_sync_date": "2031-01-01"}'}, "03-05"),
        ({"state.json": "[", "2026-03-01.md": "a", "2026-13-01.md": "a"}, "02-28"),
        ({"state.json": '{"last_sync_date": 5}', "2031-01-01.md": "a"}, "03-05"),
    ],
)
def test_the_first_poll_starts_where_ai4pkm_stopped(lab, recorder, fetch, files, first):
    for name, text in files.items():
        lab.write(f"Out/{name}", text)
    fetch()
    assert recorder.days_asked()[0] == f"2026-{first}"


def test_what_ai4pkm_missed_comes_and_what_was_cleared_away_does_not(lab, recorder, fetch):
    recorder.record("2026-03-02T09:00:00Z", "Archived", "Hey PKM, old")
    recorder.record("2026-03-04T08:00:00Z", "Cut off")
    recorder.record("2026-03-04T09:00:00Z", "Kept", "One", "Hey PKM, deleted")
    recorder.record("2026-03-05T09:00:00Z", "Failed")
    lab.write("Out/2026-03-04.md", "# Kept\n- Ann (3/4/26 9:00 AM): One")
    lab.write("Out/state.json", '{"last_sync_date": "2026-03-07"}')
    fetch()
    recorder.record("2026-03-02T10:00:00Z", "Late")
    fetch()
    assert [rows(lab, f"Out/2026-03-0{day}.md") for day in "245"] == [
        ["# Late"],
        ["# Cut off", "# Kept", "- Ann (3/4/26 9:00 AM): One"],
        ["# Failed"],
    ]


def test_ai4pkm_s_files_may_be_of_another_zone(lab, recorder, fetch):
    recorder.record("2026-03-07T02:00:00Z", "Walk", "Hey PKM, call Jon", "Hey PKM, buy milk")
    stamp = "- Ann (3/6/26 9:00 PM): "
    lab.write("Out/2026-03-06.md", f"# Walk\n{stamp}Hey PKM, call Jon\n{stamp}buy milk")
    assert fetch("Europe/Berlin") == ""
    recorder.record("2026-03-07T14:00:00Z", "Walk", "Hey PKM, call Jon")
    fetch("Europe/Berlin")
    assert rows(lab) == ["# Walk", "- Ann (3/7/26 3:00 PM): Hey PKM, call Jon"]


def test_ai4pkm_s_file_is_taken_over_as_it_stands(lab, recorder, fetch):
    walk = recorder.record(NINE, "C# & [tea]", "2*3\nis six", "Secret", "Hey PKM buy milk")
    lab.write(DAY, f"# C# & [tea]\n{ANN}2*3\nis six\nMy remark\n{ANN}buy milk")
    before = rows(lab)
    assert fetch() == ""
    assert not lab.read(DAY).startswith("---")

    walk["contents"].append(walk["contents"][1] | {"content": "More"})
    recorder.record("2026-03-07T08:00:00Z", "Early")
    fetch()
    assert rows(lab) == ["# Early", *before, "More"]
