"""A vault made from the `projects` template, with a shell script as the agent."""

import json

import yaml

from tests.support.lab import script
from tests.support.notes import note
from tests.support.sandboxes import reaching_lab

HOUR = 3600
PROJECT = "Projects/shop"
OPEN = f"{PROJECT}/ISSUES/OP-1.md"
RESOLVED = f"{PROJECT}/RESOLVED ISSUES/OP-1.md"
# A file in the lab that is named after a stage is run first, to make that stage misbehave.
AGENT = r"""
issue="$RECONCILE_WORKSPACE/$RECONCILE_INPUT"
put() {
    { echo ---; echo "$1: $2"; sed "1d; /^$1:/d" "$issue"; } > "$issue.new"
    mv "$issue.new" "$issue"
}
verdict=pass; complexity=simple
if grep -q Hard "$issue"; then complexity=complex; fi
if [ -e "$LAB/$RECONCILE_NODE" ]; then . "$LAB/$RECONCILE_NODE"; fi
echo "$RECONCILE_NODE was here." >> "$issue"
case $RECONCILE_NODE in
    EVALUATE) put complexity "$complexity";;
    IMPLEMENT) echo "$RECONCILE_RUN" >> work.txt; git add .; git commit -qm Work;;
    REVIEW) put verdict "$verdict";;
esac
"""


def without_schedule(lab):
    """For a test that goes by the real clock, whose hour may turn at any moment."""
    config = yaml.safe_load(lab.read("orchestrator.yaml"))
    for node in config["nodes"]:
        node.pop("cron", None)
    lab.write("orchestrator.yaml", yaml.safe_dump(config))


def open_shop(lab, upkeep=True):
    """Make the vault, with one project whose repository is to be ~/shop."""
    lab.wait(HOUR + 30 - lab.clock.now() % HOUR)  # so that UPKEEP's next slot is far off
    lab.cli("init", "--template", "projects")
    config = yaml.safe_load(lab.read("orchestrator.yaml"))
    config["defaults"] = {"executor": "fake", "settle_seconds": 0, **reaching_lab(lab)}
    config["executors"] = {"fake": {"command": script(AGENT)}}
    config["nodes"] = [node for node in config["nodes"] if upkeep or "UPKEEP" not in node["name"]]
    lab.write("orchestrator.yaml", yaml.safe_dump(config))
    lab.write(f"{PROJECT}/STATUS.md", note(project="shop", prefix="OP", repo_path="~/shop"))
    return lab


def issue(lab, name="OP-1", body="Easy.", **properties):
    properties = {"id": name, "status": "open", "orchestrator_autonomy": "full", **properties}
    lab.write(f"{PROJECT}/ISSUES/{name}.md", note(body, **properties))


def stages(lab):
    """Tick, and return the stages whose agents were started."""
    return [run.partition(":")[0] for run in lab.tick()]


def play_a_person(lab, stage, body):
    """Have the stage's agent change the real vault, as a person does meanwhile."""
    config = lab.read("orchestrator.yaml")
    lab.write("orchestrator.yaml", config.replace("sandbox: strict", "sandbox: 'off'"))
    misbehave(lab, stage, body)


def misbehave(lab, stage, body):
    (lab.home / stage).write_text(body)


def run(lab, node, **variables):
    """`reconcile run`. Returns the run."""
    assert lab.command("run", node, vars=variables).ok
    return lab.summary.runs[-1]


def audit(lab):
    log = lab.read("Projects/_scratch/op-audit.jsonl")
    return [json.loads(line) for line in log.splitlines()]


def logged(lab, name="OP-1"):
    """The `cmd` of each line about an issue."""
    return [entry["cmd"] for entry in audit(lab) if entry.get("issue") == name]


def response(lab):
    text = lab.read("Projects/_scratch/op-last-response.md")
    return json.loads(text.partition("```json\n")[2].removesuffix("```\n"))
