"""From a run's private copy of the vault to the vault: diff, guards, merge and apply."""
