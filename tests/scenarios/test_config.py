"""Config as people write and save it: the clean file's result, or a message with the cause."""

import json
import resource
import subprocess

import pytest

from reconcile.model.errors import FatalError
from tests.support.lab import SCRIPTS, copier

CLEAN = """\
orchestrator:
  max_concurrent: 2
nodes:
  - type: agent
    name: Enrich (EIC)
    input_path: Ingest/Web Clippings
    output_path: AI/Articles
    cron: 30 17 * * *
"""
PROMPT = "---\ntitle: Enrich\nabbreviation: EIC\ncategory: x\n---\nEnrich it.\nWell.\n"


def loaded(lab, text=CLEAN, prompt=PROMPT, name="Enrich (EIC).md"):
    lab.write("Ingest/Web Clippings/a.md", "text")
    for old in (lab.root / "_Settings_/Prompts").glob("*"):
        old.unlink()
    lab.write(f"_Settings_/Prompts/{name}", prompt)
    lab.write("orchestrator.yaml", text)
    return lab.config()


def essence(config):
    [node] = config.nodes.values()
    assert not config.errors and not config.warnings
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
    assert error.startswith("orchestrator.yaml:9: EIC: ") and all(word in error for word in words)
    assert list(config.nodes) == ["OKAY"]


@pytest.mark.parametrize(
    "cron", ["0 0 9 * * *", "0 0 30 2 *", "R * * * *", "@reboot", "61 * * * *"]
)
def test_a_cron_that_cannot_work_is_a_fault(lab, cron):
    [error] = loaded(lab, CLEAN.replace("30 17 * * *", f'"{cron}"')).errors
    assert error.line == 8 and cron in error.cause


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("30 17 * * *", "*/5 * * * *", [":8:", "Quote this value"]),
        ("AI/Articles", "{{date}}", [":7:", "Quote this value"]),
        ("AI/Articles", "a\n    output_path: b", [":8:", "also set on line 7"]),
        ("max_concurrent: 2", "max_runs_per_day: lots", [":2:", "not a number"]),
        ("max_concurrent: 2", "private: {a: b}", [":2:", "private"]),
        ("max_concurrent: 2", "ignore: ['[z-a]']", [":2:", "gitignore pattern"]),
        ("max_concurrent: 2", "timezone: Europe/Berln", [":2:", "Europe/Berlin"]),
        ("nodes:", "private: [Health]\nnodes:", [":3:", "under `orchestrator:`"]),
        ("max_concurrent: 2", "privat: [Health]", [":2:", 'Did you mean "private"']),
        ("AI/Articles", "a\n    when: {status:ready}", [":8:", "space after the colon"]),
        ("max_concurrent: 2", "logs_dir: orchestrator.yaml/logs", [":2:", "is a file"]),
        ("Enrich", "En\x01rich", [":5:", "control character"]),
    ],
)
def test_a_fault_that_concerns_all_nodes_runs_nothing(lab, old, new, words):
    with pytest.raises(FatalError):
        loaded(lab, CLEAN.replace(old, new))
    said = lab.cli(code=2)
    assert all(word in said for word in words) and not (lab.root / ".reconcile").exists()


def test_an_unknown_key_warns_with_the_nearest_one(lab):
    [warning] = loaded(lab, CLEAN + "    max_paralel: 2\n").warnings
    assert warning.line == 9 and '"max_parallel"' in warning.remedy


def test_defaults_anchors_and_secrets_are_merged(lab):
    lab.write("secrets.yaml", "defaults:\n  env: {KEY: hunter2}\n")
    head = "x_base: &base {max_retries: 7}\ndefaults: {env: {A: b}, max_parallel: 1}\n"
    node = loaded(lab, f"{head}{CLEAN}    <<: *base\n    env: {{C: d}}\n").nodes["EIC"]
    assert (node.env, node.max_parallel, node.max_retries) == (
        {"A": "b", "KEY": "hunter2", "C": "d"},
        1,
        7,
    )


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 8)}]\n" for n in range(1, 12)
)


