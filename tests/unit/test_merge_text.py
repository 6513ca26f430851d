"""The merge of text writes nothing that neither side wrote."""

import pytest

from reconcile.changes import structured, text_edits, text_merge
from reconcile.changes.merge import Overlap, merge, merge_text


def lines(text):
    """`a|b` as two lines."""
    return text.replace("|", "\n") + "\n"


WHOLE = [
    ("2027-01-05", "2027-01-28", "2027-02-05"),
    ("05.01.2027", "28.01.2027", "05.02.2027"),
    ("10:30", "11:30", "10:45"),
    ("2027-01-05 10:30", "2027-01-06 10:30", "2027-01-05 11:00"),
    ("회의는 3월 5일에 한다", "회의는 3월 30일에 한다", "회의는 2월 5일에 한다"),
    ("the 5th of January", "the 30th of January", "the 5th of February"),
    ("5 March 2027", "7 March 2027", "5 March 2028"),
    ("March 5, 2027", "April 5, 2027", "March 5, 2028"),
    ("5. März 2027", "7. März 2027", "5. Mai 2027"),
    ("5 de enero de 2027", "7 de enero de 2027", "5 de mayo de 2027"),
    ("2027年1月5日", "2027年1月28日", "2027年2月5日"),
    ("一月五日", "一月八日", "二月五日"),
    ("10 kg", "12 kg", "10 lb"),
    ("v1.2.3", "v2.2.3", "v1.2.4"),
    ("1,200.50", "2,200.50", "1,200.75"),
    ("$5", "€5", "$6"),
    ("-5", "5", "-6"),
    ("https://a.example/x?p=1", "https://b.example/x?p=1", "https://a.example/x?p=2"),
    ("https://a.example/文/(1)/b", "https://a.example/字/(1)/b", "https://a.example/文/(1)/c"),
    ("[a](In/one.md)", "[a](Done/one.md)", "[a](In/two.md)"),
    ("~/notes/a.md", "~/work/a.md", "~/notes/b.md"),
    ("[[Plan for May]]", "[[Budget for May]]", "[[Plan for June]]"),
    ("`git pull origin`", "`git push origin`", "`git pull upstream`"),
    ("#work/open", "#home/open", "#work/done"),
    ("#工作/未完", "#家庭/未完", "#工作/完成"),
    ("well-known", "little-known", "well-made"),
    ("it's", "he's", "it'll"),
    ("ann@a.example", "bob@a.example", "ann@b.example"),
    ("किताब", "हिताब", "किताद"),
    ("明天", "后天", "明年"),
]


@pytest.mark.parametrize("versions", WHOLE)
def test_two_changes_to_one_word_or_value_overlap(versions):
    base, vault, run = (f"So, {version} (we said).\n" for version in versions)
    with pytest.raises(Overlap):
        merge_text(base, vault, run)
    with pytest.raises(Overlap):
        merge_text(base, run, vault)


@pytest.mark.parametrize(("old", "new", "_"), WHOLE)
def test_a_change_to_a_word_or_value_merges_with_one_beside_it(old, new, _):
    merged = merge_text(f"So, {old} (we said).", f"So, {new} (we said).", f"So, {old} (I said)!")
    assert merged == f"So, {new} (I said)!"


MERGES = [
    (
        "我今天去商店买东西。",
        "我明天去商店买东西。",
        "我今天去超市买东西。",
        "我明天去超市买东西。",
    ),
    ("私は本を読みます", "彼は本を読みます", "私は新聞を読みます", "彼は新聞を読みます"),
    ("ฉันกินข้าวที่บ้าน", "เขากินข้าวที่บ้าน", "ฉันกินข้าวที่ร้าน", "เขากินข้าวที่ร้าน"),
    ("- [ ] buy milk", "- [x] buy milk", "- [ ] get oat drink", "- [x] get oat drink"),
    ("see Ann now", "see Ann later", "see [[Ann]] now", "see [[Ann]] later"),
    ("a,b,c", "x,b,c", "a,b,y", "x,b,y"),
    ("one two|three", "one new two|three", "ONE TWO|THREE", "ONE new TWO|THREE"),
    ("a|b", "a|new|b", "> a|> b", "> a|new|> b"),
    ("- a|- b", "- a|- new|- b", "- [x] a|- [x] b", "- [x] a|- new|- [x] b"),
    ("a", "a one|below", "a two|under", "a one two|below|under"),
    ("a|b", "A|new|b", "a|new|b", "A|new|b"),
    ("- a", "- a|- c", "- a|- b|- c", "- a|- b|- c"),
    ("a", "a|c", "a|b c", "a|c|b c"),
    ("a dog", "a very dog", "a very big dog", "a very big dog"),
    ("a dog", "a big dog", "a very big dog", "a very big dog"),
    ("Buy milk", "Buy milk now", "Buy milk now and then", "Buy milk now and then"),
    ("a dog", "a big dog", "a bigger dog", "a big bigger dog"),
    ("a|b|c", "b|c|a", "a|B|c", "B|c|a"),
    ("a|b|c|d", "b|c|a|d", "b|c|a|d|e", "b|c|a|d|e"),
    ("task 1|task 2|end", "task 2|end", "task 2|end|task 3", "task 2|end|task 3"),
]


