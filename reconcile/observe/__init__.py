"""The scan: what is in the vault now, read only where it has changed."""
