"""What is a marker, as tables. In each note, the markers stand between « and »."""

import re
import subprocess
import sys

import pytest

from reconcile.model.subjects import marker_key
from reconcile.vault import markers

COMMENT = r"(?i)%%.*?#ai\b.*?%%"
STRICT = r"%%\s*#ai\b.*%%"
ASK = "«%% #ai x %%»"
NO = "%% #ai no %%"
TABLE = "| a | b |\n|---|---|\n"
DRAWING = '## Drawing\n```json\n{"text": "#ai"}\n```\n%%\n'
EXCALIDRAW = "---\nexcalidraw-plugin: parsed\n---\n"
KANBAN = '\n\n%% kanban:settings\n```\n{"tag": "#ai"}\n```\n%%'

STRAYS = [
    "%% prints one sign.\n\nAn essay on #ai.\n\n%% later %%\n",
    f"%% prints one sign.\n\nAn essay on #ai.\n\n{ASK}\n",
    f"%% prints one sign.\nAn essay on #ai.\n{ASK}\n%% prints one too.\n",
    "%% prints one sign.\n\n#ai essay\n\n«%%\n#ai x\n\nmore\n%%»\n",
    "%% prints one sign.\n\n«%%\n#ai x\n%%» text\n",
    "type %% here «%%#ai top 3%%»",
    "%% #ai never closed\n\nAn essay.\n\n%% later %%\n",
    "%% #ai never closed\nAn essay. %% later %% More.\n",
    "%% #ai never closed\nAn essay.\n%% prints one sign.\n",
    "%% #ai never closed\n\nAn essay.\n\n%%\nlater\n\nmore\n%%\n",
    "%% #ai never closed\n\nI am sure, 100%%\n",
    "%% #ai never closed\n\nType %% for one sign.\n",
    "%%\n\n#ai essay\n\n%%\n\nlater\n\n%%\n",
    f"%%\n\n{ASK}\n\n%%\n",
    f"%%\ntext\n\n{ASK}\n\n%%\nlater\n%%\n",
    f"100%% sure of #ai {ASK}",
    f"100%% sure {ASK} and 50%% off",
    f"text {ASK} on #ai, 100%% sure",
    "100%% sure «%% please #ai x %%» and `%d%%` or %d%% done",
    "100%% sure of #ai and 50%% off",
    "%% mine %% #ai is 100%% sure",
    "100%% #ai prose %% mine %%",
    "\\%% is a mark, #ai a tag, \\%% again",
    f"type %% for a sign {ASK} more",
    f"{ASK} and a stray %%",
    "a stray %% then #ai prose %% mine %%",
    "%% mine %% prose #ai tag %%",
    f"type %% here\ntext {ASK}\nand %% there",
    f"- a %% b\n- #ai\n- c %% d\n- {ASK}\n",
    "- a %% #ai b\n- c %%\n",
    f"# a %% #ai b\nprose %%\n\n## c {ASK}\n",
    f"{TABLE}| %% #ai | b %% |\n| c %% | {ASK} |\n",
    f"> a %% #ai b\n\nprose %% c\n\n> {ASK}\n",
    f"$$\n%% first step\nx = 1\n$$\n\n#ai\n\n{ASK}\n",
    f'<div style="width: 100%%">\n#ai\n</div>\n{ASK}\n',
]
COMMENTS = [
    "%% a %% #ai tag %% b %%",
    "%% a\nb %% #ai tag %% c\nd %%",
    "%%\na\n\nb\n%%\n#ai essay\n%%\nc\n\nd\n%%\n",
    f"{ASK}«%%#ai y%%» word{ASK}word, chapter 1{ASK}",
    "«%% #ai count to 10%%» and «%%please #ai count to 3%%» more",
    "%%\nmine\n%% #ai «%% please #ai x %%»",
    "word «%%\n#ai x\n%%» #ai %%page 3%%",
    f"%% a\nb %% {ASK}",
    "«%% two\n#ai lines %%»",
    "text «%%\n#ai x\n%%»",
    "«%%\n#ai x\n%%» text",
    "«%% #ai first\n\nsecond %%»\n",
    "«%%\n\n#ai first\n\nsecond\n\n%%»\n",
    "«%% #ai first\n\nsecond\n%%»\n\ntext\n\n%%\n",
    "Text. «%% #ai do these:\n- a\n- b\n%%»\n",
    "«%% #ai mend:\n```mermaid\n%% a remark\n```\n%%»\n",
    "> «%%\n>\n> #ai x\n>\n> y\n> %%»\n",
    "%% first\n\n#ai second %%\n",
    "%%\nfirst\n- #ai second\n%%\n",
    "%%\n\n`#ai`\n\n#ai\n%%\n",
    f"%%\nOld ideas.\n\n{NO}\n\nMore.\n%%\n\n{ASK}\n",
    f"{TABLE}| 1 | 2 |\n«%% #ai add c | d %%»\n",
    f"{TABLE}| «%% #ai link [[a\\|b]] %%» | 2 |\n",
    f"[^1]: {ASK}\n",
]
PLUGINS = [
    f"%%\n# Excalidraw Data\n## Text Elements\n#ai ^a1\n\n{DRAWING}",
    f"{EXCALIDRAW}{ASK}\n%%\n# Excalidraw Data\n## Text Elements\n%% #ai ^a1\n\n{DRAWING}",
    f"{EXCALIDRAW}# Text Elements\n{NO} ^a1\n\n%%\n{DRAWING}",
    f"## Drawing\n{ASK}\n",
    f"## Lane\n\n- [ ] 100%% #ai\n- [ ] card {ASK}{KANBAN}",
    f"## Lane\n\n- [ ] %% #ai never closed\n- [ ] card{KANBAN}",
]
PROPERTIES = [
    f'---\nformat: "%%"\n---\n#ai\n{ASK}\n',
    "---\nformat: a %% #ai\n---\nprose\n%%\n",
    "---\na: x %% y\nb: '#ai'\nc: z %%\n---\n",
    f"---\nexample: |\n  ```\n---\n{ASK}\n",
    f"---\nexample: |\n  ```\n  {NO}\n  ```\n---\n",
    f'---\nsummary: "{ASK}"\n---\n',
]
CODE = [
    f"text\n\n    {NO}\n\n\t{NO}\n\n{ASK}\n",
    f"    50 %% 7\n\n#ai {ASK}\n",
    f"text\n    {ASK}\n",
    f"- a\n\t- b\n\t\t- {ASK}\n\n\t\t\t{ASK}\n\n\t{ASK}\n",
    f"# Heading\n\t- {ASK}\n\t\t- {ASK}\n\t```\n\t{NO}\n\t```\n",
    f"- a\n\n\t\t\t1. {ASK}\n",
    f"- a\n\n      {NO}\n",
    f"text\n\n    - {NO}\n",
    f"> [!note]\n> ```\n> {NO}\n\n{ASK}\n",
    f"- ```\n  {NO}\n- {ASK}\n",
    f"- a\n\t```\n\t{NO}\n\n\t{NO}\n\t```\n\t{ASK}\n",
    f"````\n```\n\ntext\n\n{NO}\n\n- a\n```\n````\n{ASK}\n",
    f"~~~\n> ~~~\n{NO}\n~~~\n{ASK}\n",
    f"```\nnever closed\n\n{NO}\n",
    f"`a\n{NO}\nb` ``c ` {NO}`` {ASK}",
    f"a ` b\n\n{ASK}\n\nc ` d",
    f"- a ` b\n- {ASK} c ` d",
    f"\\` {ASK} \\` and `\\` {ASK} `",
    f"<pre>\n\n{NO}\n\n</pre>\n<code>{NO}</code> {ASK}\n",
    f"<details>\n```\n{NO}\n```\n{ASK}\n</details>\n",
    f"<div>\n    <p>{ASK}</p>\n</div>\n",
    f"$$\nx = 1 {ASK}\n$$\n",
]
# Code that was pasted into an item's fence, without the item's indentation.
PASTED_CODE = [
    f"- a\n  ```\ncode\n{NO}\n  ```\n{ASK}\n",
    f"1. a\n   ```yaml\n- b\n\n- {NO}\n\nc\n   ```\n2. {ASK}\n\n```\n{NO}\n```\n{ASK}\n",
    f"- ```\n{NO}\n```\n\n{ASK}\n\n```sh\n{NO}\n```\n",
    f"- a\n  ~~~\n  {NO}\n~~~\n{ASK}\n",
    f"- a\n\t- b\n\t\t```\n{NO}\n\t\t```\n\t\t- {ASK}\n",
    f"- a\n  ```\n{NO}\n  ```\n- {ASK}\n  ```\n{NO}\n  ```\n- {ASK}\n",
    f"> - a\n>   ```\n> {NO}\n>   ```\n> {ASK}\n",
    # These fences are never closed, and take none that belongs to a later block.
    f"- ```\n  {NO}\n- {ASK}\n\n```\n{NO}\n```\n{ASK}\n",
    f"- ```\n  {NO}\n- {ASK}\n- ```\n  {NO}\n",
    f"> ```\n> {NO}\n\n{ASK}\n\n> ```\n> {NO}\n",
    f"- ```\n  {NO}\n  ````\n{ASK}\n```\n{NO}\n",
]
ODD_TEXT = [
    f"a\0b\u2028c\x85d\x0ce\x0bf\x1c\udce9\n\n    {NO}\n\n😀 {ASK}\n",
    f"a\u2028\u2028    {ASK}\n  ",
    f"{'>' * 500} {ASK}\n\n```\n{NO}\n```\n{ASK}\n",
    "".join(f"{'  ' * depth}- a\n" for depth in range(120))
    + f"{'  ' * 120}- {ASK}\n\n```\n{NO}\n```\n{ASK}\n",
]


