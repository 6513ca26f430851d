"""The programs behind `source` nodes. Each runs in a workspace, as any script does."""
