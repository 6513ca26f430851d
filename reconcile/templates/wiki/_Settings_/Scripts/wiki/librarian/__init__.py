"""Keeps the index of the wiki, and writes its weekly report. `main.py` is the way in."""
