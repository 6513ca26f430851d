"""The first release's own templates hash today as that release hashed them."""

import shutil

import pytest

from tests.support.lab import CHECKOUT

# What release 300589a computed for each node: its prompt digest and its fingerprint, on Python
# 3.11.7 and then on 3.11.2. Vaults hold these values, so none may change.
HASHES = {
    "pkm": {
        "EIC": "42ab1e7cbc05cf8d 3d1fc2d69db7ea35 cee55b4674e92905 46c063fca6a1d0ab",
        "PLL": "925471cdf958ebaa 08c3f8be0a41b35f 195b20f0a902254e 8e6ca4845d4d6003",
        "PPP": "a3d8a85e45da0f4b 2148bca640806915 ac37937f547ae09e fb93b0629faeaeaa",
        "GES": "7278c64c9cc06116 6c8d68d2197ab98a 7347daf8ef6d54e2 471e47060b862e3f",
        "GDR": "32438a97e91721b1 ad8a5cf2834633f8 f85dc10cca5bfa6a a5f6a6e6421b280a",
        "CTP": "7166b5168c79b518 94918ce5daae460c 133db28bbd9311af 6a48aa58ffd90e1f",
        "ARP": "ce95fe5db5bf9b10 e5d7177c528494cf a343feb8efa75046 e9b5f69c941a723c",
        "HTC": "3cd2a7bea185b635 c0aabb6e3e66f6eb 7943addfdcae5092 5b8274cd8eb131d2",
        "HEY": "1f72f587ac94e7e2 a4a7c1a6d450045a a6614abd58c34f3c 240d47d8f5a7047c",
    },
    "projects": {
        "PROJECT": "aa5598c670c7f9c9 7eb59d86df5329a0 aa5598c670c7f9c9 7eb59d86df5329a0",
        "ISSUE": "aa5598c670c7f9c9 c898d3405387478e aa5598c670c7f9c9 c898d3405387478e",
        "TAKE": "aa5598c670c7f9c9 825f8dce6ecba846 aa5598c670c7f9c9 825f8dce6ecba846",
        "EVALUATE": "8556c9d6e7000f94 46fcad25aeb55a6c 0e59756a84f053ca 1e8c7d8e79e838dd",
        "NEXT": "aa5598c670c7f9c9 ddb8fd2e6dad8895 aa5598c670c7f9c9 ddb8fd2e6dad8895",
        "PLAN": "0ae333906a70eeed 865c85dfa2ebd9a8 08e8d2334c61bf31 c199c930966b6d90",
        "IMPLEMENT": "92e5651c18e8ca9c 38f27326a1f1e3c0 ab4baa26bc255c48 b642264f35a4b939",
        "REVIEW": "058e5e22fa62243a ea2c195e9a0df2ec 77a767a408977618 0d9e7e6fcf67c015",
        "FINALIZE": "bcb12b687b65986f c6d51a8ec4b9a00a 1e7fe9edc9fa024a ebcd254ab7bcd51c",
    },
}


def hashes(node):
    usual = (node.prompt_digest, node.first_release_fingerprint)
    misread = (node.misread_prompt_digest, node.misread_fingerprint)
    return " ".join([*usual, *misread])


@pytest.mark.parametrize("template", HASHES)
def test_every_node_has_the_hashes_that_the_release_stored(lab, template):
    shutil.copytree(CHECKOUT / "tests/first_release" / template, lab.root, dirs_exist_ok=True)
    all_enabled = lab.read("orchestrator.yaml").replace("    enabled: false\n", "")
    lab.write("orchestrator.yaml", all_enabled)
    assert {name: hashes(node) for name, node in lab.config().nodes.items()} == HASHES[template]
