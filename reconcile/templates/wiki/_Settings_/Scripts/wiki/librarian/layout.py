"""Where the wiki's parts are, in any letter case. The config and the prompts name them too."""

SOURCES = "Sources"
TOPICS = "Wiki/Topics"
ANSWERS = "Wiki/Answers"
INDEX = "Wiki/Index.md"
LOG = "Wiki/Log.md"
REPORT = "Wiki/Report.md"
SETTINGS = "_Settings_"
