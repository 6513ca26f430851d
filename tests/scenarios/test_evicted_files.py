"""What a job needs is downloaded. If it cannot be, nothing is lost, doubled or left unsaid."""

import os
import shutil
import time

import pytest

from reconcile.model.errors import FatalError
from reconcile.system import cloud
from reconcile.vault import eviction
from tests.support.icloud import ICloud
from tests.support.lab import COPY, copier, executable, is_gone, node, until

DASHBOARD = "Dashboard.md"
MANIFEST = ".reconcile/manifest.jsonl"
MARKER = "%% #ai go %%"
MARKER_NODE = {"trigger_content_pattern": "%% #ai", "input_path": "In"}
SEES_RULES = 'cat CLAUDE.md > "$RECONCILE_OUTPUT"; echo done >> "$RECONCILE_OUTPUT"'


@pytest.fixture(params=["stub", "refusal"])
def icloud(request):
    disk = "lab" if request.param == "stub" else "mac_lab"
    return ICloud(request.getfixturevalue(disk), request.param)


@pytest.fixture
def stubs(lab):
    return ICloud(lab, "stub")


def with_input(icloud, *nodes, **settings):
    lab = icloud.lab
    lab.configure(*(nodes or [copier()]), dashboard=DASHBOARD, **settings)
    lab.write("In/a.md", "text\n")
    return lab


def needs_attention(lab):
    return lab.read(DASHBOARD).partition("## Recent runs")[0]


# Inputs.


def test_an_input_is_downloaded_and_no_other_note(icloud):
    lab = with_input(icloud, copier(ai=True))
    lab.write("Other.md", "other\n")
    icloud.evict("In/a.md", "Other.md")
    assert lab.tick() == ["A:In/a.md"]
    assert lab.read("Out/a - A.md") == "text\n"
    assert icloud.asked() == ["In/a.md"]


def test_an_input_that_stays_evicted_is_on_the_dashboard_and_is_tried_again(icloud):
    lab = with_input(icloud)
    icloud.evict("In/a.md")
    icloud.go_offline()
    assert lab.tick() == []
    assert "In/a.md: it is not downloaded from iCloud, so A waits" in needs_attention(lab)
    assert "Keep Downloaded" in needs_attention(lab)

    icloud.recover()
    assert lab.tick() == ["A:In/a.md"]
    assert "Nothing." in needs_attention(lab)


def test_held_backlog_and_a_paused_node_download_nothing(icloud):
    lab = with_input(icloud, copier(), copier("B", input_path="More"))
    lab.fill(12)
    icloud.evict(*icloud.files_in("In"))
    lab.command("pause", "B")
    lab.write("More/b.md", "more\n")
    icloud.evict("More/b.md")
    assert lab.tick() == []
    assert icloud.asked() == []


def test_a_note_that_is_renamed_while_it_is_evicted_stays_itself(icloud):
    lab = with_input(icloud)
    lab.tick()
    lab.move("In/a.md", "In/b.md")
    icloud.evict("In/b.md")
    icloud.go_offline()
    assert lab.tick() == []
    icloud.recover()
    assert lab.tick() == []


def test_a_request_finds_and_downloads_its_input(icloud):
    lab = with_input(icloud, node("A", output_path="Out"))
    icloud.evict("In/a.md")
    assert lab.command("run", "A", paths=("In/a.md",)).ok
    assert lab.read("Out/a - A.md") == "text\n"


@pytest.mark.parametrize("input_type", ["daily_files", "vault_wide"])
def test_a_batch_gets_its_evicted_files(icloud, input_type):
    body = 'cat In/* > "$RECONCILE_OUTPUT"'
    lab = with_input(icloud, copier(body=body, cron="0 7 * * *", input_type=input_type))
    assert lab.tick() == []
    icloud.evict("In/a.md")
    lab.wait(86400)
    assert len(lab.tick()) == 1
    [output] = lab.names("Out")
    assert lab.read(f"Out/{output}") == "text\n"


def test_a_marker_that_is_typed_into_an_evicted_note_is_answered(icloud):
    lab = with_input(icloud, node("A", "true", **MARKER_NODE))
    assert lab.tick() == []
    lab.write("In/a.md", f"typed on the phone {MARKER}\n")
    icloud.evict("In/a.md")
    assert lab.tick() == ["A:In/a.md"]


