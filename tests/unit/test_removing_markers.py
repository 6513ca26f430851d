"""Removal takes the request, and what was there only for it."""

import codecs
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reconcile.vault import markers
from reconcile.vault.encoding import decode
from tests.support.strategies import many, notes

COMMENT = r"(?i)%%.*?#ai\b.*?%%"
TAG = r"#to-do\b"
REQUESTS = {COMMENT: "%% #ai x %%", TAG: "#to-do"}

ENCODINGS = [
    lambda text: text.encode("utf-8", "surrogateescape"),
    lambda text: codecs.BOM_UTF8 + text.encode("utf-8", "surrogateescape"),
    lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be", "replace"),
]
LINE_ENDS = ["\n", "\r\n", "\r"]

# The request stands at the @.
PLACES = [
    ("a @ b\n", "a b\n"),
    ("a@.", "a."),
    ("a @\nb\n", "a \nb\n"),
    ("a @ \nb\n", "a \nb\n"),
    ("a @  \nb\n", "a  \nb\n"),
    ("@ a\n", "a\n"),
    ("@ -\n", "-\n"),
    ("- x\n\t- @ a\n", "- x\n\t- a\n"),
    ("@", ""),
    ("a\n  @ \nb\n", "a\nb\n"),
    ("a\n\n@\n\nb\n", "a\n\nb\n"),
    ("a\n\n\n@\n\nb\n", "a\n\n\nb\n"),
    ("a\n\n@\nb\n", "a\n\nb\n"),
    ("a\n@\n\nb\n", "a\n\nb\n"),
    ("@\n\na\n", "a\n"),
    ("a\n\n@\n", "a\n"),
    ("a\n\n@", "a\n"),
    ("a\n\n> @\n\nb\n", "a\n\nb\n"),
    ("a\n\n>\n> @\n>\n\nb\n", "a\n\nb\n"),
    ("> a\n> @\n> b\n", "> a\n> b\n"),
    ("> a\n>\n> @\n>\n> b\n", "> a\n>\n> b\n"),
    ("> a\n>\n> @\n\nb\n", "> a\n\nb\n"),
    ("> a\n>\n> @", "> a\n"),
    ("> @\n>\n> a\n", "> a\n"),
    ("> a\n>\n> > @\n>\n> b\n", "> a\n>\n> b\n"),
    ("> a\n>\n@\nb\n", "> a\n>\nb\n"),
    ("> [!note] @\n> a\n", "> [!note] \n> a\n"),
    ("- a\n- @\n- b\n", "- a\n- b\n"),
    ("- a\n\t- [ ] @\n- b\n", "- a\n- b\n"),
    ("1. a\n\n2. @\n\n3. b\n", "1. a\n\n3. b\n"),
    ("> - a\n> - @\n> - b\n", "> - a\n> - b\n"),
    ("- @\n> a\n", "> a\n"),
    ("- @\n  > a\n", "- \n  > a\n"),
    ("- a\n- @\n\t- child\n", "- a\n- \n\t- child\n"),
    ("a\n\n## @\n\nb\n", "a\n\nb\n"),
    ("| a | b |\n|-|-|\n| @ | c |\n", "| a | b |\n|-|-|\n| | c |\n"),
    ("@\n\n---\na: b\n---\n", "\n---\na: b\n---\n"),
    ("\0\u2028\udce9 @ \x85\n", "\0\u2028\udce9 \x85\n"),
    ('---\ntags:\n  - "@"\n  - a\n---\n', "---\ntags:\n  - a\n---\n"),
    ('---\ntags: ["@", a]\n---\n', "---\ntags: [a]\n---\n"),
    ("---\ntags: [a, '@', b]\n---\n", "---\ntags: [a, b]\n---\n"),
    ('---\ntags: [a, "@"]\n---\n', "---\ntags: [a]\n---\n"),
    ('---\ntitle: "a @ b"\n---\n', '---\ntitle: "a b"\n---\n'),
]


def without_first(data, pattern, path="a.md"):
    first = markers.find(decode(data).text, pattern, path)[0]
    return markers.remove(data, pattern, first.key, path)


def check(before, pattern, after):
    for encode in ENCODINGS:
        for line_end in LINE_ENDS:
            data = encode(before.replace("\n", line_end))
            assert without_first(data, pattern) == encode(after.replace("\n", line_end))


@pytest.mark.parametrize("pattern", REQUESTS)
@pytest.mark.parametrize(("before", "after"), PLACES, ids=ascii)
def test_what_is_left_in_each_place(before, after, pattern):
    check(before.replace("@", REQUESTS[pattern]), pattern, after)


