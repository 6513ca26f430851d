"""Config as people write and save it: the clean file's result, or a message with the cause."""

import pytest

from tests.support.configs import CLEAN, PROMPT, loaded


def essence(config):
    """What must be the same however the config was written. It must load without a word."""
    [node] = config.nodes.values()
    assert not config.errors
    assert not config.warnings
    return node.id, node.selector, node.output_path, node.cron, node.body, config.settings


SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no final newline": str.rstrip,
    "tabs": lambda text: text.replace("  ", "\t").replace(": ", ":\t"),
}


@pytest.mark.parametrize("how", SAVED)
def test_config_and_prompt_work_however_they_were_saved(lab, how):
    assert essence(loaded(lab, SAVED[how](CLEAN), SAVED[how](PROMPT))) == essence(loaded(lab))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Ingest/Web Clippings", "./Ingest/Web Clippings/"),
        ("Ingest/Web Clippings", "Ingest\\Web Clippings\\"),
        ("Ingest/Web Clippings", "/Ingest/Web Clippings"),
        ("Ingest/Web Clippings", "[ingest/web clippings]"),
        ("input_path", "Input_Path"),
        ("type: agent", "type: Agent\n    executor: Claude-Code\n    prompt:"),
        ("30 17 * * *", "daily@17:30"),
        ("cron:", "trigger_schedule:"),
        ("max_concurrent: 2", 'max_concurrent: "2"'),
    ],
)
def test_other_spellings_mean_the_same(lab, old, new):
    assert essence(loaded(lab, CLEAN.replace(old, new), name="x (eic).MD")) == essence(loaded(lab))


def test_a_node_can_be_a_note(lab):
    expected = essence(loaded(lab))
    header = "title: Enrich\nabbreviation: EIC\ncategory: x\ntrigger_event: created\nskills:\n"
    header += "trigger_pattern: Ingest/Web Clippings/*.md\ntrigger_schedule: daily@17:30\n"
    note = (
        f"---\n{header}output_path: AI/Articles\norchestrator_enabled: yes\n---\nEnrich it.\nWell."
    )
    lab.write("_Settings_/Agents/Enrich.md", note.replace("\n", "\r\n").encode("utf-8-sig"))
    lab.write("_Settings_/Agents/README.md", "About these notes.")
    assert essence(loaded(lab, CLEAN.partition("nodes")[0], name="other.md")) == expected


def test_values_that_yaml_would_mangle_stay_text(lab):
    config = loaded(
        lab, CLEAN + "    vars: {at: 17:30, reply: no, zip: 010, version: 1.10, day: 2027-02-30}\n"
    )
    assert list(config.nodes["EIC"].vars.values()) == ["17:30", "no", "010", "1.10", "2027-02-30"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("executor: claud", ['unknown executor "claud"', 'Did you mean "claude_code"']),
        ("input_type: newfile", ["input_type", '"new_file"']),
        ("timeout_minutes: 5m", ["not a number", "no unit"]),
        ("trigger_wait_for: [EIC]", ["cycle"]),
        ("trigger_wait_for: [OKAI]", ['no node "OKAI"', '"OKAY"']),
        ("trigger_content_pattern: '(x'", ["no valid regex"]),
        ('trigger_content_pattern: "#ai\\b"', ["single quotes"]),
        ("aproval: before_run", ['Did you mean "approval"']),
        ("private: [Health]", ["under `orchestrator:`"]),
        ("skills: [nothing]", ['no skill "nothing"']),
        ("mcp_servers: [mail]", ['no server "mail"']),
        ("when: {a: {is: b}}", ["has no meaning"]),
        ("log_pattern: '{nope}'", ["unknown field"]),
    ],
)
def test_a_faulty_node_is_set_aside_with_its_line_and_a_remedy(lab, line, words):
    config = loaded(lab, f"{CLEAN}    {line}\n  - {{name: OKAY, command: 'true'}}\n")
    [error] = map(str, config.errors)
    assert error.startswith("orchestrator.yaml:9: EIC: ")
    for word in words:
        assert word in error
    assert list(config.nodes) == ["OKAY"]


@pytest.mark.parametrize(
    "cron", ["0 0 9 * * *", "0 0 30 2 *", "R * * * *", "@reboot", "61 * * * *"]
)
def test_a_cron_that_cannot_work_is_a_fault(lab, cron):
    [error] = loaded(lab, CLEAN.replace("30 17 * * *", f'"{cron}"')).errors
    assert error.line == 8
    assert cron in error.cause


def test_an_unknown_key_warns_with_the_nearest_one(lab):
    [warning] = loaded(lab, CLEAN + "    max_paralel: 2\n").warnings
    assert warning.line == 9
    assert '"max_parallel"' in warning.remedy


def test_defaults_anchors_and_secrets_are_merged(lab):
    lab.write("secrets.yaml", "defaults:\n  env: {KEY: hunter2}\n")
    head = "x_base: &base {max_retries: 7}\ndefaults: {env: {A: b}, max_parallel: 1}\n"
    node = loaded(lab, f"{head}{CLEAN}    <<: *base\n    env: {{C: d}}\n").nodes["EIC"]
    assert node.env == {"A": "b", "KEY": "hunter2", "C": "d"}
    assert node.max_parallel == 1
    assert node.max_retries == 7
