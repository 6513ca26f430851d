"""Whose fault an error is, by the wordings of providers and local servers."""

import pytest

from reconcile.model.records import Limit
from reconcile.run.executors import failures
from reconcile.run.executors.base import Report


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (404, 'model "llama9" not found, try pulling it first'),
        (404, "model 'llama9:8b' not found"),
        (400, "model not found"),
        (400, 'Invalid model identifier "x". Please specify a valid downloaded model'),
        (400, "No models loaded. Please load a model in the developer page"),
        (404, "The model `org/x` does not exist."),
        (404, "The model `x` does not exist or you do not have access to it."),
        (400, "org/x is not a valid model ID"),
        (404, "No endpoints found for org/x:free."),
        (404, "There's an issue with the selected model (x). It may not exist"),
        (None, "The 'x' model is not supported when using Codex with a ChatGPT account."),
        (None, "[API Error: models/gemini-x is not found for API version v1beta]"),
        (404, "model 'x' not found " + "and so on " * 100),
    ],
)
def test_an_unknown_model_is_trouble_with_a_remedy(status, message):
    report = failures.with_error(Report(), message, status)
    assert report.trouble.startswith("unknown model: ")
    assert report.trouble.endswith(". Check `model`, and that the provider or server has it.")
    assert not report.error


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "API Error: 400 This organization has been disabled."),
        (400, "Your ANTHROPIC_API_KEY belongs to a disabled organization"),
        (401, "Your OpenAI account has been deactivated"),
        (429, "usage_not_included"),
        (None, "To use Codex with your ChatGPT plan, upgrade to Plus"),
    ],
)
def test_an_account_that_cannot_be_used_is_trouble_with_a_remedy(status, message):
    report = failures.with_error(Report(), message, status)
    assert report.trouble.endswith("Check the account and its plan with the provider.")
    assert not report.error


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "prompt too long; exceeded max context length by 1234 tokens"),
        (500, "the request exceeds the available context size, try increasing it"),
        (400, "request (9000 tokens) exceeds the available context size (4096 tokens)"),
        (400, "However, the model is loaded with context length of only 4096 tokens"),
        (400, "The number of tokens to keep is greater than the context length"),
        (400, "The decoder prompt (length 9000) is longer than the maximum model length of 8192."),
        (400, "This model's maximum context length is 128000 tokens."),
        (400, "This endpoint's maximum context length is 8192 tokens."),
        (400, "Your input exceeds the context window of this model."),
        (429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 34307"),
        (400, "Prompt is too long"),
        (400, "The input token count (1200000) exceeds the maximum number of tokens allowed"),
    ],
)
@pytest.mark.parametrize("judge", [failures.with_error, failures.with_endless_retries])
def test_too_long_a_prompt_fails_its_job_for_good(judge, status, message):
    assert judge(Report(), message, status) == Report(error=message, is_hopeless=True)


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (403, 'org/x requires moderation on OpenAI. Your input was flagged for "violence".'),
        (429, "Request rejected (429) · Extra usage is required for long context requests."),
        (429, "API Error: Usage credits required for 1M context"),
        (400, "Output blocked by content filtering policy"),
    ],
)
def test_a_refused_request_is_its_jobs_failure_and_reaches_no_limit(status, message):
    told = Report(limits=(Limit("five_hour", 9.0, is_reached=True),))
    report = failures.with_error(told, message, status)
    assert report == Report(error=message, limits=(Limit("five_hour", 9.0),))


def test_a_busy_minute_is_still_a_limit():
    message = "Rate limit reached for gpt-4o on tokens per min (TPM): Limit 30000, Used 29500"
    assert failures.with_error(Report(), message, 429).trouble.startswith("rate or usage limit")


def test_a_model_that_is_missing_for_want_of_a_login_asks_for_the_login():
    assert failures.with_error(Report(), "Model not found: a/b", failures.UNAUTHORIZED).needs_login


@pytest.mark.parametrize(
    ("status", "message", "scope"),
    [
        (429, "Slow down", "unknown"),
        (403, "Please run /login", "unknown"),
        (500, "Oops", "unknown"),
        (408, "Too slow", "unknown"),
        (None, "Request timed out", "unknown"),
        (None, "read ECONNRESET", "unknown"),
        (None, "stream disconnected before completion", "unknown"),
        (404, "model not found", "node"),
        (401, "Bad key", "executor"),
        (None, "Not logged in", "executor"),
        (None, "Connection error.", "executor"),
        (None, "TypeError: fetch failed", "executor"),
        (None, "stream disconnected before completion: error sending request", "executor"),
        (400, "This organization has been disabled.", "executor"),
    ],
)
def test_how_far_trouble_is_known_to_reach(status, message, scope):
    assert failures.with_error(Report(), message, status).scope == scope