def capped(lab, *arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    command = [SCRIPTS / "reconcile", "--vault", lab.root, "--json", *arguments]
    done = subprocess.run(command, env=lab.environment, capture_output=True, preexec_fn=cap)
    return done.returncode, json.loads(done.stdout)


@pytest.mark.parametrize(
    "text",
    [BOMB, "a: &a [*a]", "a: " + "[" * 200_000, "# x\n" * 300_000],
    ids=["aliases", "cycle", "depth", "size"],
)
def test_a_config_past_the_limits_is_refused_under_a_cap_on_memory_and_time(lab, text):
    lab.write("orchestrator.yaml", text)
    code, result = capped(lab)
    assert code == 2 and "limit" in result["errors"][0]


def test_notes_past_the_limits_are_named_and_others_carry_on(lab):
    lab.configure(copier(when={"status": "ready"}))
    headers = {
        "deep": "a: " + "{a: " * 100 + "}" * 100,
        "long": "a: b\n" * 60_000,
        "bomb": BOMB,
        "fine": "a: b",
    }
    for name, header in headers.items():
        lab.write(f"In/{name}.md", f"---\nstatus: ready\n{header}\n---\nText\n")
    lab.write("In/huge.md", "---\nstatus: ready\n---\n" + "x" * 2**25)
    code, result = capped(lab)
    assert code == 0 and sorted(run["input"] for run in result["runs"]) == [
        "In/bomb.md",
        "In/fine.md",
    ]
    assert sorted(warning.partition(":")[0] for warning in result["warnings"]) == [
        "In/deep.md",
        "In/huge.md",
        "In/long.md",
    ]


@pytest.mark.parametrize(
    "odd",
    [
        "due: 2027-02-30",
        "a: 1\na: 2",
        "t: {{date}}",
        "see: [[A]], [[B]]",
        "content: x\n2027: y",
        "tags:\n\t- a",
        "title: a: b",
    ],
)
def test_an_odd_property_does_not_spoil_the_others(lab, odd):
    lab.configure(copier(when={"at": "17:30", "reply": "no"}))
    lab.write("In/a.md", f"---\nat: 17:30\n{odd}\nreply: no\n---\nText\n")
    assert lab.tick() == ["A:In/a.md"]


def test_a_note_with_unreadable_frontmatter_is_still_a_note(lab):
    lab.configure(copier("ALL", set_properties={"a": "b"}), copier("WHEN", when={"a": "b"}))
    lab.write("In/a.md", broken := "---\na: b\nnot a property\n---\nText\n")
    lab.write("In/rule.md", rule := "---\nProse after a rule.\n\n---\nMore.\n")
    assert sorted(lab.tick()) == ["ALL:In/a.md", "ALL:In/rule.md", "WHEN:In/rule.md"]
    assert lab.read("In/a.md") == broken and lab.read("In/rule.md") == f"---\na: b\n---\n{rule}"
    assert "line 3 is not a property" in " ".join(lab.cli("why", "In/a.md").split())


def test_patterns_mean_what_they_do_in_ai4pkm(lab):
    keys = {"input_pattern": "*.pdf|*.md", "trigger_exclude_pattern": "*-EIC* | */old/*"}
    lab.configure(copier(input_path=["P/*/In", ".inbox"], **keys), ignore=["Templates/"])
    lab.write(".reconcileignore", "# mine\ndraft*\n")
    wanted = [".inbox/a.md", "P/x/In/deep/b.PDF", "P/y/In/c.md"]
    others = ["a-EIC.md", "old/a.md", "a.txt", "Templates/a.md", "draft.md", ".hidden/a.md"]
    for path in (*wanted, *(f"P/x/In/{name}" for name in others), "P/x/y/In/a.md"):
        lab.write(path, path)
    assert sorted(entry.job.path for entry in lab.owed()) == wanted


def test_private_as_a_comma_list_hides_each_folder(lab):
    lab.configure(copier(input_path="."), private="Secret, Diary")
    for folder in ("Secret", "Diary", "Open"):
        lab.write(f"{folder}/a.md", folder)
    assert lab.tick() == ["A:Open/a.md"]


@pytest.mark.parametrize(
    "text", ["defaults: {env: {KEY:hunter2}}", "defaults:\n  env:\n    KEY:hunter2"]
)
def test_an_error_in_secrets_does_not_show_them(lab, text):
    lab.configure(copier())
    lab.write("secrets.yaml", text)
    said = lab.cli("config", code=2)
    assert "secrets.yaml:" in said and "hunter2" not in said


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"input_path": "Inbx"}, "Inbx: this input folder is not there"),
        ({"input_pattern": "*.{md,txt}"}, "*.md|*.txt"),
        ({"output_naming": "{titel}.md"}, 'Did you mean "title"'),
        ({"model": "opus"}, "agent_params"),
    ],
)
def test_a_dry_run_warns_of_a_likely_slip(lab, keys, words):
    lab.configure(copier(**keys))
    assert words in lab.cli("--dry-run")