@pytest.mark.parametrize(
    ("pattern", "before", "after"),
    [
        (TAG, "a #to-do b #to-do `#to-do`\nc #to-do\n", "a b `#to-do`\nc #to-do\n"),
        (TAG, "a\n- #to-do #to-do\n", "a\n"),
        (r"(^|\s)#to-do(\s|$)", "a #to-do b\n", "a b\n"),
        (r"\s*#to-do\s*", "a #to-do\n\n#to-do b\n", "a\n\n#to-do b\n"),
        (r"\s*#to-do\s*", "- a\n\t#to-do b\n", "- a\n\tb\n"),
        (r"\s*#to-do", "a\n- #to-do\n", "a\n"),
        (r".*hey pkm.*", "a\n9:00 hey pkm, `b`\nc\n", "a\nc\n"),
        (r"(?s)<ask>.*?</ask>", "a <ask>b\nc</ask> d\n", "a d\n"),
        (r"^(?=.*hey pkm)", "hey pkm, a\n", "hey pkm, a\n"),
        ("^ask: .*", "---\na: b\nask: c\n---\n", "---\na: b\n---\n"),
        ("^ask:", "---\na: b\nask: c\n---\n", "---\na: b\nask: c\n---\n"),
        (COMMENT, "a\n\n%%\n#ai b\n\n- c\n%%\n\nd\n", "a\n\nd\n"),
        (COMMENT, "> a\n>\n> %% #ai b\n> c %%\n", "> a\n"),
    ],
)
def test_what_each_pattern_takes(pattern, before, after):
    check(before, pattern, after)


@pytest.mark.parametrize(
    "note",
    [
        "type %% here #ai %% a\nb %%\n",
        "%% a\nb %% prose on #ai, type %% here\n",
        "%% mine %% #ai is a tag, and %% a sign\n",
        "%% #ai never closed. An essay. %% later %% More.\n",
        "%% #ai never closed. An essay. %% one %% and %% two %%\n",
        "%% one %% and %% two %% #ai is a tag, and %% a sign\n",
        "%% #ai never closed\nAn essay.\n%%\nlater\n%%\n",
        "%%\n#ai never closed\nAn essay.\n%%\nlater\n\nmore\n%%\n",
    ],
)
def test_a_request_stays_if_a_stray_mark_could_make_it_prose(note):
    check(note, COMMENT, note)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("%%\ntype this\n@\n", "%%\ntype this\n"),
        ("@\n%%\n", "%%\n"),
        ("Type %% for one.\n\na @ b\n", "Type %% for one.\n\na b\n"),
        ("a @ b, 100%%\n", "a b, 100%%\n"),
        ("%% mine %% a @ b %% mine %%\n", "%% mine %% a b %% mine %%\n"),
        ("%% prints one.\n\n%%\n#ai a\n\nb\n%%\n", "%% prints one.\n"),
    ],
)
def test_a_request_goes_if_no_stray_mark_puts_it_in_doubt(before, after):
    check(before.replace("@", REQUESTS[COMMENT]), COMMENT, after)


def test_an_indented_marker_is_removed_from_a_file_that_is_no_note():
    assert without_first(b"    a #to-do b\n", TAG, "a.txt") == b"    a b\n"


BLOCKS = [
    "An essay on #ai.",
    "#ai first\nand 100%% sure",
    "%% prints one sign.",
    "Type %% for one.",
    "%% mine %% #ai %% mine too %%",
    "%%\nmine\n\n#ai\n%%",
    "# Heading %%",
    "- a\n\t- b %%\n- c",
    "> [!note]\n> ```\n> %% #ai no %% #to-do",
    "```\n%% #ai no %%\n\n#to-do\n```",
    "Code:\n\n    %% #ai no %% #to-do",
    "`%% #ai no\n#to-do %%`",
    "| a | %% |\n|---|---|\n| #ai | %% |",
    "é\0\u2028\udce9  ",
]
# A block with a request, and what is left of it.
HOSTS = [
    ("@", None),
    ("> @", None),
    ("- [ ] @", None),
    ("a @ b", "a b"),
    ("100%% a @ b 50%% c", "100%% a b 50%% c"),
    ("- a\n\t- @\n- b", "- a\n- b"),
    ("> a\n>\n> @", "> a"),
]
blocks = st.lists(st.sampled_from(BLOCKS), max_size=4)


@many
@given(
    blocks,
    st.sampled_from(HOSTS),
    blocks,
    st.sampled_from(list(REQUESTS)),
    st.sampled_from(LINE_ENDS),
    st.sampled_from(ENCODINGS),
)
def test_a_note_is_left_as_if_the_request_had_never_been_typed(
    above, host, below, pattern, line_end, encode
):
    def saved(middle):
        note = "\n".join(f"{block}\n" for block in [*above, middle, *below] if block)
        return encode(note.replace("\n", line_end))

    with_request, left = host
    data = saved(with_request.replace("@", REQUESTS[pattern]))
    [key] = set(markers.known_in("a.md", data, [pattern], known=None))
    assert markers.remove(data, pattern, key) == saved(left)


@many
@given(notes, notes, st.sampled_from([COMMENT, "#ai"]))
def test_in_any_text_removal_adds_nothing_and_takes_no_word_but_the_request(head, tail, pattern):
    def words(text):
        return re.sub(r"""[-\s>#"']""", "", text)

    text = f"{head}%% #ai x %%{tail}"
    for found in markers.find(text, pattern):
        rest = markers.remove(text.encode(), pattern, found.key).decode()
        characters = iter(text)
        # A first line end may be new. It keeps a rule from opening frontmatter.
        assert all(character in characters for character in rest.lstrip("\r\n"))
        expected = text
        for start, end in reversed(found.cuts):
            assert re.fullmatch(pattern, text[start:end], re.DOTALL)
            expected = expected[:start] + expected[end:]
        if rest != text:  # as when it would break the frontmatter
            assert words(rest) == words(expected)
