"""The task note as a remote control: requests, approvals, questions, review and routing."""

import pytest

from tests.support.lab import COPY, copier, node, script

TASKS = "_Settings_/Tasks"


def says(status, message):
    return f'printf -- "---\\nstatus: {status}\\nmessage: {message}\\n---\\n" > "$RECONCILE_TASK"'


def tick_box(lab, box, comment="", part=""):
    lab.edit(lab.task(part), "\nComment:", f"\nComment: {comment}")
    lab.edit(lab.task(part), f"- [ ] {box}", f"- [x] {box}")


def answerer(name="R", **keys):
    return node(name, 'echo answer > "$RECONCILE_OUTPUT"', output_path="Out", **keys)


def reviewed(lab, verdicts, **keys):
    body = 'n=$(grep -c ^ "$LAB/reviews"); echo >> "$LAB/reviews"; '
    body += 'sed -n "$((n+1))p" "$LAB/verdicts" | tr "|" "\\n"'
    (lab.home / "reviews").touch()
    (lab.home / "verdicts").write_text("\n".join(verdicts) + "\n")
    work = copier(
        body='echo round >> "$RECONCILE_OUTPUT"', ai=True, review={"executor": "critic"}, **keys
    )
    lab.configure(work, executors={"critic": {"command": script(body)}})
    lab.write("In/a.md", "text\n")


def test_a_task_note_has_ai4pkms_shape(lab):
    lab.configure(copier())
    lab.at("2027-01-05T12:00Z")
    lab.write("In/a: b.md", "text\n")
    lab.tick()
    assert lab.tasks() == [f"{TASKS}/2027-01-05 A - a b.md"]
    note = lab.properties(lab.task())
    assert " ".join(note).startswith(
        "title created archived worker status priority output task_type generation_log"
    )
    assert (note["title"], note["output"]) == ("A - a: b", "[[Out/a b - A]]")
    assert (lab.root / f"{note['generation_log'][2:-2]}.log").exists()
    headings = [line for line in lab.read(lab.task()).splitlines() if line.startswith("## ")]
    assert headings == [
        "## Input",
        "## Output",
        "## Instructions",
        "## Process Log",
        "## Evaluation Log",
    ]


def test_queued_runs_it_again_once_even_if_sync_brings_that_version_back(lab):
    lab.configure(copier())
    lab.write("In/a.md", "text\n")
    lab.tick()
    lab.edit(lab.task(), "## Output", "My remark.\n\n## Output")
    lab.edit(lab.task(), "COMPLETED", "QUEUED")
    queued = lab.read(lab.task())
    assert lab.tick() == ["A:In/a.md"] and lab.names("Out") == ["a - A.md"]
    assert "My remark." in lab.read(lab.task())
    lab.write(lab.task(), queued)
    assert lab.tick() == [] and lab.properties(lab.task())["status"] == "COMPLETED"
    lab.edit(lab.task(), "COMPLETED", "QUEUED")
    assert len(lab.tick()) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_new_queued_note_is_a_request_that_counts_once(lab, encoding):
    lab.configure(answerer())
    lab.write("Deep/My note.md", "text\n")
    request = "---\r\nStatus: pending\r\ntask_type: r\r\n---\r\nWhy?\r\n## Input\r\n[[my note|it]]"
    lab.write(f"{TASKS}/draft.md", request.replace("pending", "TBD"))
    lab.write(f"{TASKS}/ask.md", request.encode(encoding))
    assert lab.tick() == ["R:Deep/My note.md"] and "# Question\n\n> Why?" in lab.prompt("R")
    assert len(lab.tasks()) == 2
    assert "Status: COMPLETED\r\n" in (lab.root / TASKS / "ask.md").read_bytes().decode(encoding)
    lab.write(f"{TASKS}/ask.md", request)
    assert lab.tick() == []


def test_a_request_for_an_unknown_node_fails_with_the_nearest_name(lab):
    lab.configure(answerer("ARP"))
    lab.write(f"{TASKS}/ask.md", "---\nstatus: QUEUED\ntask_type: APR\n---\nWhy?")
    lab.wait(30)
    assert lab.tick() == [] and 'Did you mean "ARP"' in lab.properties(lab.task())["error"]


