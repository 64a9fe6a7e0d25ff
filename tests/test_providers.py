"""One contract for every provider, then what is peculiar to a service or to the transport."""

import json
import math
import os
import subprocess
import sys
import time
from array import array
from contextlib import ExitStack
from dataclasses import replace
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from hook_plugin.calls import InputRejected, Prompt, ProviderError, TryAgain
from hook_plugin.config import Config
from hook_plugin.home import Home
from hook_plugin.learn import metered
from hook_plugin.learn.hosted import HostedModel
from hook_plugin.learn.metered import ATTEMPTS, MeteredEmbedder, MeteredLLM
from hook_plugin.plugins import providers
from hook_plugin.providers import endpoint, transport
from hook_plugin.store.registry import Registry
from tests.services import Service, StandIn
from tests.services.dialects import DIALECTS
from tests.services.wire import Request

HTTP_LLMS = ["llm:anthropic", "llm:openai", "llm:gemini", "llm:ollama"]
EMBEDDERS = ["embedder:openai", "embedder:gemini", "embedder:ollama"]
LLMS = [*HTTP_LLMS, "llm:claude-cli"]
OVER_HTTP = HTTP_LLMS + EMBEDDERS
EVERY = LLMS + EMBEDDERS

KEY = "plum-orchard-ladder"  # no scrubbing rule knows it
ANSWER = {"facts": ["Zoë owns @shop/ui."]}
PROMPT = Prompt(
    system="List the facts as JSON.",
    text="The café's till runs on port 8080.",
    schema={
        "type": "object",
        "properties": {"facts": {"type": "array", "items": {"type": "string"}}},
        "required": ["facts"],
        "additionalProperties": False,
    },
    max_tokens=200,
)


def dialect_of(which):
    return which.partition(":")[2].replace("claude-cli", "anthropic")


def with_faults(whiches, *prefixes):
    return [
        (which, fault)
        for which in whiches
        for fault in DIALECTS[dialect_of(which)]().faults(Request("", {}, {}))
        if fault.startswith(prefixes)
    ]


class Rig:
    """A provider under the meter, and the service that it calls."""

    def __init__(self, group, registry, config, service):
        self.group, self.service = group, service
        self.meter = (MeteredLLM if group == "llm" else MeteredEmbedder)(registry, config)
        self.embed_all = lambda texts: list(HostedModel(registry, config).embed_all(texts))

    def call(self):
        if self.group == "llm":
            return self.meter.complete(PROMPT)
        return list(self.meter.embed([PROMPT.text]))

    def fails(self, kind):
        with pytest.raises(ProviderError) as caught:
            self.call()
        assert isinstance(caught.value, TryAgain) == (kind is TryAgain), caught.value
        assert isinstance(caught.value, InputRejected) == (kind is InputRejected), caught.value
        assert KEY not in str(caught.value)
        assert str(caught.value).endswith("."), "the fix was cut off"
        return caught.value

    def give_up_after(self, seconds):
        settings = replace(self.meter.settings(), seconds=seconds)
        name = "complete" if self.group == "llm" else "embed"
        real = getattr(self.meter.provider, name)
        hurried = {name: lambda *arguments: real(*arguments[:-1], settings)}
        self.meter.provider = replace(self.meter.provider, **hurried)

    @property
    def used(self):
        return self.meter.ledger.used()

    @property
    def billed(self):
        return sum(request.tokens for request in self.service.requests)


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(metered, "time", SimpleNamespace(sleep=asked.append))
    return asked


@pytest.fixture
def connect(tmp_path, monkeypatch, waits):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHOP_KEY", KEY)
    monkeypatch.setattr(endpoint, "_conceded", {})  # ports are reused
    with ExitStack() as stack:
        registry = stack.enter_context(Registry(Home(tmp_path / ".hookmem")))

        def connect(which, dialect=None, url="{}", **options):
            group, _, name = which.partition(":")
            service = stack.enter_context(Service(dialect or dialect_of(which)))
            service.key, service.answer = KEY, lambda request: json.dumps(ANSWER)
            values = {
                "provider": name,
                "base_url": url.format(service.url, host=service.url.removeprefix("http://")),
                "api_key_env": "SHOP_KEY",
            }
            if which == "llm:ollama":
                values["model"] = "qwen3"
            if name == "claude-cli":
                values["claude_command"] = str(StandIn(tmp_path / "bin").path)
            config = Config({f"{group}.{key}": value for key, value in (values | options).items()})
            return Rig(group, registry, config, service)

        yield connect


