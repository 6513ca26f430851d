"""A model's server, or a command that prints, gets the notes' text and gives a reply."""

import json
import os

import pytest

from tests.support.lab import copier, node, script
from tests.support.model_server import ModelServer, completion, refusal
from tests.support.servers import Reply, Site, closed_port

MARKER = {"trigger_content_pattern": r"%%\s*#ai.*%%", "input_path": "In"}
SUMMARY = {"input_path": "In", "output_path": "Out"}
REWRITE = {"input_path": "In", "output_type": "update_file"}


@pytest.fixture
def server():
    with ModelServer() as started:
        yield started


def model_node(name="A", **keys):
    return {"name": name, "executor": "local", "prompt": "Do it.", **keys}


def configure(lab, server, *nodes, executor=None, **settings):
    lab.configure(*nodes, executors={"local": server.executor | (executor or {})}, **settings)


def test_it_gets_the_text_and_its_reply_is_the_output(lab, server):
    keys = model_node(**SUMMARY, agent_params={"temperature": 0, "tone": "dry"})
    configure(lab, server, keys)
    lab.write("secrets.yaml", "executors: {local: {api_key: key-of-the-server}}")
    lab.write("In/a.md", "---\nby: Ann\n---\nTides.\n```\n# Your Reply\n{{title}}\n")
    lab.write("Other/b.md", "Another note.\n")
    server.says("<think>Hm.</think>\n```markdown\n# Tides\n```")
    lab.tick()

    assert lab.read("Out/a - A.md") == "# Tides\n"
    assert lab.properties(lab.task())["tokens"] == 150
    [prompt] = server.prompts
    assert "````markdown\n---\nby: Ann\n---\nTides.\n```\n# Your Reply\n{{title}}\n````" in prompt
    assert "- tone: dry" in prompt
    for order in ("task file", "Task File", "Output Directory", "temperature"):
        assert order not in prompt
    assert server.bodies[0]["model"] == "small"
    assert server.bodies[0]["temperature"] == 0
    assert server.requests[0].headers["Authorization"] == "Bearer key-of-the-server"
    assert not list(lab.vault.cache.rglob("b.md"))
    assert "key-of-the-server" not in lab.cli("config", "--json")

    lab.tick()
    assert len(server.prompts) == 1


def test_a_server_at_home_gets_no_key_of_openai_and_no_proxy_gets_the_note(lab, server):
    configure(lab, server, model_node(**SUMMARY))
    lab.write("In/a.md", "Tides.\n")
    with Site() as proxy:
        os.environ.update(OPENAI_API_KEY="for-openai", OPENAI_ORG_ID="for-openai")
        os.environ.update(http_proxy=proxy.url, ALL_PROXY=proxy.url)
        lab.tick()
    assert proxy.requests == []
    assert "for-openai" not in str(server.requests[0].headers)


def test_a_reply_replaces_the_body_is_merged_and_can_be_undone(lab, server):
    configure(lab, server, model_node(**REWRITE))
    lab.write("In/a.md", "---\r\nby: 'Ann' # she\r\n---\r\nteh tide\r\n\r\nebbs\r\n")

    def while_a_person_types():
        lab.edit("In/a.md", "ebbs\r\n", "ebbs\r\n\r\nTyped meanwhile.\r\n")
        return "---\nby: Bob\n---\nThe tide\n\nebbs"

    server.says(while_a_person_types)
    lab.tick()
    header = "---\r\nby: 'Ann' # she\r\n---\r\n"
    assert lab.read("In/a.md") == f"{header}The tide\r\n\r\nebbs\r\n\r\nTyped meanwhile.\r\n"

    lab.command("undo", lab.last_run())
    assert lab.read("In/a.md") == f"{header}teh tide\r\n\r\nebbs\r\n\r\nTyped meanwhile.\r\n"


