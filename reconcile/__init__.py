"""Run AI agents on an Obsidian vault. Every module is private: the command is the interface."""

__version__ = "0.1.0"
