"""One invocation that holds the lock: the loop, and what it does besides jobs."""