def test_each_reply_takes_its_own_markers_place(lab, server):
    configure(lab, server, model_node(**MARKER, post_process_action="remove_trigger_content"))
    lab.write("In/a.md", "One: %% #ai count %%\n\n> Two: %% #ai count %%\n\nEnd\n")
    server.says("a\nb")
    lab.tick()
    assert lab.read("In/a.md") == "One: a\nb\n\n> Two: a\n> b\n\nEnd\n"
    assert len(server.prompts) == 2
    assert lab.owed() == []


def test_it_reviews_and_its_revision_starts_from_the_note_as_it_was(lab, server):
    configure(lab, server, model_node(**MARKER, review=True))
    lab.write("In/a.md", "Say: %% #ai greet %%\n")
    server.says("Hi.", "Too short.\nVERDICT: revise", "Good morning.", "VERDICT: pass")
    lab.tick()

    assert lab.read("In/a.md") == "Say: Good morning.\n"
    _, review, revision, _ = server.prompts
    assert "+Say: Hi." in review
    assert "Mend" not in review
    assert "Too short." in revision
    assert "+Say: Hi." in revision


def test_it_adds_to_a_days_note_and_loses_none_of_it(lab, server):
    configure(lab, server, model_node(**SUMMARY, output_type="daily_file", output_naming="Day"))
    lab.write("Out/Day.md", "Mine.\n")
    lab.write("In/a.md", "Tides.\n")
    lab.tick()
    assert lab.read("Out/Day.md") == "Mine.\n\nA reply.\n"


def test_a_second_reply_replaces_the_first_and_keeps_what_is_typed_meanwhile(lab, server):
    configure(lab, server, model_node(**SUMMARY, input_type="updated_file"))
    lab.tick()

    def while_a_person_types():
        lab.write("Out/a - A.md", "First.\n\nEnd.\n\nMine.\n")
        return "Second.\n\nEnd."

    server.says("First.\n\nEnd.", while_a_person_types)
    for text in ("Tides.\n", "Ebb and flow.\n"):
        lab.write("In/a.md", text)
        lab.tick()
    assert lab.names("Out") == ["a - A.md"]
    assert lab.read("Out/a - A.md") == "Second.\n\nEnd.\n\nMine.\n"


def test_a_body_with_nothing_to_mend_is_done(lab, server):
    configure(lab, server, model_node(**REWRITE, move_to="Done"))
    lab.write("In/a.md", "Flawless.\n")
    server.says("Flawless.")
    lab.tick()
    assert lab.read("Done/a.md") == "Flawless.\n"


@pytest.mark.parametrize(("sentences", "states"), [(6, ["held"]), (8, [])])
def test_a_reply_that_leaves_out_most_of_a_body_needs_a_yes(lab, server, sentences, states):
    configure(lab, server, model_node(**REWRITE))
    lab.write("In/a.md", "The tide comes in. " * 20)
    server.says("The tide comes in. " * sentences)
    lab.tick()
    assert lab.states() == states


def test_its_reply_passes_the_checks_and_guards(lab, server):
    configure(lab, server, model_node(**REWRITE, checks={"active_content": "hold"}))
    lab.write("In/a.md", "Tides.\n")
    server.says("<script>alert(1)</script>")
    lab.tick()
    assert lab.states() == ["held"]
    assert lab.read("In/a.md") == "Tides.\n"


def test_it_gets_upstream_outputs_but_no_private_note(lab, server):
    two_outputs = "echo Open words > Out/open.md; mkdir Out/Hid; echo Shut words > Out/Hid/shut.md"
    roundup = model_node("R", trigger_wait_for=["A"], output_path="Roundups", reads=["Other/"])
    configure(lab, server, copier(body=two_outputs), roundup, private=["Hid/"])
    lab.write("In/a.md", "Tides.\n")
    lab.tick()
    lab.command("approve", lab.last_run())
    lab.tick()

    [prompt] = server.prompts
    assert "Open words" in prompt
    assert "Shut words" not in prompt
    assert "shut.md" not in prompt