def test_the_contract_covers_every_built_in_provider():
    offered = {f"{group}:{name}" for group in ("llm", "embedder") for name in providers(group)}
    assert offered == set(EVERY)


def test_listing_the_providers_does_not_import_httpx():
    script = "import sys, hook_plugin.plugins as p; p.providers('llm'); print(*sys.modules)"
    assert "httpx" not in subprocess.check_output([sys.executable, "-c", script], text=True).split()


@pytest.mark.parametrize("which", LLMS)
def test_an_answer_comes_back_and_is_charged_as_billed(connect, which):
    rig = connect(which)

    reply = rig.call()

    [request] = rig.service.requests
    assert (request.system, request.text, request.limit) == (PROMPT.system, PROMPT.text, 200)
    assert json.dumps(PROMPT.schema) in json.dumps(request.body)
    assert (json.loads(reply.text), reply.cut_off, reply.refused) == (ANSWER, False, False)
    assert reply.tokens == rig.used == rig.billed


@pytest.mark.parametrize("which", LLMS)
def test_the_largest_prompt_arrives_whole(connect, which):
    rig = connect(which)
    rig.meter.complete(replace(PROMPT, text="port " * 4000, max_tokens=8000))
    assert rig.service.requests[0].text == "port " * 4000


@pytest.mark.parametrize("which", LLMS)
def test_a_model_that_never_stops_is_cut_off_within_the_reservation(connect, which):
    rig = connect(which)
    rig.service.answer = lambda request: json.dumps({"facts": ["again"] * 5000})

    assert rig.call().cut_off
    assert rig.used == rig.billed <= rig.meter.worst_case(PROMPT)


@pytest.mark.parametrize("fault", ["refusal", "blocked"])
@pytest.mark.parametrize("which", LLMS)
def test_a_refusal_is_charged_and_not_retried(connect, which, fault):
    rig = connect(which)
    rig.service.outage = fault

    assert rig.call().refused == (which != "llm:ollama")  # it has no mark for one
    assert len(rig.service.requests) == 1
    assert rig.used == rig.billed > 0


@pytest.mark.parametrize("which", EMBEDDERS)
def test_vectors_keep_the_order_of_their_texts_across_batches(connect, which):
    rig = connect(which)
    rig.service.embed = lambda text: [float(text), 1.0]

    vectors = [array("f", each) for each in rig.meter.embed([str(n) for n in range(2100)])]

    assert [round(x / y) for x, y in vectors] == list(range(2100))
    assert math.hypot(*vectors[-1]) == pytest.approx(1)
    assert not rig.service.rejected
    # Gemini reports no usage, so what was reserved stands.
    assert rig.used > rig.billed if which == "embedder:gemini" else rig.used == rig.billed


@pytest.mark.parametrize("which", EMBEDDERS)
def test_long_and_empty_texts_stay_within_the_limits(connect, which):
    rig = connect(which)
    assert len(list(rig.meter.embed(["", *["語" * 4000] * 45]))) == 46


@pytest.mark.parametrize("which", EMBEDDERS)
def test_a_query_gets_one_attempt(connect, which):
    rig = connect(which)
    rig.service.faults = ["server_error"]

    with pytest.raises(TryAgain):
        rig.meter.embed_query("port")
    assert rig.meter.embed_query("port") == next(rig.meter.embed(["port"]))
    marked = ["query: port" in json.dumps(each.body) for each in rig.service.requests[1:]]
    assert marked == [which != "embedder:openai", False]


@pytest.mark.parametrize("which", EVERY)
def test_passing_faults_are_retried_and_cost_nothing(connect, which, waits):
    rig = connect(which)
    rig.call()
    one_call = rig.used
    rig.service.faults = ["rate_limit", "server_error"]

    rig.call()

    assert rig.used == 2 * one_call
    asked = {"gemini": 0.01, "claude-cli": 0.5}.get(which.partition(":")[2], 0)
    assert waits == [asked, 1]