def test_a_marker_node_downloads_only_the_note_that_has_changed(icloud):
    lab = with_input(icloud, node("A", "true", **MARKER_NODE))
    lab.fill(3)
    assert lab.tick() == []
    lab.write("In/a.md", f"typed on the phone {MARKER}\n")
    icloud.evict(*icloud.files_in("In"))
    assert lab.tick() == ["A:In/a.md"]
    assert icloud.asked() == ["In/a.md"]


def test_a_marker_that_was_seen_before_its_note_was_evicted_is_answered(icloud):
    lab = with_input(icloud, node("A", "true", **MARKER_NODE))
    lab.write("In/a.md", f"text {MARKER}\n")
    lab.command("pause", "A")
    icloud.evict("In/a.md")
    lab.command("resume", "A")
    assert lab.tick() == ["A:In/a.md"]


def test_a_new_marker_node_does_not_download_a_whole_vault_and_says_so(stubs):
    lab = with_input(stubs, node("A", "true", **MARKER_NODE))
    lab.fill(60)
    stubs.evict(*stubs.files_in("In"))
    assert lab.tick() == []
    assert stubs.asked() == []
    assert "nor are 60 more" in needs_attention(lab)


def test_a_linked_note_is_downloaded_for_the_job_that_waits_for_it(icloud):
    links = {"property": "after", "until": {"status": "done"}}
    lab = with_input(icloud, copier(wait_for_links=links, when={"status": "open"}))
    lab.write("In/b.md", "---\nstatus: done\n---\nb\n")
    lab.tick()
    icloud.evict("In/b.md")
    lab.write("In/a.md", "---\nstatus: open\nafter: '[[b]]'\n---\na\n")
    assert lab.tick() == ["A:In/a.md"]


# The config, and what a run is told.


@pytest.mark.parametrize("path", ["orchestrator.yaml", "secrets.yaml", MANIFEST])
def test_no_tick_goes_without_its_config_or_manifest(icloud, path):
    lab = with_input(icloud, copier(task_create=False))
    lab.write("secrets.yaml", "key: hidden\n")
    assert len(lab.tick()) == 1
    lab.write("In/b.md", "more\n")
    icloud.evict(path)
    icloud.go_offline()
    with pytest.raises(FatalError, match=f"^{path}: it is not downloaded from iCloud"):
        lab.tick()

    icloud.recover()
    assert lab.tick() == ["A:In/b.md"]


@pytest.mark.parametrize(
    "path",
    [
        "_Settings_/Prompts/Work (A).md",
        "_Settings_/Prompts/System Prompt.md",
        "_Settings_/Skills/tidy/SKILL.md",
        "In/STYLE.md",
    ],
)
def test_no_run_goes_without_a_part_of_its_prompt(icloud, path):
    keys = copier(ai=True, skills=["tidy"], modules=["STYLE.md"], input_pattern="a.md")
    del keys["prompt"]
    lab = with_input(icloud, keys)
    lab.write("_Settings_/Prompts/Work (A).md", "Work.")
    lab.write("_Settings_/Skills/tidy/SKILL.md", "Tidy.")
    lab.write(path, "The part in question.")
    icloud.evict(path)
    icloud.go_offline()
    if "System" in path:
        with pytest.raises(FatalError, match="not downloaded"):
            lab.tick()
    else:
        assert lab.tick() == []
        assert "not downloaded" in needs_attention(lab)

    icloud.recover()
    assert lab.tick() == ["A:In/a.md"]
    assert "The part in question." in lab.prompt()


@pytest.mark.parametrize("isolation", ["workspace", "none"])
def test_an_instruction_file_is_downloaded(icloud, isolation):
    agent = copier(body=SEES_RULES, ai=True, isolation=isolation, input_pattern="a.md")
    lab = with_input(icloud, agent)
    needed = [".claude/skills/x/SKILL.md", "CLAUDE.md", "In/AGENTS.md"]
    for path in (*needed, "Elsewhere/CLAUDE.md"):
        lab.write(path, "rules\n")
        icloud.evict(path)
    assert lab.tick() == ["A:In/a.md"]
    assert lab.read("Out/a - A.md") == "rules\ndone\n"
    assert icloud.asked() == needed


