"""One call through litellm."""

import json
import logging
import os
import re
import ssl
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import httpx

from kappalab.judges.llm import wire
from kappalab.judges.llm.failures import Rejection
from kappalab.judges.protocol import CallError, Failure

_LITELLM_ENVIRONMENT = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",  # or it fetches a price list,
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",  # a list of headers,
    "LITELLM_OFFLINE_MODE": "true",  # and tokenizers
    "LITELLM_MODE": "PRODUCTION",  # or it copies .env into the environment
    # Sends through the client that it is given, and not through OpenAI's slower SDK.
    "EXPERIMENTAL_OPENAI_BASE_LLM_HTTP_HANDLER": "true",
}
# These two cut a long request to fit, unless told not to.
_NO_SHORTENING: dict[str, dict[str, object]] = {
    "ollama": {"truncate": False, "shift": False},
    "openrouter": {"transforms": []},
}
_ROUTES = {
    "ollama": "ollama_chat",
    "huggingface": "openai",  # litellm's own route downloads the model's config
}
_HIGHEST_COST = 10_000  # dollars; a server may state the cost of a call itself
_FILE = re.compile(r'(?:(?<=")|(?<=;base64,))[A-Za-z0-9+/]{1000,}+=*(?=")')
_loading = threading.Lock()


@dataclass(frozen=True)
class Completion:
    text: str
    refused: bool
    cut_off: bool  # by the token limit
    input_tokens: int
    output_tokens: int
    cost: float | None


@dataclass(frozen=True)
class Call:
    outcome: Completion | Rejection
    request: str
    seconds: float


def load() -> None:
    with _loading:
        _load()


def complete(provider: str, model: str, arguments: Mapping[str, Any], endpoint: str) -> Call:
    """Raises CallError if no response came. Nothing here is redacted yet."""
    with _loading:
        litellm, _ = _load()
        arguments = _adapted(provider, model, arguments, endpoint)
    seen = wire.Exchange(arguments["timeout"])
    token = wire.exchange.set(seen)
    outcome: Completion | Rejection
    try:
        # With drop_params, a setting that the model doesn't take would be left out in silence.
        response = litellm.completion(**arguments, max_retries=0, drop_params=False)
        outcome = _completion(response, seen)
    except (wire.Abort, Exception) as error:  # noqa: BLE001  (its types don't tell causes apart)
        outcome = _rejection(seen, error, endpoint)
    finally:
        wire.exchange.reset(token)
    return Call(outcome, _readable(seen.request), seen.seconds)


@cache
def _load() -> tuple[Any, Any]:
    os.environ.update(_LITELLM_ENVIRONMENT)
    logging.getLogger("LiteLLM").disabled = True  # it logs exceptions, and they can hold the key
    import litellm
    from litellm.llms.custom_httpx.http_handler import HTTPHandler

    litellm.suppress_debug_info = True  # or it prints to standard output
    litellm.telemetry = False
    client = wire.Wire()
    litellm.client_session = litellm.client_session or client
    return litellm, HTTPHandler(client=client)


def _adapted(provider: str, model: str, given: Mapping[str, Any], endpoint: str) -> dict[str, Any]:
    """The arguments, with what litellm gets wrong for this provider put right."""
    litellm, _ = _load()
    name, client, supported = _route(provider, model)
    arguments = {**given, "model": name, "client": client}
    if "response_format" not in supported:
        arguments.pop("response_format", None)
    if provider in _NO_SHORTENING:
        arguments["extra_body"] = dict(_NO_SHORTENING[provider])
    if "/nova-2/" in name and arguments.get("reasoning_effort") == "none":
        del arguments["reasoning_effort"]  # it has no such effort, and thinks only when asked to
    # Behind such a name can be any model, so the server decides what it takes, and not litellm.
    if provider in ("openai", "azure") and "temperature" in arguments:
        arguments["extra_body"] = {"temperature": arguments.pop("temperature")}
    openai_style = provider in ("azure", "openrouter", *litellm.openai_compatible_providers)
    if openai_style and "reasoning_effort" not in supported:
        arguments["allowed_openai_params"] = ["reasoning_effort"]
    # All of OpenAI's models take the new name, and its reasoning models take no other.
    if provider == "azure" or endpoint.startswith("https://api.openai.com/"):
        arguments["max_completion_tokens"] = arguments.pop("max_tokens")
    return arguments


@cache
def _route(provider: str, model: str) -> tuple[str, Any, list[str]]:
    """litellm's name for the model, the client to give it, and the parameters that it supports."""
    litellm, client = _load()
    provider = _ROUTES.get(provider, provider)
    name = f"{provider}/{model}"
    if provider in ("gemini", "ollama_chat") and name not in litellm.model_cost:
        # For a model that it doesn't know, litellm would leave out Gemini's schema, and ask
        # Ollama about it at the default address in place of the chosen one. Only an entry under
        # the route's name spares it searching the whole list for a price, nine times a call.
        entry = {"litellm_provider": provider, "mode": "chat", "supports_response_schema": True}
        litellm.model_cost[name] = entry
    if provider == "bedrock" and re.match(r"([\w-]+\.)?amazon\.nova-2-", model):
        model = f"nova-2/{model}"  # or under global. and jp. it gets Claude's words for thinking
    elif provider == "bedrock" and "/" not in model and model not in litellm.model_cost:
        model = f"converse/{model}"
    if provider == "azure" and litellm.model_cost.get(name, {}).get("mode") != "responses":
        client = None  # it takes litellm.client_session
    supported = litellm.get_supported_openai_params(model, provider) or []
    return f"{provider}/{model}", client, supported


