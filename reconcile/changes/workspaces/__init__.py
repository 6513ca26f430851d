"""Where a run works: a private copy of the vault, or the vault itself."""