@pytest.mark.parametrize("isolation", ["workspace", "none"])
def test_agent_and_user_are_told_of_an_instruction_file_that_stays_evicted(icloud, isolation):
    lab = with_input(icloud, copier(ai=True, isolation=isolation))
    lab.write("CLAUDE.md", "rules\n")
    icloud.evict("CLAUDE.md")
    icloud.go_offline()
    assert lab.tick() == ["A:In/a.md"]
    assert "- CLAUDE.md" in lab.prompt().partition("# Files Not Downloaded")[2]
    assert "It goes without CLAUDE.md" in lab.read(lab.task())
    assert "CLAUDE.md: it is not downloaded from iCloud, so A ran without" in needs_attention(lab)

    icloud.recover()
    assert lab.tick() == []
    assert "Nothing." in needs_attention(lab)


@pytest.mark.parametrize(("isolation", "look"), [("workspace", "find ."), ("none", "true")])
def test_a_private_note_is_neither_downloaded_nor_named(icloud, isolation, look):
    body = f'({look}; cat "$RECONCILE_CONTEXT") > "$RECONCILE_OUTPUT"'
    agent = copier(body=body, ai=True, isolation=isolation)
    lab = with_input(icloud, agent, private=["Diary.md", "CLAUDE.local.md"])
    for path in ("Diary.md", "CLAUDE.local.md", "Open.md"):
        lab.write(path, "text\n")
        icloud.evict(path)
    assert lab.tick() == ["A:In/a.md"]
    seen_by_agent = lab.prompt() + lab.read("Out/a - A.md")
    assert "- Open.md" in seen_by_agent
    assert "Diary" not in seen_by_agent
    assert "CLAUDE" not in seen_by_agent
    assert icloud.asked() == []


def test_a_job_waits_for_its_script_and_uses_no_attempt(icloud):
    lab = with_input(icloud, copier(command=["sh", "copy.sh"], max_retries=0))
    lab.write("copy.sh", COPY)
    icloud.evict("copy.sh")
    icloud.go_offline()
    lab.tick()
    assert lab.summary.runs == []
    assert "copy.sh: it is not downloaded from iCloud, so A waits" in needs_attention(lab)

    icloud.recover()
    lab.tick()
    assert lab.read("Out/a - A.md") == "text\n"


def test_a_job_waits_for_the_settings_that_hold_its_permissions(icloud):
    executable(icloud.lab.home / "icloud/claude", '#!/bin/sh\necho A >> "$LAB/runs"\n')
    lab = with_input(icloud, copier(ai=True, executor="claude_code"))
    lab.write(".claude/settings.json", "{}")
    icloud.evict(".claude/settings.json")
    icloud.go_offline()
    assert lab.tick() == []
    assert ".claude/settings.json: it is not downloaded" in needs_attention(lab)


@pytest.mark.parametrize("isolation", ["workspace", "none"])
def test_what_the_prompt_names_and_the_input_embeds_is_downloaded(icloud, isolation):
    body = 'cat Notes/* > "$RECONCILE_OUTPUT"; true'
    prompt = "See [[b]] and Notes/c.md."
    lab = with_input(icloud, copier(body=body, ai=True, prompt=prompt, isolation=isolation))
    lab.write("In/a.md", "![[d.png]]\n")
    for name in ("b.md", "c.md", "d.png", "e.md"):
        lab.write(f"Notes/{name}", f"{name}\n")
    icloud.evict(*icloud.files_in("Notes"))
    lab.tick()
    assert lab.read("Out/a - A.md") == "b.md\nc.md\nd.png\n"


# Work that is paid for.


@pytest.mark.parametrize("evicted", ["before the run", "during the run"])
def test_a_write_waits_for_its_note_and_both_texts_survive(icloud, evicted):
    body = "echo new >> Daily.md" + ("; evict Daily.md" if evicted == "during the run" else "")
    lab = with_input(icloud, node("A", body, ai=True, input_path="In", max_retries=0))
    lab.write("Daily.md", "old\n")
    if evicted == "before the run":
        icloud.evict("Daily.md")
    icloud.go_offline()
    assert lab.tick() == ["A:In/a.md"]
    assert "waits for Daily.md" in lab.summary.runs[-1].message
    assert lab.tick() == []
    assert lab.read(lab.task()).count("waits for Daily.md") == 1
    assert "Daily.md: it is not downloaded from iCloud, so A waits" in needs_attention(lab)

    icloud.recover()
    assert lab.tick() == []
    assert sorted(lab.read("Daily.md").split()) == ["new", "old"]
    assert lab.task_status() == "COMPLETED"
    assert lab.properties(lab.task())["attempts"] == 1