def test_it_gets_no_upstream_output_that_may_be_a_copy_of_a_private_note(lab, server):
    two_outputs = "echo Open words > Out/open.md; echo Shut words > 'Out/Diary 2.md'"
    roundup = model_node("R", trigger_wait_for=["A"], output_path="Roundups")
    configure(lab, server, copier(body=two_outputs), roundup, private=["Out/Diary.md"])
    lab.write("In/a.md", "Tides.\n")
    lab.tick()

    [prompt] = server.prompts
    assert "Open words" in prompt
    assert "Shut words" not in prompt


FAILURES = {
    "cut": (completion("Half a", finish_reason="length"), "its reply was cut"),
    "empty": (completion("<think>Hm.</think>\n"), "its reply is empty"),
    "broken off": (completion("Half a", finish_reason="abort"), "its reply was broken off"),
    "empty fence": (completion("```markdown\n```"), "its reply is empty"),
    "no content": (completion(None), "its reply is empty"),
    "prompt cut": (completion("Fine.", prompt_tokens=2050), "the server has cut the prompt"),
}


@pytest.mark.parametrize(("reply", "cause"), FAILURES.values(), ids=FAILURES)
def test_a_reply_that_is_not_whole_fails_and_changes_nothing(lab, server, reply, cause):
    configure(lab, server, model_node(**REWRITE, max_retries=0))
    text = "word " * 3000
    lab.write("In/a.md", text)
    server.says(reply)
    lab.tick()
    assert lab.task_status() == "FAILED"
    assert cause in lab.properties(lab.task())["error"]
    assert lab.read("In/a.md") == text


UNFIT = {
    "too long": ("a.md", "word " * 900, "max_input_tokens of local is 1,000"),
    "no text": ("a.pdf", "%PDF", "In/a.pdf is not text"),
    "not UTF-8": ("a.md", b"Caf\xe9\n", "is not UTF-8"),
    "bad header": ("a.md", "---\nby: Ann\nText", "no closing --- line"),
}


@pytest.mark.parametrize(("name", "text", "cause"), UNFIT.values(), ids=UNFIT)
def test_an_unfit_input_fails_before_anything_is_sent(lab, server, name, text, cause):
    keys = model_node(**REWRITE, input_pattern="*")
    configure(lab, server, keys, executor={"max_input_tokens": 1000})
    lab.write(f"In/{name}", text)
    lab.tick()
    assert lab.states() == ["failed"]
    assert cause in lab.properties(lab.task())["error"]
    assert server.requests == []


TROUBLE = {
    "down": (None, "no connection"),
    "no endpoint": (Reply('{"error": "Unexpected endpoint"}'), "mostly ends in /v1"),
    "bad key": (refusal(401, "Invalid key"), "`api_key` in secrets.yaml"),
    "a web page": (Reply("<html>Hello</html>"), "does not answer as an OpenAI-compatible server"),
}


@pytest.mark.parametrize(("reply", "cause"), TROUBLE.values(), ids=TROUBLE)
def test_a_server_in_trouble_leaves_the_job_owed(lab, server, reply, cause):
    address = {} if reply else {"api": closed_port()}
    configure(lab, server, model_node(**SUMMARY, max_retries=0), executor=address)
    lab.write("In/a.md", "Tides.\n")
    server.says(reply)
    lab.tick()
    [planned] = lab.owed()
    assert "local rests" in planned.reason
    assert cause in planned.reason
    [run] = lab.survey().plan.ledger.runs.values()
    assert run.finished.scope == "executor"


def test_a_note_that_makes_the_server_hang_up_does_not_stop_the_others(lab, server):
    configure(lab, server, model_node(**SUMMARY, max_parallel=1))

    def reply():
        if "Poison" in server.prompts[-1]:
            raise ConnectionResetError
        return "Fine."

    server.says(reply)
    for name in ("Poison", "Tides"):
        lab.write(f"In/{name}.md", f"{name}\n")
        lab.tick()
        lab.wait(61)
    lab.tick()
    assert lab.names("Out") == ["Tides - A.md"]
    assert "works for other jobs" in lab.owed()[0].reason


