"""The tick: its lock, its passes and the life cycle of a job. The one writer of the manifest."""