@pytest.mark.parametrize("path", ["In/a.md", '"$RECONCILE_TASK"'])
def test_finishing_waits_for_an_input_or_task_note_evicted_during_the_run(icloud, path):
    lab = with_input(icloud, copier(body=f"{COPY}; evict {path}", move_to="Done"))
    icloud.go_offline()
    assert lab.tick() == ["A:In/a.md"]
    assert lab.tick() == []
    assert lab.names("Out") == []

    icloud.recover()
    assert lab.tick() == []
    assert lab.read("Done/a.md") == "text\n"
    assert lab.names("Out") == ["a - A.md"]
    assert lab.task_status() == "COMPLETED"


def test_a_failure_waits_for_its_edits_to_the_input(icloud):
    edits = {"set_properties": {"state": "stuck"}}
    lab = with_input(icloud, copier(body="evict In/a.md; false", max_retries=0, on_failure=edits))
    icloud.go_offline()
    lab.tick()
    icloud.recover()
    assert lab.tick() == []
    assert lab.properties("In/a.md") == {"state": "stuck"}


def test_approved_work_waits_for_its_staged_changes(icloud):
    lab = with_input(icloud, copier(approval="before_apply"))
    lab.tick()
    run = lab.last_run()
    icloud.evict(*icloud.files_in(".reconcile/staged"))
    icloud.go_offline()
    reply = lab.command("approve", run)
    assert reply.ok
    assert "not downloaded" in reply.message
    assert lab.tick() == []
    assert ".reconcile/staged" in needs_attention(lab)

    icloud.recover()
    assert lab.tick() == []
    assert lab.read("Out/a - A.md") == "text\n"


def test_a_review_that_has_ended_waits_for_the_staged_changes_before_it(icloud):
    evict_all = '(cd "$VAULT"; for f in .reconcile/staged/*/*; do evict "$f"; done)'
    body = (
        f'if [ "$RECONCILE_ROLE" = review ]; then {evict_all}; echo "VERDICT: pass"; '
        "else echo new >> In/a.md; fi"
    )
    lab = with_input(icloud, node("A", body, ai=True, input_path="In", review={"executor": "fake"}))
    icloud.go_offline()
    assert len(lab.tick()) == 2
    assert lab.tick() == []

    icloud.recover()
    assert lab.tick() == []
    assert lab.read("In/a.md") == "text\nnew\n"


def test_an_evicted_output_is_replaced_and_not_doubled(icloud):
    lab = with_input(icloud, copier(input_type="updated_file"))
    lab.tick()
    icloud.evict("Out/a - A.md")
    lab.write("In/a.md", "edited\n")
    icloud.go_offline()
    assert lab.tick() == []

    icloud.recover()
    assert lab.tick() == ["A:In/a.md"]
    assert lab.names("Out") == ["a - A.md"]
    assert lab.read("Out/a - A.md") == "edited\n"


@pytest.mark.parametrize("folder", ["Notes", ".reconcile/applied"])
def test_an_undo_is_refused_until_its_files_are_downloaded(icloud, folder):
    lab = with_input(icloud, node("A", "echo new >> Notes/b.md", input_path="In"))
    lab.write("Notes/b.md", "old\n")
    lab.tick()
    run = lab.last_run()
    icloud.evict(*icloud.files_in(folder))
    icloud.go_offline()
    reply = lab.command("undo", run)
    assert not reply.ok
    assert "not downloaded" in reply.message

    icloud.recover()
    assert lab.command("undo", run).ok
    assert lab.read("Notes/b.md") == "old\n"


def test_a_run_in_the_vault_is_not_taken_to_have_deleted_what_was_evicted(stubs):
    body = f"{COPY}; evict Out/old.md"
    lab = with_input(stubs, copier(body=body, isolation="none", output_naming="b.md"))
    lab.write("Out/old.md", "old\n")
    stubs.go_offline()
    lab.tick()
    assert lab.summary.runs[-1].changed == ["Out/b.md"]


