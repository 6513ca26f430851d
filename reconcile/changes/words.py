"""What the merge takes whole.

A *word* is what a reader takes for one thing, whatever signs are in it: `2027-01-05`, `v1.2.3`,
`well-known`, `#to/read`, a path, an address, `[[A link]]`. If one side changed the month and the
other the day, to join the two would give a date that nobody chose.

A *value* is several words that only mean something together, such as `5 March 2027` or `10 kg`.

Chinese, Japanese, Thai and their like put no spaces between words. There each character is a
token, or else a whole paragraph would be one.
"""

import re

_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
    "\u3005-\u3007\u3040-\u30ff"  # kana
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Han
)
# Dashes, curly quotes, and the punctuation of the scripts above.
_WIDE_SIGNS = "\u2014\u2018-\u201f\u2026\u00ab\u00bb\u3001-\u3004\u3008-\u301f"
_WIDE_SIGNS += "\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f"
_SIGNS = rf"""\s()\[\]{{}}<>"*|`,.:;!?'={_WIDE_SIGNS}"""

_LETTERS = f"[^{_SIGNS}{_UNSPACED}]+"
# Signs that are punctuation at the edge of a word, and part of it inside.
_JOINT = r"(?:[.:;!?'\u2019=]{1,3}|(?<=\d),(?=\d))"
_IN_URL = rf'[^\s<>"\]|`{_WIDE_SIGNS}]'

_TOKEN = re.compile(
    rf"""
      [ \n]
    | \[\[ [^\[\]\n]* \]\]                            # a wiki link
    | ` [^`\n]{{1,200}} `                             # inline code
    | [a-zA-Z]{{2,16}}:// {_IN_URL}* (?<![.,;:!?)*])  # a URL, without the punctuation after it
    | (?<!\S) \# [^{_SIGNS}]+                         # a tag, in any script
    | [\u30a1-\u30fa\u30fc]+                          # katakana, which spells one word
    | (?:(?<!\S)\.{{1,2}})? {_LETTERS} (?:{_JOINT}{_LETTERS})*
    | .
    """,
    re.VERBOSE | re.DOTALL,
)

_NUMBER = r"\d+(?:[.,:/-]\d+)*(?:st|nd|rd|th)?"
_NAME = r"[^\W\d_]+"  # of a month or a unit, in any language
_MONTH = r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_HAN_NUMBER = r"[\d\u3007零一二两三四五六七八九十百千万]+"
_VALUE = re.compile(
    rf"""
      (?:{_HAN_NUMBER} [年月日号时時点分秒])+
    | \d+[년월일시분] (?: [ ]? \d+[월일시분초] )+  # 3월 5일
    | \d\d?\.[ ]{_NAME}[ ]\d{{4}}  # 5. März 2027
    | (?:{_MONTH}[ ])? {_NUMBER}
      (?: ,?[ ] (?:(?:of|de)[ ])? (?:{_NAME},?[ ])? (?:de[ ])? {_NUMBER} )*
      (?: [ ] (?:(?:of|de)[ ])? {_NAME} )?
    """,
    re.VERBOSE,
)
_LONGEST_VALUE = 40


def split_words(text: str) -> list[str]:
    """The words of a text, and each character between them. They add up to the text again."""
    return _TOKEN.findall(text)


def is_space(token: str) -> bool:
    """Whether the token is white space within a line."""
    return token != "\n" and token.isspace()


def belong_together(text: str, *, end: int, start: int) -> bool:
    """Whether the token before `end` and the one at `start` are parts of one word or value."""
    if start - end > _LONGEST_VALUE:
        return False
    if start == end and text[end - 1 : start + 1].isalnum():
        return True  # neighbours in a script without spaces
    values = _VALUE.finditer(text, max(0, end - _LONGEST_VALUE), start + _LONGEST_VALUE)
    return any(value.start() < end and start < value.end() for value in values)
