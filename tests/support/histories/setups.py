"""The nodes of a history. Each set-up is small, so that a history is quick."""

from dataclasses import dataclass, field

from tests.support.lab import node

BUDGET = 8
WATCHED = "In"
FILED = "Done"
OUTPUTS = "Out"
HUBS = "Hubs"

# An agent that does not fail leaves a receipt outside the vault: what it was given and told.
# The first one to find `meanwhile` then waits while the person acts.
AGENT = """
echo "$RECONCILE_NODE:$RECONCILE_INPUT" >> "$LAB/runs"
test -e "$LAB/broken" && exit 1
cat "$RECONCILE_INPUT" > "$LAB/$RECONCILE_RUN.input"
cat > "$LAB/$RECONCILE_RUN.prompt"
echo "$RECONCILE_RUN $RECONCILE_NODE $RECONCILE_INPUT" >> "$LAB/paid"
if [ -e "$LAB/meanwhile" ]; then
    rm "$LAB/meanwhile"
    echo "$RECONCILE_RUN" > "$LAB/arrived"
    read -r _ < "$LAB/carry-on"
fi
line="agent $RECONCILE_RUN"
eval "$DO"
"""

# Where an agent writes its one line. An output repeats its input's `source`.
_SCRIPTS = {
    "input": 'echo "$line" >> "$RECONCILE_INPUT"',
    "output": '{ grep -e ^--- -e ^source "$RECONCILE_INPUT"; echo "$line"; } > "$RECONCILE_OUTPUT"',
    "hub": f'for hub in {HUBS}/*.md; do echo "$line" >> "$hub"; done',
}
_OUTPUT_KEYS = {
    "input": {"output_type": "update_file"},
    "output": {"output_path": OUTPUTS},
    "hub": {"output_type": "none"},
}
_MARKER_KEYS = {"trigger_content_pattern": r"(?i)%%.*?#ai\b.*?%%"}
_TRIGGER_KEYS = {"note": {}, "text": {"input_type": "updated_file"}, "marker": _MARKER_KEYS}


@dataclass(frozen=True)
class Agent:
    """A paid node that watches In."""

    name: str
    once_per: str  # "note", "text" or "marker"
    writes_to: str  # "input", "output" or "hub"
    moves: bool = False
    asks: bool = False
    removes_marker: bool = False

    def keys(self):
        keys = _TRIGGER_KEYS[self.once_per] | _OUTPUT_KEYS[self.writes_to]
        if self.moves:
            keys["move_to"] = FILED
        if self.asks:
            keys["approval"] = "before_apply"
        if self.removes_marker:
            keys["post_process_action"] = "remove_trigger_content"
        return node(self.name, _SCRIPTS[self.writes_to], ai=True, input_path=WATCHED, **keys)


@dataclass(frozen=True)
class Setup:
    agents: list[Agent]
    bystanders: list[dict] = field(default_factory=list)  # nodes whose runs are not counted

    def has(self, **traits):
        """Whether one of the agents has these traits."""
        return any(traits.items() <= vars(agent).items() for agent in self.agents)

    def configure(self, lab):
        lab.configure(
            *(agent.keys() for agent in self.agents),
            *self.bystanders,
            executors={"fake": {"command": ["sh", "-c", AGENT]}},
            max_runs_per_day=BUDGET,
            backlog_limit=100,
        )


_SUMMARISER = Agent("NEW", "note", "output")
_FAN_IN = node("SUM", "true", trigger_wait_for=["NEW"])
# It never fires, but it makes the whole vault watched, outputs too.
_LISTENER = node("EAR", "true", trigger_content_pattern="hey pkm")

SETUPS = {
    "summarise": Setup([_SUMMARISER], [_LISTENER]),
    "summarise-approved": Setup([Agent("NEW", "note", "output", asks=True)]),
    "summarise-and-polish": Setup([_SUMMARISER, Agent("MOD", "text", "input")], [_FAN_IN]),
    "summarise-and-file": Setup([_SUMMARISER, Agent("FILE", "note", "input", moves=True)]),
    "polish-approved": Setup([Agent("MOD", "text", "input", asks=True)]),
    "file": Setup([Agent("FILE", "note", "input", moves=True)]),
    "file-approved": Setup([Agent("FILE", "note", "input", moves=True, asks=True)]),
    "index": Setup([Agent("HUB", "note", "hub")]),
    "answer": Setup([Agent("ASK", "marker", "input")]),
    "answer-and-remove": Setup([Agent("ASK", "marker", "input", removes_marker=True)]),
    "answer-approved": Setup([Agent("ASK", "marker", "input", removes_marker=True, asks=True)]),
    "answer-and-file": Setup([Agent("ASK", "marker", "input", removes_marker=True, moves=True)]),
}