# Task notes and the dashboard.


def test_an_answer_in_an_evicted_task_note_counts(icloud):
    lab = with_input(icloud, copier(approval="before_apply"))
    lab.tick()
    lab.tick_box("Approve")
    icloud.evict(lab.task())
    assert lab.tick() == []
    assert lab.names("Out") == ["a - A.md"]


def test_an_evicted_task_note_stands_in_for_a_lost_manifest(icloud):
    lab = with_input(icloud)
    lab.tick()
    icloud.evict(lab.task())
    shutil.rmtree(lab.root / ".reconcile")
    shutil.rmtree(lab.home / "cache")
    icloud.go_offline()
    with pytest.raises(FatalError, match="not downloaded"):
        lab.tick()
    icloud.recover()
    assert lab.tick() == []


def test_an_evicted_dashboard_is_downloaded_before_it_is_written(icloud):
    lab = with_input(icloud)
    lab.write(DASHBOARD, "a note of my own\n")
    icloud.evict(DASHBOARD)
    lab.tick()
    assert lab.read(DASHBOARD) == "a note of my own\n"


def test_a_finished_task_note_stays_evicted(icloud):
    lab = with_input(icloud)
    lab.tick()
    icloud.evict(lab.task())
    assert lab.tick() == []
    assert icloud.asked() == []


def test_a_dashboard_that_stays_evicted_is_only_a_warning(icloud):
    lab = with_input(icloud)
    lab.tick()
    icloud.evict(DASHBOARD)
    icloud.go_offline()
    lab.tick()
    assert [warning.file for warning in lab.summary.warnings] == [DASHBOARD]


# The command line.


@pytest.mark.parametrize("command", [["status"], ["why", "A"], ["why", "In/a.md"]])
def test_status_and_why_name_the_file_that_work_waits_for(icloud, command):
    lab = with_input(icloud, node("A", "echo new >> Daily.md", input_path="In"))
    lab.write("Daily.md", "old\n")
    icloud.evict("Daily.md")
    icloud.go_offline()
    lab.tick()
    said = " ".join(lab.cli(*command).split())
    assert "waits for Daily.md" in said
    assert "Keep Downloaded" in said


def test_why_does_not_say_that_an_unread_note_holds_no_marker(icloud):
    lab = with_input(icloud, node("A", "true", **MARKER_NODE))
    icloud.evict("In/a.md")
    assert "not downloaded" in lab.cli("why", "In/a.md")


def test_a_vault_is_found_by_the_stub_of_its_config(stubs):
    lab = with_input(stubs)
    stubs.evict("orchestrator.yaml")
    lab.cli()
    assert lab.new_runs() == ["A:In/a.md"]


# Stubs, where code goes by a folder's listing.


def test_an_evicted_script_is_still_among_what_a_narrow_node_reads(stubs):
    lab = with_input(stubs, copier(command=["sh", "copy.sh"], reads=["In/"]))
    lab.write("copy.sh", COPY)
    stubs.evict("copy.sh")
    lab.tick()
    assert lab.read("Out/a - A.md") == "text\n"


def test_no_name_is_made_that_differs_from_an_evicted_one_only_in_case(stubs):
    lab = with_input(stubs, copier(move_to="Done"))
    lab.write("Done/A.md", "another\n")
    stubs.evict("Done/A.md")
    lab.tick()
    assert "a.md" not in lab.names("Done")
    assert len(lab.names("Done")) == 2


# Time.


@pytest.fixture
def tries(monkeypatch):
    """The seconds that each download was allowed, of a short limit."""
    allowed = []
    download = cloud.download

    def counted(locations, seconds):
        allowed.append(seconds)
        download(locations, seconds)

    monkeypatch.setattr(cloud, "download", counted)
    monkeypatch.setattr(eviction, "TIME_LIMIT", 6.0)
    return allowed


@pytest.mark.parametrize("trouble", [ICloud.only_queue, lambda icloud: icloud.stall(".md")])
def test_a_stall_is_waited_for_once_for_all_files_and_passes(stubs, tries, trouble):
    lab = with_input(stubs, copier(), copier("B", input_path="More"), backlog_limit=100)
    lab.fill(30)
    lab.write("More/b.md", "more\n")
    stubs.evict(*stubs.files_in("In"))
    trouble(stubs)
    assert lab.tick() == ["B:More/b.md"]
    assert tries == [3.0]


