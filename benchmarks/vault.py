"""A generated vault, and reconcile's ticks on it, each checked for what it claims to be."""

import json
import shutil
import time
from pathlib import Path
from typing import Any

from benchmarks import notes
from benchmarks.measure import ENVIRONMENT, Sample, check, run
from benchmarks.sizes import Sizes
from benchmarks.tools import RECONCILE
from reconcile import idle, places
from reconcile.vault.watch import RACY_SECONDS

NODE = "NOP"
INBOX = "Inbox"

Record = dict[str, Any]  # a line of the manifest, under its stored names


class Vault:
    """Generated notes and an empty inbox, watched by one node that runs a no-op script."""

    def __init__(
        self, sizes: Sizes, full: int, name: str = "notes", *, linked: bool = False, **keys: object
    ) -> None:
        """`full` is the number of notes before scaling, and `keys` are added to the node."""
        self.count = sizes(full)
        self.per_area = sizes.area
        self.root = notes.generate(name, self.count, self.per_area, linked=linked)
        self.state = self.root / ".reconcile"
        self.manifest = self.state / "manifest.jsonl"
        self.cache = Path(ENVIRONMENT["RECONCILE_CACHE_DIR"], places.vault_key(str(self.root)))
        self._node = {
            "name": f"Do Nothing ({NODE})",
            "command": ["true"],
            "input_path": [notes.FOLDER, INBOX],
            "settle_seconds": 0,
            **keys,
        }
        self.program = RECONCILE
        self._added = 0
        self.reset()

    def reset(self) -> None:
        """Make it a vault that reconcile has never seen."""
        for entry in [*self.root.iterdir(), self.cache]:
            if entry.is_dir() and entry.name != notes.FOLDER:
                shutil.rmtree(entry)
        (self.root / INBOX).mkdir()
        (self.root / places.CONFIG_FILE).write_text(json.dumps({"nodes": [self._node]}, indent=2))

    def reconcile(self, *arguments: str, **environment: str) -> Sample:
        """Run the installed command."""
        return run(self.program, *arguments, cwd=self.root, **environment)

    def records(self, kind: str = "") -> list[Record]:
        """The manifest's records, or those of one kind."""
        _header, *lines = self.manifest.read_bytes().splitlines()
        # A manifest can have 200,000 lines, so only the wanted ones are parsed.
        opening = f'{{"record":"{kind}'.encode()
        return [json.loads(line) for line in lines if line.startswith(opening)]

    def done(self) -> int:
        """How many jobs were closed by a run that succeeded."""
        by_runs = [closed for closed in self.records("settled") if "run" in closed]
        return len([closed for closed in by_runs if closed["outcome"] == "done"])

    def skip_backlog(self, watched: int | None = None) -> None:
        """Mark the notes that are there as needing no run. All are watched, unless told."""
        self.wait_for_quiet()
        self.reconcile("skip", NODE)
        skipped = len(self.records("settled"))
        check(skipped == (watched or self.count), f"skip closed the jobs of {skipped} notes")

    def wait_for_quiet(self) -> None:
        """Let every file get old enough for its times to be trusted."""
        time.sleep(RACY_SECONDS + 0.1)

    def _stamp(self) -> tuple[int, int] | None:
        """What tells one idle stamp from the next, if there is one."""
        stamp = self.cache / idle.STAMP
        if not stamp.exists():
            return None
        status = stamp.stat()
        return status.st_ino, status.st_mtime_ns

    def come_to_rest(self) -> None:
        """Tick until there is a new idle stamp, and see that the next tick goes by it."""
        (self.cache / idle.STAMP).unlink(missing_ok=True)
        for _ in range(4):
            self.wait_for_quiet()
            self.reconcile()
            if self._stamp():
                break
        check(self._stamp(), "no tick left an idle stamp")
        # Python lists each import, and a tick that goes by the stamp never loads the full pass.
        imports = self.reconcile(PYTHONPROFILEIMPORTTIME="1").output
        check("reconcile.idle" in imports and "reconcile.tick" not in imports, "stamp not used")

    def idle_tick(self) -> Sample:
        """A tick that goes by the stamp. A full pass would have replaced it."""
        stamp = self._stamp()
        beat = idle.read_heartbeat(str(self.cache))
        sample = self.reconcile()
        check(not sample.output, f"an idle tick printed: {sample.output}")
        check(stamp and self._stamp() == stamp, "an idle tick did not use the stamp")
        check(idle.read_heartbeat(str(self.cache)) != beat, "an idle tick left no heartbeat")
        return sample

    def renewal(self) -> Sample:
        """The full pass that finds nothing to do and leaves a new stamp."""
        (self.cache / idle.STAMP).unlink()
        size = self.manifest.stat().st_size
        sample = self.reconcile()
        check(not sample.output, f"a pass with nothing to do printed: {sample.output}")
        check(self.manifest.stat().st_size == size, "a pass with nothing to do added records")
        check(self._stamp(), "a pass with nothing to do left no stamp")
        return sample

    def add_note(self, last_line: str = "") -> str:
        """Put a note in the inbox. Returns its path."""
        self._added += 1
        path = f"{INBOX}/new-{self._added}.md"
        text = notes.text(self.count + self._added) + last_line
        (self.root / path).write_bytes(text.encode())
        return path

    def check_ran(self, path: str) -> None:
        """See that the newest run was this note's only one, and that it succeeded."""
        starts = [start for start in self.records("started") if start["job"].get("path") == path]
        check(len(starts) == 1, f"{path} got {len(starts)} runs")
        run_id = starts[0]["run"]
        closings = [closed for closed in self.records("settled") if closed.get("run") == run_id]
        outcomes = [closed["outcome"] for closed in closings]
        check(outcomes == ["done"], f"the run for {path} did not succeed")

    def check_workspaces(self, *, overlay: bool) -> None:
        """See that all runs so far had an overlay, or else that all had a copy."""
        homes = {home.name for home in (self.cache / "workspaces").iterdir()}
        if overlay:
            check(homes == {"base"}, "the runs had copies: bubblewrap cannot mount an overlay here")
        else:
            check("0" in homes and "base" not in homes, "the runs had no copies")

    def new_note_tick(self) -> Sample:
        """Add a note, and time the tick that runs the node on it."""
        path = self.add_note()
        sample = self.reconcile()
        self.check_ran(path)
        return sample
