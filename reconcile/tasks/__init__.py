"""Task notes in AI4PKM's format: the record of a job, and its remote control."""