@pytest.mark.parametrize("which", EVERY)
def test_retries_are_bounded(connect, which):
    rig = connect(which)
    rig.service.outage = "server_error"

    rig.fails(TryAgain)

    assert (len(rig.service.requests), rig.used) == (ATTEMPTS, 0)


@pytest.mark.parametrize("which", EVERY)
def test_a_service_that_is_down_costs_nothing(connect, which):
    rig = connect(which)
    rig.service.__exit__()

    rig.fails(TryAgain)

    assert rig.used == 0


@pytest.mark.parametrize(
    ("which", "fault"),
    [*((which, "hang") for which in EVERY), ("llm:gemini", "drip"), ("llm:gemini", "drip_headers")],
)
def test_a_reply_that_never_ends_times_out_and_stays_charged(connect, which, fault):
    rig = connect(which)
    rig.service.outage = fault
    rig.give_up_after(0.1)

    assert "in time" in str(rig.fails(TryAgain))
    assert rig.used >= rig.billed


@pytest.mark.parametrize("fault", ["cut_body", "cut_json", "dropped", "wrong_shape"])
@pytest.mark.parametrize("which", EVERY)
def test_a_broken_reply_is_worth_another_try_and_stays_charged(connect, which, fault):
    rig = connect(which)
    rig.service.outage = fault

    assert rig.fails(TryAgain).billed
    assert rig.used > rig.billed > 0


@pytest.mark.parametrize("which", OVER_HTTP)
def test_no_shape_of_reply_gets_past_the_provider(connect, which):
    rig = connect(which, daily_tokens=10**9)
    fields = ("content", "choices", "candidates", "message", "data", "embeddings", "usage")
    for junk in (None, 7, [7], [{"message": 7, "content": 7, "type": "text", "text": 7}]):
        for body in (junk, dict.fromkeys(fields, junk)):
            rig.service.outage = (200, body, {})
            with pytest.raises(ProviderError, match=r"not JSON|unexpected shape|usable vector"):
                rig.call()


@pytest.mark.parametrize("which", EVERY)
def test_a_refused_key_is_not_retried_or_shown(connect, which):
    rig = connect(which)
    rig.service.key = "another"

    message = str(rig.fails(ProviderError))

    assert "refused the key" in message and f"{rig.group}.api_key_env" in message
    assert (len(rig.service.requests), rig.used) == (1, 0)


@pytest.mark.parametrize(("which", "fault"), with_faults(EVERY, "quota"))
def test_an_empty_quota_is_not_taken_for_a_rate_limit(connect, which, fault):
    rig = connect(which)
    rig.service.outage = fault

    assert "no quota left" in str(rig.fails(ProviderError))
    assert (len(rig.service.requests), rig.used) == (1, 0)


@pytest.mark.parametrize("which", EVERY)
def test_an_unknown_model_names_its_setting(connect, which):
    rig = connect(which)
    rig.service.outage = "unknown_model"

    message = str(rig.fails(ProviderError))

    assert f"{rig.group}.model" in message
    assert ("ollama pull" in message) == which.endswith("ollama")


@pytest.mark.parametrize(("which", "fault"), with_faults(EVERY, "too_long", "filtered"))
def test_an_input_that_can_never_pass_is_rejected_at_once(connect, which, fault):
    rig = connect(which)
    rig.service.outage = fault

    rig.fails(InputRejected)

    assert (len(rig.service.requests), rig.used) == (1, 0)


@pytest.mark.parametrize("which", OVER_HTTP)
def test_loopback_is_reached_without_a_key_or_the_proxy(connect, which, monkeypatch):
    rig = connect(which, api_key_env=None)
    rig.service.key = None
    with Service("openai") as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        rig.call()

    assert not proxy.rejected
    assert not rig.service.dialect.key(rig.service.requests[0])


def test_another_machine_is_reached_through_the_proxy(connect, monkeypatch):
    rig = connect("llm:openai")
    monkeypatch.setattr(transport.Address, "is_loopback", False)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with Service("openai") as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        rig.fails(ProviderError)
        monkeypatch.setenv("http_proxy", proxy.url.replace("http://", "gopher://me:hunter2@"))
        message = str(rig.fails(ProviderError))

    assert proxy.rejected[0].path == f"{rig.service.url}/v1/chat/completions"
    assert "HTTP_PROXY" in message and "hunter2" not in message


