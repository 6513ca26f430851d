"""The durable records: append, fold, compact and repair."""