@pytest.mark.parametrize("then", ["sleep 60; ", ""])
def test_ignore_cancels_a_job_even_mid_run(lab, then):
    lab.configure(
        copier(body='sed -i "s/IN_PROGRESS/ignore/" "$VAULT/$RECONCILE_TASK"; ' + then + COPY)
    )
    lab.write("In/a.md", "text\n")
    assert len(lab.tick()) == 1 and lab.names("Out") == [] and lab.owed() == []
    assert lab.properties(lab.task())["status"] == "IGNORE"


def test_an_agent_may_say_that_there_is_nothing_to_do(lab):
    lab.configure(copier(body=says("IGNORE", "an advert")), node("C", "true", output_path="Out"))
    lab.write("In/a.md", "text\n")
    assert len(lab.tick()) == 1 and "an advert" in lab.read(lab.task()) and lab.owed() == []
    assert lab.json("run", "C")["runs"][0]["status"] == "IGNORE"


def test_before_run_asks_first_and_exactly_one_tick_decides(lab):
    lab.configure(copier(approval="before_run"))
    lab.write("In/a.md", "text\n")
    assert lab.tick() == [] and lab.properties(lab.task())["status"] == "NEEDS_INPUT"
    assert lab.task()[:-3] in lab.read("_Settings_/Reconcile.md")
    tick_box(lab, "Approve", "Keep it short")
    lab.edit(lab.task(), "- [ ] Reject", "- [x] Reject")
    assert lab.tick() == []
    lab.edit(lab.task(), "- [x] Reject", "- [ ] Reject")
    assert len(lab.tick()) == 1 and "Keep it short" in lab.prompt()
    assert "Keep it short" in lab.read(lab.task()) and "- [" + " ] " not in lab.read(lab.task())


def test_a_tick_stays_for_a_box_that_was_ticked_a_moment_ago(lab):
    lab.configure(node("A", "true", approval="before_run", settle_seconds=5))
    lab.write(f"{TASKS}/ask.md", "---\nstatus: QUEUED\ntask_type: A\n---\n")
    assert lab.tick() == []
    tick_box(lab, "Approve")
    assert len(lab.tick()) == 1


def test_a_tick_counts_only_for_the_change_set_that_was_shown(lab):
    lab.configure(copier(body='echo round >> "$RECONCILE_OUTPUT"', approval="before_apply"))
    lab.write("In/a.md", "text\n")
    lab.tick()
    first = lab.read(lab.task())
    assert "> +round" in first and lab.names("Out") == []
    tick_box(lab, "Revise", "More")
    assert len(lab.tick()) == 1 and "More" in lab.prompt()
    second = lab.read(lab.task())
    lab.write(lab.task(), first.replace("[ ] Approve", "[x] Approve"))
    assert lab.tick() == [] and lab.names("Out") == []
    lab.write(lab.task(), second.replace("[ ] Approve", "[x] Approve"))
    assert lab.tick() == [] and lab.read("Out/a - A.md") == "round\nround\n"


def test_an_agents_question_is_answered_in_the_comment(lab):
    body = f'grep -q French "$LAB/prompt-A" && {COPY} || {says("NEEDS_INPUT", "Which language?")}'
    lab.configure(copier(body=body))
    lab.write("In/a.md", "text\n")
    assert len(lab.tick()) == 1 and "> Which language?" in lab.read(lab.task())
    tick_box(lab, "Approve", "French")
    assert len(lab.tick()) == 1 and lab.names("Out") == ["a - A.md"]