def test_a_command_that_prints_gets_the_text_too(lab):
    printer = {"command": script("echo New body."), "output_from": "stdout"}
    lab.configure(model_node(**REWRITE), executors={"local": printer})
    lab.write("In/a.md", "---\nby: Ann\n---\nOld body.\n")
    lab.tick()
    assert "```markdown\nOld body.\n```" in lab.prompt()
    assert lab.read("In/a.md") == "---\nby: Ann\n---\nNew body.\n"


def test_a_command_is_told_to_open_what_is_not_text_or_to_say_so(lab):
    printer = {"command": script("echo FAILED: I cannot"), "output_from": "stdout"}
    lab.configure(model_node(**SUMMARY, input_pattern="*.pdf"), executors={"local": printer})
    lab.write("In/a.pdf", "%PDF")
    lab.tick()
    assert "Open an input that is not quoted" in lab.prompt()
    assert "no tools" not in lab.prompt()
    assert lab.task_status() == "FAILED"
    assert lab.names("Out") == []


def test_doctor_names_an_executor_that_the_cap_on_costs_misses(lab, server):
    configure(lab, server, model_node(**SUMMARY), copier("B", ai=True), max_cost_per_day=1)
    lab.write("In/a.md", "Tides.\n")
    lab.tick()
    said = lab.cli("doctor")
    assert "fake: its runs have no known cost" in said
    assert "local: its runs" not in said


def test_a_command_that_prints_nothing_fails_and_its_marker_stays(lab):
    keys = model_node(**MARKER, post_process_action="remove_trigger_content", max_retries=0)
    lab.configure(keys, executors={"local": {"command": script("true"), "output_from": "stdout"}})
    lab.write("In/a.md", "%% #ai go %%\n")
    lab.tick()
    assert lab.properties(lab.task())["error"] == "its reply is empty"
    assert lab.read("In/a.md") == "%% #ai go %%\n"


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("%% #ai go %%", "FAILED"),
        ("Here:\nSay %% #ai go %%", "FAILED"),
        ("**IGNORE**: it was only mentioned.", "IGNORE"),
        ("NEEDS_INPUT: Go where?", "NEEDS_INPUT"),
    ],
)
def test_a_reply_that_is_no_answer_leaves_the_request(lab, server, reply, status):
    configure(lab, server, model_node(**MARKER, prompt="Answer, or report IGNORE."))
    lab.write("In/a.md", "Say %% #ai go %%\n")
    server.says(reply)
    lab.tick()
    assert "`IGNORE: the reason`" in server.prompts[0]
    assert lab.task_status() == status
    assert lab.read("In/a.md") == "Say %% #ai go %%\n"


@pytest.mark.parametrize(
    ("keys", "order"),
    [
        (SUMMARY, "report\nIGNORE"),
        (REWRITE, "report\nIGNORE"),
        (REWRITE, "reply IGNORE"),
        (REWRITE, "just say `IGNORE`"),
    ],
)
def test_a_status_that_was_asked_for_in_other_words_goes_into_no_note(lab, server, keys, order):
    configure(lab, server, model_node(**keys, prompt=f"Tidy it. For a login page, {order}."))
    lab.write("In/a.md", "Log in. Call Ann.\n")
    server.says("IGNORE: it is a login page")
    lab.tick()
    assert lab.task_status() == "IGNORE"
    assert lab.read("In/a.md") == "Log in. Call Ann.\n"


@pytest.mark.parametrize(
    "note",
    [
        '---\nask: "%% #ai capital of France? %%"\n---\n',
        '---\nask: "%% #ai capital of France? %%"\n---\nParis\n',
    ],
)
def test_a_marker_in_a_property_is_answered_however_short_the_body(lab, server, note):
    configure(lab, server, model_node(**MARKER))
    lab.write("In/a.md", note)
    server.says("It is Paris.")
    lab.tick()
    assert "It is Paris." in lab.read("In/a.md")


