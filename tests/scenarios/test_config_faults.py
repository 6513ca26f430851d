"""A fault in a node is found however it is written, and its message gives away no secret."""

import pytest


def only_error(lab, node_keys, secrets=""):
    lab.write("orchestrator.yaml", f"nodes:\n- name: A\n  command: cat\n  {node_keys}\n")
    lab.write("secrets.yaml", secrets)
    [error] = lab.config().errors
    return str(error)


@pytest.mark.parametrize(
    ("node_keys", "secrets"),
    [
        ("env: {B: [x]}", "defaults: {env: {KEY: hunter2}}"),
        ("env: {B: x}", "defaults: {env: {KEY=hunter2}}"),
        ("max_retries: 1", "defaults: {env: {KEY=hunter2}}"),
    ],
)
def test_an_error_does_not_show_what_the_node_took_from_secrets(lab, node_keys, secrets):
    error = only_error(lab, node_keys, secrets)
    assert "env: " in error
    assert "hunter2" not in error


@pytest.mark.parametrize(
    ("node_keys", "cause"),
    [
        ("when: {'': {is: b}}", 'the condition on "" has no meaning'),
        ("approval_when: {'': {is: b}}", 'the condition on "" has no meaning'),
        ("env: {'': a, B=c: d}", '"B=c" is no variable name'),
    ],
)
def test_an_empty_name_hides_no_fault(lab, node_keys, cause):
    assert cause in only_error(lab, node_keys)