def test_a_stalled_download_is_ended_and_leaves_time_for_others(stubs, tries):
    lab = with_input(stubs, copier(body=SEES_RULES, ai=True))
    lab.write("In/stuck.md", "stuck\n")
    lab.write("CLAUDE.md", "rules\n")
    stubs.evict("In/a.md", "In/stuck.md", "CLAUDE.md")
    stubs.stall("stuck")
    assert lab.tick() == ["A:In/a.md"]
    assert lab.read("Out/a - A.md") == "rules\ndone\n"
    assert until(lambda: is_gone(lab.home / "stalled-pid"))


def test_a_long_tick_tries_again(stubs, monkeypatch):
    monkeypatch.setattr(eviction, "RENEWED_AFTER", 1.0)
    until_copied = 'rm "$LAB/offline"; until [ -e "$VAULT/Out" ]; do sleep 0.1; done'
    lab = with_input(stubs, copier(), node("B", until_copied, input_path="More", timeout_minutes=1))
    lab.write("More/b.md", "more\n")
    stubs.evict("In/a.md")
    stubs.go_offline()
    assert lab.tick() == ["B:More/b.md", "A:In/a.md"]


def test_no_idle_tick_comes_between_two_tries(stubs):
    lab = with_input(stubs)
    stubs.evict("In/a.md")
    stubs.go_offline()
    lab.cli()
    time.sleep(2.1)  # a younger file keeps any tick from being idle
    lab.cli()
    stubs.recover()
    lab.cli()
    assert lab.new_runs() == ["A:In/a.md"]


def test_a_file_that_never_scans_as_downloaded_does_not_keep_the_tick_going(stubs, monkeypatch):
    lab = with_input(stubs)
    monkeypatch.setattr("reconcile.observe.reading.is_placeholder", lambda status: True)
    assert lab.tick() == []


def test_a_file_counts_and_not_the_stub_beside_it(stubs):
    lab = with_input(stubs)
    lab.write("In/.a.md.icloud", "stale")
    assert lab.tick() == ["A:In/a.md"]
    assert stubs.asked() == []


# The flag, which only macOS has.


@pytest.fixture
def flagged(lab, monkeypatch):
    """A set of paths that have the flag. To open one fails the test, since it could hang."""
    paths = set()
    real_open = os.open

    def is_placeholder(status):
        return any(os.path.samestat(status, os.stat(lab.root / path)) for path in paths)

    def guarded_open(location, *arguments, **keywords):
        assert str(location) not in {str(lab.vault.root / path) for path in paths}
        return real_open(location, *arguments, **keywords)

    for module in ("system.cloud", "vault.files", "observe.reading", "changes.workspaces.copying"):
        monkeypatch.setattr(f"reconcile.{module}.is_placeholder", is_placeholder)
    monkeypatch.setattr(os, "open", guarded_open)
    monkeypatch.setattr(cloud, "download", lambda locations, seconds: None)
    return paths


@pytest.mark.parametrize("path", ["orchestrator.yaml", MANIFEST])
def test_a_flagged_config_or_manifest_is_not_opened(lab, flagged, path):
    lab.configure(copier())
    lab.tick()
    flagged.add(path)
    with pytest.raises(FatalError, match="not downloaded"):
        lab.tick()


def test_a_write_waits_for_a_flagged_note(lab, flagged):
    lab.configure(node("A", "echo new >> Daily.md", ai=True, input_path="In"))
    lab.write("In/a.md", "text\n")
    lab.write("Daily.md", "old\n")
    flagged.add("Daily.md")
    assert lab.tick() == ["A:In/a.md"]
    assert "- Daily.md" in lab.prompt()
    assert lab.read("Daily.md") == "old\n"

    flagged.clear()
    assert lab.tick() == []
    assert sorted(lab.read("Daily.md").split()) == ["new", "old"]


def test_a_flagged_folder_of_prompts_is_not_taken_for_empty(lab, flagged):
    lab.configure(copier(ai=True))
    (lab.root / "_Settings_/Prompts").mkdir(parents=True)
    flagged.add("_Settings_/Prompts")
    with pytest.raises(FatalError, match="Prompts: it is not downloaded"):
        lab.tick()