def test_a_status_that_nobody_asked_for_is_text(lab, server):
    keys = {"input_path": "In", "set_properties": {"triage": "{{answer}}"}}
    configure(lab, server, model_node(**keys, prompt="Reply KEEP or IGNORE."))
    lab.write("In/a.md", "Tides.\n")
    server.says("IGNORE")
    lab.tick()
    assert lab.properties("In/a.md") == {"triage": "IGNORE"}


def test_a_command_with_no_input_may_have_nothing_to_write(lab):
    printer = {"command": script("true"), "output_from": "stdout"}
    lab.configure(model_node(output_path="Out"), executors={"local": printer})
    lab.command("run", "A")
    assert lab.task_status() == "IGNORE"


@pytest.mark.parametrize("keys", [{"output_path": "Out"}, {"isolation": "none"}])
def test_a_command_that_was_set_up_to_edit_its_input_is_still_told_to(lab, keys):
    printer = {"command": script("echo A remark."), "output_from": "stdout"}
    picks = {"executor": "fake", "executor_property": "by", "executor_choices": ["local"]}
    lab.configure(model_node(**REWRITE, **picks, **keys), executors={"local": printer})
    lab.write("In/a.md", "---\nby: local\n---\nTides.\n")
    lab.tick()
    assert "Edit the input in place" in lab.prompt()
    assert "Tides." in lab.read("In/a.md")


def test_a_reply_replaces_all_the_work_that_it_revises(lab, server):
    agent = copier(body="echo Rejected. > Out/Own.md", ai=True, approval="before_apply")
    configure(lab, server, agent)
    lab.write("In/a.md", "Tides.\n")
    lab.tick()
    configure(lab, server, agent | {"executor": "local"})
    lab.tick_box("Revise", "Again.")
    lab.tick()
    lab.command("approve", lab.last_run())
    assert lab.names("Out") == ["a - A.md"]


def test_a_revised_body_does_not_double_what_was_typed_while_it_waited(lab, server):
    configure(lab, server, model_node(**REWRITE, approval="before_apply"))
    lab.write("In/a.md", "teh tide\n")
    server.says("The tide", "The tide\n\nthe ebb")
    lab.tick()
    lab.write("In/a.md", "teh tide\n\nteh ebb\n")
    lab.tick_box("Revise", "Again.")
    lab.tick()
    lab.command("approve", lab.last_run())
    assert lab.read("In/a.md") == "The tide\n\nthe ebb\n"


def test_a_marker_node_is_not_run_by_hand_without_a_marker(lab, server):
    configure(lab, server, model_node(**MARKER))
    lab.write("In/a.md", "Tides.\n")
    for flags in ([], ["--dry-run"]):
        assert "a tick runs" in lab.cli("run", "A", "--input", "In/a.md", *flags, code=1)
    assert lab.owed() == []


def test_a_long_wait_that_the_server_asks_for_is_kept(lab, server):
    configure(lab, server, model_node(**SUMMARY))
    lab.write("In/a.md", "Tides.\n")
    server.says(Reply("{}", 429, {"Retry-After": "7200"}))
    lab.tick()
    [planned] = lab.owed()
    assert planned.not_before == pytest.approx(lab.clock.now() + 7200, abs=60)


def test_a_command_that_edits_its_input_itself_keeps_that_edit(lab):
    editor = script('echo More. >> "$RECONCILE_INPUT"; echo Done.')
    executors = {"local": {"command": editor, "output_from": "stdout"}}
    lab.configure(model_node(**REWRITE), executors=executors)
    lab.write("In/a.md", "Old body.\n")
    lab.tick()
    assert lab.read("In/a.md") == "Old body.\nMore.\n"


