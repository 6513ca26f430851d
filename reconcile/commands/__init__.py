"""The commands that change something, on their way to the lock holder and carried out by it."""
