"""Keys that have no effect here, and get no warning.

They are AI4PKM's own, and the properties that any note may have, since a node can be a note.
"""

from reconcile.config.keys import ConfigFile, Keys, NodeKeys, Settings

SILENT: dict[type[Keys], frozenset[str]] = {
    # `no_nodes.py` and `pollers.py` see to the last two.
    ConfigFile: frozenset(
        {"version", "id", "name", "description", "icon", "color", "agents", "pollers"}
    ),
    Settings: frozenset(
        {
            "bases_dir",
            "poll_interval",
            "file_extensions",
            "mode",
            "ambient_mode",
            "system_prompt",
            "system_prompt_file",
            "orchestrator_language",
            "stt_provider",
            "stt_language",
            "tts_provider",
            "mic_gain",
            "manual_end_detection",
            "wakeword_enabled",
            "wakeword_mode",
            "periodic_processing",
            "periodic_seconds",
            "periodic_prompt",
            "chat_history_dir",
            "ambient_recording_dir",
            "captures_dir",
            "capture_prompt_path",
        }
    ),
    NodeKeys: frozenset(
        {
            "log_prefix",
            "version",
            "completion_status",
            "requires_input_file",
            "category",
            "description",
            "tags",
            "aliases",
            "created",
            "updated",
            "modified",
            "cssclasses",
        }
    ),
}