@pytest.mark.parametrize("texts", MERGES)
def test_changes_that_do_not_meet_are_both_made(texts):
    base, vault, run, merged = map(lines, texts)
    assert merge_text(base, vault, run) == merged
    assert sorted(merge_text(base, run, vault)) == sorted(merged)


OVERLAPS = {
    "both move an item": ("a|b|c|d|e", "b|c|a|d|e", "b|c|d|e|a"),
    "both move a block": ("a|b|1|2|3|4|5|6", "1|2|3|a|b|4|5|6", "1|2|3|4|5|6|a|b"),
    "both move, one edits": ("buy milk|b|c|d|e", "b|c|buy milk|d|e", "b|c|d|e|buy oat milk"),
    "both move a sentence": (
        "Cats purr. One two three. Four five six. Seven eight.",
        "One two three. Cats purr. Four five six. Seven eight.",
        "One two three. Four five six. Seven eight. Cats purr.",
    ),
    "moved and deleted": ("a|b|c|d", "b|c|d|a", "b|c|d"),
    "ticked, moved and deleted": ("- [ ] pay rent|b|c", "b|c|- [x] pay rent", "b|c"),
    "moved and edited": ("a|b|c|d", "b|c|d|a", "a too|b|c|d"),
    "moved and prefixed": ("a|b|c|d", "b|c|d|a", "> a|b|c|d"),
    "deleted and prefixed": ("a|b|c", "a|c", "> a|> b|> c"),
    "both fill one blank": ("due: ", "due: 1", "due: 2"),
    "a word in a rewritten sentence": (
        "We went to the market for some bread.",
        "We went to the big market for some bread.",
        "Nobody has ever liked the long and rainy winters here.",
    ),
}


@pytest.mark.parametrize("name", OVERLAPS)
def test_text_is_not_doubled_brought_back_or_stranded(name):
    base, vault, run = map(lines, OVERLAPS[name])
    with pytest.raises(Overlap):
        merge_text(base, vault, run)
    with pytest.raises(Overlap):
        merge_text(base, run, vault)


BOTH_FILL = ('{"a": [|]}', '{"a": [|"x"|]}', '{"a": [|"y"|]}')
KEY_TWICE = ('{|"a": 1,|"b": 2|}', '{|"k": 1,|"a": 1,|"b": 2|}', '{|"a": 1,|"k": 2,|"b": 2|}')
LOOSE_EDGE = (
    '{"nodes": [|{"id": "a"},|{"id": "b"}|],|"edges": [|]}',
    '{"nodes": [|{"id": "b"}|],|"edges": [|]}',
    '{"nodes": [|{"id": "a"},|{"id": "b"}|],|"edges": [|{"fromNode": "a", "toNode": "b"}|]}',
)
YAML_KEY_TWICE = ("a: 1", "k: 1|a: 1", "a: 1|k: 2")
BROKEN_DATA = [
    ("a.md", "Text|```json|@|```", BOTH_FILL),
    ("a.md", "---|k: v|---|~~~ JSON|@|~~~", KEY_TWICE),
    ("a.md", "%% kanban:settings|```|@|```|%%", BOTH_FILL),
    ("a.md", "Text||@||Text", BOTH_FILL),
    ("a.excalidraw.md", "%%|# Drawing|```json|@|```|%%", BOTH_FILL),
    ("a.excalidraw.md", "```compressed-json|@|```", ("N4K||AkA", "N4X||AkA", "N4K||AkZ")),
    ("a.md", "```yaml|@|```", YAML_KEY_TWICE),
    ("a.base", "@", YAML_KEY_TWICE),
    ("a.toml", "@", ("a = 1", "k = 1|a = 1", "a = 1|k = 2")),
    ("a.json", "@", KEY_TWICE),
    ("a.canvas", "@", LOOSE_EDGE),
]