def _completion(response: Any, seen: wire.Exchange) -> Completion:
    messages = [choice.message for choice in response.choices]  # one for each part, from Responses
    ends = {choice.finish_reason for choice in response.choices}
    refusal = getattr(messages[0], "refusal", None)
    if not refusal and seen.response:
        refusal = _refusal_in(seen.response.content)
    tool_inputs = [call.function.arguments for m in messages for call in m.tool_calls or ()]
    usage = getattr(response, "usage", None)
    cost = response._hidden_params.get("response_cost")
    return Completion(
        text="\n".join(filter(None, [*(m.content for m in messages), *tool_inputs, refusal])),
        refused=bool(refusal) or "content_filter" in ends,
        cut_off="length" in ends,
        input_tokens=getattr(usage, "prompt_tokens", 0) or 0,
        output_tokens=getattr(usage, "completion_tokens", 0) or 0,
        cost=cost if isinstance(cost, int | float) and 0 < cost < _HIGHEST_COST else None,
    )


def _refusal_in(content: bytes) -> str:
    """The words of a refusal in the Responses API, which litellm turns into an empty reply."""
    output = json.loads(content).get("output")
    items = output if isinstance(output, list) else []
    parts = [part for item in items for part in item.get("content") or ()]
    return "\n".join(part["refusal"] for part in parts if part.get("type") == "refusal")


def no_response(error: Exception, seen: wire.Exchange, endpoint: str) -> CallError:
    # The proxy is not named by its address, which may hold a password.
    proxy = "the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY"
    match error:
        case TimeoutError() | httpx.ReadTimeout() | httpx.WriteTimeout():
            return CallError(
                Failure.TIMEOUT,
                f"No reply came within {seen.timeout:g} s. "
                "If the model is slow, raise its timeout.",
            )
        case wire.TooLarge():
            return CallError(
                Failure.TRANSIENT,
                f"{endpoint} sent more than {wire.LARGEST_BODY // 10**6} MB, which no model's "
                "reply takes. Check the address, or try again later.",
            )
        case wire.UnusableProxy():
            return CallError(
                Failure.FATAL,
                f"The address of {proxy} cannot be used. "
                "It must begin with http://, https://, socks5:// or socks5h://.",
            )
        case _ if refused := _refused_certificate(error):
            return CallError(
                Failure.FATAL,
                f"The certificate of {endpoint} is not trusted ({refused.verify_message}). Check "
                "the address. If your network has its own authority, name it in SSL_CERT_FILE.",
            )
        case httpx.ConnectError() | httpx.ConnectTimeout() | httpx.ProxyError():
            through = f" through {proxy}" if seen.proxy else ""
            return CallError(
                Failure.UNREACHABLE,
                f"Nothing answers at {endpoint}{through} ({str(error) or 'no connection'}). "
                "Check the address, and that the server is running.",
            )
        case FileNotFoundError():
            return CallError(
                Failure.FATAL, f"The call could not be made ({error}). Check SSL_CERT_FILE."
            )
    cure = f"Check {proxy}, or try again later." if seen.proxy else "Try again later."
    return CallError(Failure.TRANSIENT, f"The connection to {endpoint} was cut. {cure}")


def _refused_certificate(error: BaseException | None) -> ssl.SSLCertVerificationError | None:
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error


def _rejection(seen: wire.Exchange, error: BaseException, endpoint: str) -> Rejection:
    if seen.error:
        raise no_response(seen.error, seen, endpoint)
    if seen.response is None:
        if (status := getattr(error, "status_code", 0)) in (408, 429, 502, 503, 504):
            return Rejection(status, str(error))  # from a provider that has a client of its own
        # The first sentence is the cause. The rest is advice to litellm's programmers.
        reason = re.split(r"\.\s|\n", re.sub(r"^(litellm\.\w+: )+", "", str(error)))[0]
        raise CallError(
            Failure.FATAL, f"The call could not be made ({reason}). Check the model and settings."
        )
    status = seen.response.status_code
    if seen.response.is_success and not (status := _status_in_body(seen.response)):
        raise CallError(
            Failure.TRANSIENT,
            f"What {endpoint} sent is not a model's reply. Check the address, or try again later.",
        )
    return Rejection(status, seen.response.text, seen.response.headers)


def _status_in_body(response: httpx.Response) -> int:
    """OpenRouter sends 200 at once, and an error that comes later in the body."""
    try:
        return int(response.json()["error"]["code"])
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        return 0


def _readable(body: bytes) -> str:
    try:
        text = json.dumps(json.loads(body), indent=2, ensure_ascii=False)
        return _FILE.sub(lambda found: f"{found[0][:24]}… ({len(found[0]):,} characters)", text)
    except ValueError:
        return body.decode(errors="replace")
