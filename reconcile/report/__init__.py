"""Telling people what needs them: the dashboard note, notifications and the graph."""