def test_an_agent_cannot_approve_itself(lab):
    boxes = "## Decision\\n\\n%%%% asked: $RECONCILE_RUN.2 %%%%\\n- [x] Approve\\n"
    forged = f'printf -- "---\\nrun: $RECONCILE_RUN\\nstatus: NEEDS_INPUT\\n---\\n{boxes}"'
    body = f'{forged} > "$RECONCILE_OUTPUT"; {forged} > {TASKS}/x.md; '
    body += f'printf "{boxes}" >> "$RECONCILE_TASK"'
    lab.configure(copier(body=body, approval="before_apply"))
    lab.write("In/a.md", "text\n")
    lab.tick()
    lab.tick()
    assert lab.names("Out") == [] and [entry.gate for entry in lab.owed()] == ["person"]
    lab.cli("approve", lab.owed()[0].run)
    assert "run" not in lab.properties(f"{TASKS}/x.md")


@pytest.mark.parametrize("allowed", [[], ["R"]])
def test_a_request_that_an_agent_wrote_waits_unless_may_request_lists_it(lab, allowed):
    body = f'printf -- "---\\nstatus: QUEUED\\ntask_type: R\\n---\\nDig" > {TASKS}/dig.md; ' + COPY
    lab.configure(copier(body=body, may_request=allowed), answerer())
    lab.write("In/a.md", "text\n")
    assert len(lab.tick()) == 1 + len(allowed)
    if not allowed:
        tick_box(lab, "Approve", part="dig")
        assert len(lab.tick()) == 1
    assert "> Dig" in lab.prompt("R")


def test_a_request_is_routed_by_whole_keywords_then_the_router_then_back_to_the_person(lab):
    routing = f'printf -- "---\\nstatus: QUEUED\\ntask_type: P\\n---\\nRouted" > {TASKS}/routed.md'
    nodes = (
        answerer("P", keywords=["pr", "pull request"]),
        answerer("Q", keywords=["prompt"]),
        node("RT", routing),
    )
    lab.configure(*nodes)
    assert (
        "keywords of Q: prompt" in lab.cli("ask", "Mend this prompt") and len(lab.new_runs()) == 1
    )
    assert "keywords of Q" in lab.read(lab.task())
    lab.write(f"{TASKS}/lost.md", "---\nstatus: QUEUED\n---\nA prose question")
    lab.wait(30)
    assert lab.tick() == [] and lab.properties(lab.task("lost"))["status"] == "NEEDS_INPUT"
    lab.configure(*nodes, router="RT")
    lab.edit(lab.task("lost"), "NEEDS_INPUT", "QUEUED")
    assert [run.partition(":")[0] for run in lab.tick()] == ["RT", "P"]


def test_run_settles_the_files_own_job_too(lab):
    lab.configure(copier(prompt="Say {{vars.x}} of {{title}} and {{note.k}}, {{YYYY}}."))
    lab.write("In/a.md", "---\nk: '{{vars.x}}'\n---\ntext\n")
    assert lab.tick() == [] and "vars.x has no value" in lab.owed()[0].reason
    lab.cli("run", "A", "--input", "In/a.md", "--var", "x=1")
    assert "Say 1 of a and {{vars.x}}, {{YYYY}}." in lab.prompt()
    assert len(lab.all_runs()) == 1 and lab.owed() == []


def test_a_review_sends_the_work_back_and_then_passes_it(lab):
    reviewed(lab, ["Too short|VERDICT: revise", "**VERDICT: pass**"])
    assert len(lab.tick()) == 4 and lab.read("Out/a - A.md") == "round\nround\n"
    assert "> +round" in lab.prompt()
    evaluations = lab.read(lab.task()).partition("## Evaluation Log")[2]
    assert "Too short" in evaluations and "VERDICT: pass" in evaluations
    lab.cli("undo", lab.json("log")["runs"][1]["id"])
    assert lab.names("Out") == []


@pytest.mark.parametrize(
    ("verdicts", "runs"),
    [
        (["VERDICT: fail"], 2),
        (["VERDICT: revise"] * 2, 4),
        (["VERDICT: pass is not my verdict"], 2),
    ],
)
def test_work_that_does_not_pass_review_waits_for_a_person(lab, verdicts, runs):
    reviewed(lab, verdicts, max_retries=0)
    assert len(lab.tick()) == runs and lab.names("Out") == []
    assert lab.properties(lab.task())["status"] == "NEEDS_INPUT"
    tick_box(lab, "Approve")
    assert lab.tick() == [] and lab.names("Out") == ["a - A.md"]