def merged_data(path, frame, versions):
    base, vault, run = (lines(frame.replace("@", version)).encode() for version in versions)
    return merge(path, base, vault, run, frozenset()).decode()


@pytest.mark.parametrize(("path", "frame", "versions"), BROKEN_DATA)
def test_data_that_two_changes_break_together_is_an_overlap(path, frame, versions):
    with pytest.raises(Overlap, match=r"not valid|compressed"):
        merged_data(path, frame, versions)


def test_json_in_a_callout_is_checked_too():
    quoted = [version.replace("|", "|> ") for version in BOTH_FILL]
    with pytest.raises(Overlap, match="not valid JSON"):
        merged_data("a.md", "> ```json|> @|> ```", quoted)


@pytest.mark.parametrize("data", ['{"a": %s, "b": %s}', "{a: %s, ..., b: %s}"])
def test_json_that_stays_sound_or_never_was_is_merged(data):
    versions = [data % (1, 1), data % (2, 1), data % (1, 3)]
    assert data % (2, 3) in merged_data("a.md", "```json|@|```", versions)


LONG_TEXTS = {
    "different lines": "".join(f"line {number} of the note\n" for number in range(3400)),
    "one line repeated": "- [ ] the same again\n" * 3500,
    "one huge line": "so we went on and on. " * 3400 + "\n",
}


@pytest.mark.parametrize("name", LONG_TEXTS)
@pytest.mark.parametrize("touch", [str.upper, lambda text: text.replace(" ", "  ")])
def test_a_word_typed_into_a_long_note_that_is_changed_all_over_is_kept(name, touch):
    base = LONG_TEXTS[name]
    middle = base.index(" ", len(base) // 2)
    merged = merge_text(base, f"{base[:middle]} typed{base[middle:]}", touch(base))
    assert merged.split() == [*touch(base[:middle]).split(), "typed", *touch(base[middle:]).split()]


def test_past_the_limit_of_characters_only_changes_to_different_lines_merge():
    filler = "x" * text_merge.MOST_CHARACTERS + "\n"
    base = filler + "a b\nc\n"
    assert merge_text(base, filler + "A b\nc\n", filler + "a b\nC\n") == filler + "A b\nC\n"
    with pytest.raises(Overlap, match="2,000,000 characters"):
        merge_text(base, filler + "A b\nc\n", filler + "a B\nc\n")


def test_changes_that_span_too_many_lines_overlap():
    base = "a\n" * text_edits.MOST_LINES
    with pytest.raises(Overlap, match="100,000 lines"):
        merge_text(base, f"top\n{base}end\n", f"{base}more\n")


def test_a_text_of_too_many_lines_overlaps_wherever_both_change_it():
    base = "a\n" * text_merge.LONGEST_TEXT
    assert merge_text(base, base, f"{base}more\n") == f"{base}more\n"
    with pytest.raises(Overlap, match="500,000 lines"):
        merge_text(base, f"top\n{base}", f"{base}more\n")


def test_the_limit_of_words_counts_what_is_compared_in_all_lines_together(monkeypatch):
    monkeypatch.setattr(text_edits, "MOST_WORDS", 20)

    def merged(count):
        base = "".join(f"a b c d e f\nline {number}\n" for number in range(count))
        return merge_text(base, base.replace("a ", "A "), base.replace(" f", " F"))

    assert merged(5).count("A b c d e F") == 5
    with pytest.raises(Overlap, match="20 words"):
        merged(6)


def test_the_limit_of_yaml_counts_all_blocks_together():
    value = "x" * (structured.MOST_CHARACTERS // 2)
    base = "".join(f"```yaml\n{key}: {value}\n```\n" for key in "ab")
    vault = base.replace("yaml\n", "yaml\nfirst: 1\n")
    run = base.replace("x\n", "x\nlast: 1\n")
    with pytest.raises(Overlap, match="250,000 characters"):
        merge("a.md", base.encode(), vault.encode(), run.encode(), frozenset())
