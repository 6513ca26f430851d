"""Pages in the output folder that the runs for many inputs keep together."""

import pytest

from reconcile.vault.note import read_note
from tests.support.lab import copier

PAGES = "ABCDE"
ADD_TO_PAGES = f"""
for page in {" ".join(PAGES)}; do
    [ -e Out/$page.md ] || printf '# %s\\n\\n## Claims\\n\\n' $page > Out/$page.md
    echo "- $(cat "$RECONCILE_INPUT")" >> Out/$page.md
done"""
# It writes the page again with its whole body, under a header of its own or under none.
REWRITE_PAGE = """
touch Out/Tide.md
body=$(perl -0pe 's/\\A---\\n.*?\\n---\\n//s' Out/Tide.md)
{ printf -- "$HEADER"; [ -z "$body" ] || echo "$body"; cat "$RECONCILE_INPUT"; } > Out/Tide.md"""
INVENTED = "---\\nSources: Wikipedia\\ngenerated_by: me\\n---\\n"


def lines_of(lab, path):
    body = read_note(path, lab.read(path).encode()).body
    return sorted(filter(None, body.splitlines()))


@pytest.mark.parametrize("header", ["", INVENTED], ids=["dropped", "changed"])
@pytest.mark.parametrize("output_type", ["none", "new_file"])
@pytest.mark.parametrize("refresh", [True, False])
def test_what_a_run_does_to_our_properties_replaces_no_page(lab, refresh, output_type, header):
    keys = {"refresh": refresh, "output_type": output_type, "max_parallel": 3}
    lab.configure(copier(body=f"HEADER='{header}'{REWRITE_PAGE}", provenance=True, **keys))
    for names in ("a", "b", "cde"):
        for name in names:
            lab.write(f"In/{name}.md", f"Claim {name}.\n")
        assert len(lab.tick()) == len(names)
    assert lab.names("Out") == ["Tide.md"]
    assert lines_of(lab, "Out/Tide.md") == [f"Claim {name}." for name in "abcde"]
    properties = lab.properties("Out/Tide.md")
    assert sorted(properties["sources"]) == [f"[[In/{name}]]" for name in "abcde"]
    assert properties["generated_by"] == "A"


def test_without_provenance_sources_is_a_property_like_any_other(lab):
    body = """printf -- '---\\nsources: %s\\n---\\nSeen.\\n' "$RECONCILE_INPUT" > Out/Tide.md"""
    lab.configure(copier(body=body))
    for name in "ab":
        lab.write(f"In/{name}.md", f"Claim {name}.\n")
        lab.tick()
    assert lab.names("Out") == ["Tide 2.md", "Tide.md"]


@pytest.mark.parametrize("keys", [{}, {"provenance": True}, {"refresh": True}], ids=str)
def test_twenty_sources_three_at_a_time_start_and_fill_five_pages(lab, keys):
    keys = {"output_type": "none", "max_parallel": 3, **keys}
    lab.configure(copier(body=ADD_TO_PAGES, **keys))
    lab.tick()
    for number in range(20):
        lab.write(f"In/{number}.md", f"Claim {number:02}.\n")
    assert len(lab.tick()) == 20
    assert lab.names("Out") == [f"{page}.md" for page in PAGES]
    claims = [f"- Claim {number:02}." for number in range(20)]
    for page in PAGES:
        assert lines_of(lab, f"Out/{page}.md") == [f"# {page}", "## Claims", *claims]


@pytest.mark.parametrize("refresh", [True, False])
def test_the_outputs_that_two_runs_were_given_one_name_for_stay_apart(lab, refresh):
    keys = {"output_type": "none", "output_naming": "Gist.md", "approval": "before_apply"}
    lab.configure(copier(refresh=refresh, **keys))
    runs = []
    for name, text in (("a", "Tides turn.\n"), ("b", "Winds blow.\n")):
        lab.write(f"In/{name}.md", text)
        lab.tick()
        runs.append(lab.last_run())
    for run in runs:
        assert lab.command("approve", run).ok
    texts = [lab.read(f"Out/{name}") for name in lab.names("Out")]
    assert sorted(texts) == ["Tides turn.\n", "Winds blow.\n"]


@pytest.mark.parametrize("output_type", ["none", "new_file"])
def test_the_task_note_tells_of_a_numbered_copy(lab, output_type):
    lab.configure(copier(body='cat "$RECONCILE_INPUT" > Out/Tide.md', output_type=output_type))
    for name, hour in (("first", "six"), ("second", "ten")):
        lab.write(f"In/{name}.md", f"High water is at {hour}.\n")
        lab.tick()
    assert lab.read("Out/Tide.md") == "High water is at six.\n"
    assert "numbered copy" not in lab.read(lab.task("first"))
    assert "a numbered copy was made: Out/Tide 2.md" in lab.read(lab.task("second"))


@pytest.mark.parametrize("refresh", [True, False])
@pytest.mark.parametrize("name", ["x.json", "x.canvas", "x.yaml"])
def test_a_data_file_begun_twice_gets_a_numbered_copy(lab, name, refresh):
    body = f"""echo '{{"by": "'$RECONCILE_INPUT'"}}' > Out/{name}"""
    lab.configure(copier(body=body, output_type="none", max_parallel=2, refresh=refresh))
    lab.fill(2)
    assert len(lab.tick()) == 2
    texts = sorted(lab.read(f"Out/{each}") for each in lab.names("Out"))
    assert texts == ['{"by": "In/0.md"}\n', '{"by": "In/1.md"}\n']