@pytest.mark.parametrize("which", OVER_HTTP)
def test_a_key_does_not_follow_a_redirect(connect, which):
    rig = connect(which)
    with Service(dialect_of(which)) as elsewhere:
        rig.service.outage = (307, b"", {"location": elsewhere.url})
        assert f"{rig.group}.base_url" in str(rig.fails(ProviderError))
    assert elsewhere.requests == elsewhere.rejected == []


@pytest.mark.parametrize("which", OVER_HTTP)
def test_a_base_url_works_as_people_write_it(connect, which):
    version = "v1beta" if which.endswith("gemini") else "v1"
    for url in ("{}/", f"{{}}/{version}", f"{{}}/{version}/", "{host}"):
        connect(which, url=url).call()
    rig = connect(which, url="{}/wrong")
    assert f"{rig.group}.base_url" in str(rig.fails(ProviderError))


@pytest.mark.parametrize(
    "url",
    [
        "ftp://{host}",
        "http://",
        "http://127.0.0.1:99999",
        "http://me:hunter2/x@{host}",
        "http://127.0.0.1:1/hunter2@{host}",
    ],
)
def test_a_malformed_base_url_is_named_and_not_shown(connect, url):
    message = str(connect("llm:openai", url=url).fails(ProviderError))
    assert "llm.base_url is not" in message and "hunter2" not in message


def test_another_machine_is_not_assumed_to_speak_plain_http():
    with pytest.raises(ProviderError, match="base_url"):
        transport.Address.parse("models.example/v1", "llm")


def test_secrets_in_the_address_and_a_key_at_the_cut_stay_out_of_messages(connect):
    rig = connect("llm:anthropic", url="http://me:hunter2@{host}")
    for padding in (0, 150):
        rig.service.outage = (403, f"{'x' * padding} hunter2 {KEY} \x1b[2J".encode(), {})
        message = str(rig.fails(ProviderError))
        assert "hunter2" not in message and KEY[:6] not in message and message.isprintable()


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "7", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "-3"}, 0),
        ({"retry-after": "nan"}, 0.5),
        ({"retry-after": "soon"}, 0.5),
    ],
)
def test_retry_after_is_obeyed_in_each_form(connect, waits, headers, seconds):
    rig = connect("llm:openai")
    rig.service.faults = [(429, {}, headers)]
    rig.call()
    assert waits == [seconds]


def test_a_long_retry_after_is_passed_on_and_not_waited_for(connect, waits):
    rig = connect("llm:openai")
    rig.service.outage = (503, b"", {"retry-after": formatdate(time.time() + 7200, usegmt=True)})
    assert 3600 < rig.fails(TryAgain).seconds <= 7200
    assert waits == []


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ((400, {}, {"x-should-retry": "true"}), TryAgain),
        ((500, {}, {"x-should-retry": "false"}), ProviderError),
        ((408, b"", {}), TryAgain),
        ((502, b"<html>Bad gateway</html>", {}), TryAgain),
        ((413, b"<html></html>", {}), InputRejected),
        ((400, {"error": {"message": "Unknown parameter: 'messages'."}}, {}), ProviderError),
        ((501, {"error": {"message": "Start it with `--embeddings`"}}, {}), ProviderError),
        ((200, {"error": {"code": 502, "message": "The upstream failed."}}, {}), TryAgain),
        ((200, {"error": "Unexpected endpoint or method."}, {}), ProviderError),
    ],
)
def test_other_answers_have_their_usual_meaning(connect, fault, kind):
    rig = connect("llm:openai")
    rig.service.outage = fault
    rig.fails(kind)


def test_an_endless_reply_is_not_kept(connect, monkeypatch):
    monkeypatch.setattr(transport, "_MAX_REPLY_BYTES", 50)
    assert "in one reply" in str(connect("llm:openai").fails(TryAgain))


