"""Keeps `ssh`, and so `git push`, working in a user namespace.

There, root's files seem to be nobody's. ssh refuses to start if a file that its config includes
belongs to a stranger, and many systems ship such a file. So the run is shown copies of its own.
"""

import glob
import os
import shutil
from pathlib import Path

from reconcile.run.executors.base import Needs

_INCLUDED = ("/etc/ssh/ssh_config.d/*.conf", "/etc/crypto-policies/back-ends/openssh.config")


def needs(scratch: Path) -> Needs:
    """Makes the copies in the run's scratch folder."""
    copies: dict[Path, Path] = {}
    for pattern in _INCLUDED:
        for file in glob.glob(pattern):
            if os.path.isfile(file) and os.access(file, os.R_OK):
                copy = scratch / f"ssh-{len(copies)}"
                copy.touch(mode=0o600)  # ssh also refuses one that others may write
                shutil.copyfile(file, copy)
                copies[Path(file)] = copy
    return Needs(shown_as=copies)
