"""`{prompt}` in an executor's command."""

from reconcile.run.executors.command import LONGEST_ARGUMENT

GROK = ["sh", "-c", 'printf %s "$1" > "$LAB/argument"; cat > "$LAB/stdin"', "grok", "{prompt}"]


def set_up(lab, prompt, command=GROK):
    node = {"name": "A", "executor": "grok", "input_path": "In", "output_type": "none"}
    lab.configure(node | {"prompt": prompt}, executors={"grok": {"command": command}})
    lab.write("In/a.md", "text\n")


def test_the_prompt_comes_as_an_argument_and_not_also_on_standard_input(lab):
    prompt = "Say \"{input}\", '$(touch x)' and 안녕."
    set_up(lab, prompt)
    lab.tick()
    assert lab.task_status() == "COMPLETED"
    assert prompt in (lab.home / "argument").read_text(encoding="utf-8")
    assert (lab.home / "stdin").read_text() == ""


def test_a_prompt_that_is_too_long_fails_its_job_and_says_why(lab):
    set_up(lab, "Say " + "é" * (LONGEST_ARGUMENT // 2))
    lab.tick()
    assert lab.states() == ["failed"]
    assert "one argument holds 131,071. Shorten it" in lab.properties(lab.task())["error"]
    assert not (lab.home / "argument").exists()


def test_a_prompt_that_is_not_filled_in_is_worth_a_warning(lab):
    set_up(lab, "Say it.", command=["sh", "-c", 'grok -p "{prompt}"'])
    assert "{prompt} is not filled in" in lab.cli("doctor")
    set_up(lab, "Say it.")
    assert "{prompt}" not in lab.cli("doctor", code={0, 2})
