"""How sources, AI4PKM's pollers and the keys of single nodes are written, and their mistakes."""

import time
from datetime import timedelta, timezone

import pytest

from reconcile.cli import source_checks
from reconcile.config.pollers import cron_for
from tests.support.lab import node

FEED = {"type": "feed", "urls": ["https://news.invalid/feed"]}
POLLER = """\
pollers:
  limitless: {enabled: true, target_dir: Ingest/Limitless, poll_interval: 300, start_days_ago: 3}
  gobi: {enabled: true, target_dir: Ingest/Gobi}
  apple_notes: {enabled: false, target_dir: Ingest/Notes}
"""


def causes(problems):
    return [problem.cause for problem in problems]


# Sources.


def test_a_poll_needs_no_prompt_and_no_schedule(lab):
    defaults = {
        "command": ["true"],
        "isolation": "none",
        "writes": ["AI/"],
        "source": {"full_text": True},
    }
    feed = {"name": "F", "source": FEED, "output_path": "Clips", "reads": ["Topics/"]}
    lab.configure(feed, node("S"), defaults=defaults)
    config = lab.config()
    assert config.errors == []
    poll = config.nodes["F"]
    assert poll.cron == "0 * * * *"
    assert poll.isolation == "workspace"
    assert poll.reads == ("Topics/", "/Clips/")
    assert poll.writes == ()
    assert poll.source.full_text
    assert not config.default_executor(poll).ai
    assert config.nodes["S"].source is None


def test_a_page_goes_to_its_output_folder_by_a_move(lab):
    lab.configure(
        {"name": "P", "source": {"type": "page"}, "input_path": "In", "output_path": "Out"}
    )
    page = lab.config().nodes["P"]
    assert page.move_to == "Out"
    assert page.file_trigger == "modified"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"source": "feed"}, "source is not a mapping"),
        ({"source": {"urls": ["https://news.invalid"]}}, "source has no type"),
        ({"source": {"type": "feeds"}}, 'type: "feeds" is not a known value'),
        ({"source": {"type": "feed"}}, "a feed source has no urls"),
        ({"source": FEED | {"urls": ["file:///etc/hosts"]}}, "entry 1 of urls is no web address"),
        ({"source": FEED | {"urls": "http://a.invalid http://b.invalid"}}, "entry 1 of urls"),
        ({"source": FEED | {"urls": ["http://a.invalid", "http://["]}}, "entry 2 of urls"),
        ({"source": FEED, "command": ["true"]}, "it has both source and command"),
        ({"source": FEED, "output_path": ""}, "its notes have nowhere to go"),
        ({"source": {"type": "page"}}, "a page source has no notes to look at"),
        ({"source": {"type": "limitless", "local_timezone": "Seoul"}}, "there is no time zone"),
    ],
)
def test_a_faulty_source_is_set_aside_with_its_line(lab, keys, cause):
    lab.configure({"name": "F", "output_path": "Out", **keys}, node("S"))
    config = lab.config()
    [error] = config.errors
    assert error.cause.startswith(cause)
    assert error.line
    assert list(config.nodes) == ["S"]


def test_a_source_that_only_gives_credit_stops_no_node(lab):
    lab.configure(node("S", source="https://blog.invalid/my-agents"))
    lab.write("_Settings_/Agents/N.md", "---\nid: N\nsource: https://blog.invalid\n---\nDo it.\n")
    config = lab.config()
    assert list(config.nodes) == ["S", "N"]
    assert causes(config.warnings) == ["source is not a mapping, and has no effect"]


def test_a_key_in_the_config_itself_is_hidden_and_not_hashed(lab):
    def configure(key):
        lab.configure(
            {"name": "L", "source": {"type": "limitless", "api_key": key}, "output_path": "O"}
        )
        return lab.config().nodes["L"].fingerprint

    assert configure("first-key") == configure("second-key")
    assert "second-key" not in lab.cli("config")


def test_day_files_need_a_named_zone_and_a_folder_that_the_poll_can_see(lab, monkeypatch):
    recorder = {"name": "L", "source": {"type": "limitless"}, "output_path": "Life"}
    lab.configure(recorder, private=["life/"])
    assert "its output_path is private" in lab.config().set_aside["L"]

    monkeypatch.setattr("tzlocal.get_localzone", lambda: timezone(timedelta(hours=9), "local"))
    lab.configure(recorder, timezone="")
    assert "this machine's has no name" in lab.config().set_aside["L"]