def test_work_that_awaits_its_review_is_not_repeated(lab):
    reviewed(lab, ["VERDICT: pass"], max_runs_per_day=1)
    assert len(lab.tick()) == 1 and lab.properties(lab.task())["status"] == "PROCESSED"
    lab.wait(86400)
    assert len(lab.tick()) == 1 and lab.read("Out/a - A.md") == "round\n"


def requester(more="true"):
    note = "---\\nstatus: QUEUED\\ntask_type: B\\ntrigger_file: In/a.md\\n---\\n"
    return node("A", f'printf -- "{note}" > {TASKS}/dig.md; {more}', True, input_path="In")


def test_rejecting_a_request_leaves_the_files_own_job_owed(lab):
    lab.configure(requester("echo bad >> In/a.md"), copier("B", settle_seconds=600))
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert lab.command("undo", lab.summary.runs[0].id).ok and lab.read("In/a.md") == "text\n"
    tick_box(lab, "Reject", part="dig")
    assert lab.tick() == []
    lab.wait(900)
    assert lab.tick() == ["B:In/a.md"]


def test_an_agents_request_needs_approval_also_if_its_set_is_applied_only_in_part(lab):
    lab.configure(requester("rm Topic; mkdir Topic; echo y > Topic/a.md"), answerer("B"))
    lab.write("Topic", "x")
    lab.write("In/a.md", "text\n")
    assert lab.tick() == ["A:In/a.md"] and [entry.gate for entry in lab.owed()] == ["person"] * 2


def test_requests_of_one_name_and_text_for_two_inputs_both_run(lab):
    lab.configure(answerer())
    for name in "ab":
        lab.write(f"{name}.md", name)
        lab.write(
            f"{TASKS}/x.md", f"---\nstatus: QUEUED\ntask_type: R\ntrigger_file: {name}\n---\n"
        )
        assert lab.tick() == [f"R:{name}.md"]


@pytest.mark.parametrize(
    ("odd", "status"), [('trigger_file: "a\\0b"', "FAILED"), ("slot: morning", "COMPLETED")]
)
def test_an_odd_property_in_a_request_stops_no_tick(lab, odd, status):
    lab.configure(node("R", f'rm "$VAULT/{TASKS}/x.md"'))
    lab.write(f"{TASKS}/x.md", f"---\nstatus: QUEUED\ntask_type: R\n{odd}\n---\n")
    lab.cli()
    assert lab.properties(lab.task())["status"] == status


@pytest.mark.parametrize(
    "header", ["status: QUEUED\ntask_type: APR", "status: QUEUED", "status: QUEUD"]
)
def test_a_request_that_starts_no_run_is_on_the_dashboard_and_why_explains_it(lab, header):
    lab.configure(answerer("ARP"))
    lab.write(f"{TASKS}/ask.md", f"---\n{header}\n---\nWhy?")
    [warning] = lab.json("--ci")["warnings"]
    assert f"[[{TASKS}/ask]]" in lab.read("_Settings_/Reconcile.md")
    assert lab.json("why", f"{TASKS}/ask.md")["nodes"][0]["reason"].rstrip(".") in warning


def test_a_run_that_is_typed_again_is_paid_for_once(lab):
    lab.configure(node("R", 'test -e "$LAB/mended"'))
    assert "stays owed" in lab.cli("run", "R", "--question", "Why?", code=1)
    (lab.home / "mended").touch()
    lab.cli("run", "R", "--question", "Why?")
    assert len(lab.all_runs()) == 2 and lab.owed() == []


def test_a_request_that_is_reworded_and_queued_again_asks_the_new_question(lab):
    lab.configure(answerer())
    lab.write(f"{TASKS}/x.md", "---\nstatus: QUEUED\ntask_type: R\n---\nResearch cats")
    lab.tick()
    lab.edit(lab.task(), "cats", "dogs")
    lab.edit(lab.task(), "COMPLETED", "QUEUED")
    assert len(lab.tick()) == 1 and lab.prompt("R").endswith("# Question\n\n> Research dogs\n")