@pytest.mark.parametrize(
    ("which", "dialect", "model"),
    [
        ("llm:openai", "openai", None),
        ("llm:openai", "old-openai", None),
        ("llm:anthropic", "anthropic", "claude-haiku-4-5"),
        ("llm:gemini", "gemini", "gemma-3-27b-it"),
    ],
)
def test_refused_options_are_given_up_once_and_never_the_limit(connect, which, dialect, model):
    rig = connect(which, dialect, model=model)
    rig.call()
    refused = len(rig.service.rejected)
    rig.call()

    assert len(rig.service.rejected) == refused > 0
    assert [request.limit for request in rig.service.requests] == [200, 200]
    assert rig.used == rig.billed


def test_the_limit_binds_a_server_that_ignores_its_new_name(connect):
    rig = connect("llm:openai", "lax-openai")
    rig.service.answer = lambda request: "again " * 5000

    reply = rig.call()

    assert (reply.cut_off, reply.tokens) == (True, None)
    assert rig.billed <= rig.used == rig.meter.worst_case(PROMPT)


@pytest.mark.parametrize("complaint", ["max_tokens", "max_tokens or max_completion_tokens"])
def test_a_complaint_about_the_limit_never_removes_it(connect, complaint):
    rig = connect("llm:openai", "lax-openai")
    rig.service.outage = (400, {"error": f"{complaint} must be at most 100"}, {})

    rig.fails(ProviderError)

    assert {request.limit for request in rig.service.requests} == {200}


def test_ollama_s_cloud_models_get_no_schema(connect):
    assert json.loads(connect("llm:ollama", model="gpt-oss:20b-cloud").call().text) == ANSWER


def test_gemini_s_vectors_keep_their_size_if_the_option_is_ignored(connect):
    rig = connect("embedder:gemini", model="models/gemini-embedding-2")
    rig.service.embed = lambda text: [1.0] * 3072
    assert len(array("f", rig.call()[0])) == 768


@pytest.mark.parametrize(
    ("model", "thinking"),
    [
        ("gemini-3.5-flash-lite", None),
        ("gemini-3.6-flash", {"thinkingLevel": "low"}),
        ("gemini-pro-latest", {"thinkingLevel": "low"}),
        ("gemini-2.5-pro", {"thinkingBudget": 512}),
    ],
)
def test_gemini_s_thinking_leaves_room_for_the_answer(connect, model, thinking):
    rig = connect("llm:gemini", model=model)
    rig.call()
    assert rig.service.requests[0].body["generationConfig"].get("thinkingConfig") == thinking


@pytest.mark.parametrize(("model", "think"), [("qwen3", False), ("gpt-oss:20b", "low")])
def test_an_ollama_model_that_must_think_is_asked_to_think_little(connect, model, think):
    rig = connect("llm:ollama", model=model)
    rig.call()
    assert rig.service.requests[0].body["think"] == think


def refusing(rig, status, message, when):
    def embed(text):
        if when(rig.service.requests[-1].texts):
            raise rig.service.dialect.error(status, message)
        return [float(text), 1.0]

    rig.service.embed = embed


@pytest.mark.parametrize("status", [400, 413, 422])
def test_a_server_that_takes_few_texts_at_once_gets_them_all(connect, status):
    rig = connect("embedder:openai")
    refusing(rig, status, "batch size should not be larger than 10", lambda texts: len(texts) > 10)

    vectors = [array("f", each) for each in rig.embed_all([str(n) for n in range(30)])]

    assert [round(x / y) for x, y in vectors] == list(range(30))


def test_a_complaint_that_one_text_gets_too_costs_no_text_its_vector(connect):
    rig = connect("embedder:openai")
    refusing(rig, 400, "input_type is required", lambda texts: True)

    with pytest.raises(ProviderError, match="input_type") as caught:
        rig.embed_all(["1", "2", "3"])

    assert not isinstance(caught.value, InputRejected)


@pytest.mark.parametrize("which", ["embedder:ollama", "embedder:openai"])
def test_a_text_that_the_model_makes_no_number_of_holds_up_no_other(connect, which):
    rig = connect(which)
    message = "failed to encode response: json: unsupported value: NaN"
    refusing(rig, 500, message, lambda texts: "2" in texts)

    assert list(map(bool, rig.embed_all(["1", "2", "3"]))) == [True, False, True]