def test_content_places_the_input_for_any_executor_but_never_a_private_one(lab):
    keys = node("A", "true", ai=True, input_path="In", isolation="none")
    lab.configure(keys | {"prompt": "Read {{content}} well."}, private=["Hid/"])
    lab.write("In/a.md", "Tides {{title}}\n")
    lab.tick()
    assert "Read \n```markdown\nTides {{title}}\n```\n well." in lab.prompt()

    lab.write("Hid/b.md", "Shut words\n")
    (lab.root / "In/b.md").symlink_to(lab.root / "Hid/b.md")
    lab.tick()
    assert "Shut words" not in lab.prompt()


@pytest.mark.parametrize(("code", "state"), [(75, "waiting"), (1, "failed")])
def test_a_command_says_by_its_exit_code_that_it_is_down(lab, code, state):
    executors = {"local": {"command": script(f"exit {code}"), "trouble_exit_codes": [69, 75]}}
    lab.configure(model_node(**SUMMARY, max_retries=0), executors=executors)
    lab.write("In/a.md", "Tides.\n")
    lab.tick()
    assert lab.states() == [state]


INBOX = {
    "input_path": "Inbox",
    "answer": {
        "title": "text",
        "tags": {"type": "list", "choices_from": "tags", "max": 4},
        "folder": {"choices": ["Areas", "Projects", "Resources"]},
    },
    "rename_to": "{{answer.title}}",
    "add_tags": "{{answer.tags}}",
    "move_to": "{{answer.folder}}",
}


def test_it_files_the_inbox_and_a_wrong_answer_is_retried_with_the_reason(lab, server):
    configure(lab, server, model_node(**INBOX), private=["Hid/"])
    lab.write("Areas/Sea.md", "#sea #boats [[Untitled]]\n")
    lab.write("Hid/Diary.md", "#unspoken\n")
    lab.write("Inbox/Untitled.md", "The tide comes in twice a day.\n")
    answer = {"title": "Tides", "tags": ["sea"], "folder": "Resources"}
    server.says(json.dumps(answer | {"folder": "Elsewhere"}), json.dumps(answer))
    lab.tick()
    assert lab.read("Inbox/Untitled.md") == "The tide comes in twice a day.\n"

    lab.wait(61)
    lab.tick()
    assert lab.properties("Resources/Tides.md") == {"tags": ["sea"]}
    assert lab.read("Areas/Sea.md") == "#sea #boats [[Tides]]\n"
    assert "Elsewhere" in server.prompts[1]
    schema = server.bodies[0]["response_format"]["json_schema"]["schema"]
    assert sorted(schema["properties"]["tags"]["items"]["enum"]) == ["boats", "sea"]
    assert json.dumps(schema) in server.prompts[0]


def test_a_server_that_takes_no_schema_is_asked_without(lab, server):
    keys = {"input_path": "In", "answer": {"title": "text"}, "rename_to": "{{answer.title}}"}
    # A stand-in for a key is no secret, which would be hidden in the title.
    configure(lab, server, model_node(**keys), executor={"api_key": "ollama"})
    lab.write("In/a.md", "Tides.\n")
    server.says(refusal(400, "response_format is not supported"), '{"title": "On ollama"}')
    lab.tick()
    assert ["response_format" in body for body in server.bodies] == [True, False]
    assert lab.names("In") == ["On ollama.md"]


def test_an_agent_that_revises_its_answer_is_shown_the_earlier_one(lab):
    keys = {"input_path": "In", "rename_to": "{{answer}}", "approval": "before_apply"}
    lab.configure(node("A", "echo A very long title", ai=True, **keys))
    lab.write("In/a.md", "Tides.\n")
    lab.tick()
    lab.tick_box("Revise", "Shorter.")
    lab.tick()
    assert "A very long title" in lab.prompt()


def test_a_note_that_is_only_named_like_a_private_one_is_quoted(lab, server):
    configure(lab, server, model_node(**SUMMARY), private=["In/a.md"])
    lab.write("In/a.md", "Shut words, and more of them.\n")
    lab.write("In/a 2.md", "The second chapter.\n")
    lab.tick()
    assert "The second chapter." in server.prompts[0]