def check(marked, pattern, path="a.md"):
    for line_end in ("\n", "\r\n", "\r"):
        saved = marked.replace("\n", line_end)
        text = re.sub("[«»]", "", saved)
        shown = text
        for found in reversed(markers.find(text, pattern, path)):
            shown = f"{shown[: found.start]}«{shown[found.start : found.end]}»{shown[found.end :]}"
        assert shown == saved


@pytest.mark.parametrize(
    "marked",
    [*STRAYS, *COMMENTS, *PLUGINS, *PROPERTIES, *CODE, *PASTED_CODE, *ODD_TEXT],
    ids=lambda marked: ascii(marked[:60]),
)
def test_which_comments_are_requests(marked):
    check(marked, COMMENT)


@pytest.mark.parametrize(
    ("pattern", "marked"),
    [
        (STRICT, "«%%\n#ai first\n\nsecond\n%%» \n\n%% see #ai %%"),
        (STRICT, f"type %% for a sign {ASK}"),
        ("%% #ai .* %%", "«%% #ai what does `%%` do %%»"),
        ("%% #ai .* %%", "«%% #ai first\n\nsecond %%»"),
        ("hey pkm", "«9:00 hey pkm, hey pkm»\n\n    hey pkm\n\n`hey\nhey pkm`\n"),
        ("hey pkm", "- a\n«\t- hey pkm»\n"),
        ("hey pkm", "%%\n«hey pkm»\n%%\n"),
        ("hey pkm$", "> ```\n> hey pkm\n\n«hey pkm»\nmore\n"),
        (r"\s*hey pkm\s*", "a\n\n«hey pkm»\n\nb\n"),
        (r"hey\npkm", "«a hey\npkm b»\n"),
        ("to-do", "---\ntags:\n«    - to-do»\n---\n"),
        ("<!-- ai .*-->", "«<!-- ai x -->»\n"),
    ],
)
def test_other_patterns(pattern, marked):
    check(marked, pattern)