def test_doctor_names_the_extra_and_the_key_that_are_missing(lab, monkeypatch):
    lab.configure({"name": "L", "source": {"type": "limitless"}, "output_path": "Out"})
    assert "nodes: {L: {source: {api_key:" in lab.cli("doctor", code=2)
    monkeypatch.setattr(source_checks, "missing_libraries", lambda _: ["urllib3"])
    assert ".[sources]" in next(source_checks.missing_parts(lab.config())).remedy


# Pollers.


def test_the_limitless_poller_becomes_a_node_and_the_others_warn(lab):
    lab.write("orchestrator.yaml", POLLER)
    lab.write("secrets.yaml", "pollers: {limitless: {api_key: the-key}}\n")
    config = lab.config()
    poll = config.nodes["LIMITLESS"]
    assert poll.output_path == "Ingest/Limitless"
    assert poll.cron == "*/5 * * * *"
    assert poll.source.api_key == "the-key"
    assert poll.source.start_days_ago == 3
    assert causes(config.warnings) == ["poller gobi is not run"]


def test_the_poller_yields_to_a_script_that_does_its_work(lab):
    script = "{name: FET, cron: '@hourly', command: [fetch], output_path: Ingest/Limitless}"
    lab.write("orchestrator.yaml", f"{POLLER}nodes: [{script}]\n")
    config = lab.config()
    assert list(config.nodes) == ["FET"]
    assert "since FET is there in its place" in causes(config.warnings)[-1]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("target_dir: Ingest/Limitless,", "", "poller limitless has no target_dir"),
        ("300", "5m", "poll_interval is not a number"),
    ],
)
def test_a_faulty_poller_is_set_aside(lab, old, new, cause):
    lab.write("orchestrator.yaml", POLLER.replace(old, new))
    assert lab.config().set_aside == {"LIMITLESS": cause}


@pytest.mark.parametrize(
    ("seconds", "cron"),
    [
        (0, "*/1 * * * *"),
        (float("nan"), "*/1 * * * *"),
        (420, "*/6 * * * *"),
        (3599, "*/30 * * * *"),
        (3600, "0 */1 * * *"),
        (5 * 3600, "0 */4 * * *"),
        (10**6, "0 0 * * *"),
    ],
)
def test_an_interval_becomes_an_even_schedule(seconds, cron):
    assert cron_for(seconds) == cron


# The keys of single nodes.


def test_a_key_reaches_only_its_node_and_no_log(lab):
    body = 'echo "$KEY-$OTHER" | tee "$LAB/$RECONCILE_NODE"'
    shared = {"OTHER": "plain"}  # written with a YAML anchor
    lab.configure(*(node(name, body, input_path="In", env=shared) for name in ("A", "B")))
    lab.write("secrets.yaml", "nodes:\n  a:\n    env: {KEY: hunter22}\n")
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert (lab.home / "A").read_text() == "hunter22-plain\n"
    assert (lab.home / "B").read_text() == "-plain\n"
    holders = [path.name for path, (data, _) in lab.everything().items() if b"hunter22" in data]
    assert holders == ["secrets.yaml"]


def test_slips_in_the_keys_of_single_nodes_are_named(lab):
    lab.configure(node("FET"), node("B"))
    lab.write("secrets.yaml", "nodes:\n  FETT: {env: {KEY: hunter22}}\n  B: hunter22\n")
    config = lab.config()
    assert [str(problem) for problem in config.warnings] == [
        'secrets.yaml:2: nodes: there is no node "FETT". Did you mean "FET"?'
    ]
    assert config.set_aside == {"B": "B is not a mapping"}


# Configs under which nothing would run.


def test_the_old_agents_form_is_refused_with_the_way_out(lab):
    lab.write("orchestrator.yaml", "version: '1.0'\nagents:\n  EIC:\n    input_path: In\n")
    said = lab.cli(code=2)
    assert "orchestrator.yaml:2" in said
    assert "Rename it to `nodes:`" in said


def test_the_old_agents_form_beside_nodes_is_a_warning(lab):
    lab.write("orchestrator.yaml", "agents: {EIC: {}}\nnodes: [{name: A, command: 'true'}]\n")
    assert causes(lab.config().warnings) == ["`agents:` is AI4PKM's old form, and is not read"]


def test_the_old_config_file_is_named(lab):
    lab.write("ai4pkm_cli.json", "{}")
    assert "cron_jobs" in lab.cli(code=2)


def test_a_config_without_nodes_says_so_each_time(lab):
    lab.write("orchestrator.yaml", "nodes: []\n")
    lab.cli()
    time.sleep(2.1)  # no tick is idle while a file is younger
    for arguments in [(), (), (), ("status",), ("doctor",), ("--dry-run",)]:
        assert "it has no nodes" in lab.cli(*arguments)
    assert lab.cli("--timer") == ""