@pytest.mark.parametrize(
    ("pattern", "marked"),
    [
        ("hey pkm", "Ann:\n\n«    hey pkm»\n~~~~~~\n«it`s hey pkm, isn`t it»\n"),
        (COMMENT, f"%% prints one sign\n\n#ai\n\n\t{ASK}\n"),
    ],
)
def test_a_file_that_is_no_note_has_no_code(pattern, marked):
    check(marked, pattern, "talk.txt")


@pytest.mark.parametrize(
    ("pattern", "text", "hashed"),
    [
        (COMMENT, "> a %% #ai `b`\r\n> c %% d", "%% #ai `b`\n> c %%"),
        ("hey pkm", "\t- 9:00 hey pkm, `a` \r\n", "- 9:00 hey pkm, `a`"),
    ],
)
def test_a_key_is_made_from_the_whole_comment_or_line(pattern, text, hashed):
    assert set(markers.known_in("a.md", text.encode(), [pattern], known=None)) == {
        marker_key(hashed, 0)
    }


def test_the_time_limit_holds_for_the_parser_too(monkeypatch):
    monkeypatch.setattr(markers, "TIME_LIMIT", 0.05)
    with pytest.raises(TimeoutError):
        markers.find("> " * 90 + "`a` hey pkm\n" + "lazy line\n" * 10_000, "hey pkm")


def test_markdown_is_parsed_only_where_the_pattern_hits():
    program = f"""
import sys
from reconcile.vault.markers import find
find("%% mine %% `code`\\n\\n#ai", {COMMENT!r})
find("`code`", "hey pkm")
assert "markdown_it" not in sys.modules
find("`code` hey pkm", "hey pkm")
assert "markdown_it" in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
