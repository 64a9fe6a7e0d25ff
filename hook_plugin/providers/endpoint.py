"""A route of a JSON service: what comes back becomes a result or one of the three errors."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from hook_plugin.calls import Prompt, ProviderError, ProviderSettings, TryAgain
from hook_plugin.providers import transport
from hook_plugin.providers.failures import BadRequest, Failure, without
from hook_plugin.providers.transport import Address, Response

Json = dict[str, Any]
_Result = TypeVar("_Result")

_SHORTEST_URL_SECRET = 4


@dataclass(frozen=True, slots=True)
class Concession:
    """A plainer request, for a server whose complaint matches the pattern."""

    pattern: str
    change: Callable[[Json], Json]


# What each address and model has needed, so that a process is refused only once.
_conceded: dict[tuple[Address, str], tuple[Concession, ...]] = {}


@dataclass(frozen=True, slots=True, kw_only=True)
class Endpoint:
    service: str
    settings: ProviderSettings
    address: Address
    headers: Mapping[str, str] = field(repr=False)
    seconds: float
    # For the errors that a service has its own way of putting.
    recognise: Callable[[Failure], ProviderError | None]

    def call(
        self, body: Json, read: Callable[[Json], _Result], concessions: Sequence[Concession] = ()
    ) -> _Result:
        """At most one request is billed: another follows only a refusal of the parameters."""
        server = (self.address, self.settings.model)
        made = _conceded.get(server, ())
        for concession in made:
            body = concession.change(body)
        while True:
            try:
                result = self._once(body, read)
            except BadRequest as error:
                untried = (each for each in concessions if each.change(body) != body)
                fit = next((c for c in untried if re.search(c.pattern, error.complaint)), None)
                if fit is None:
                    _conceded.pop(server, None)
                    raise
                body, made = fit.change(body), (*made, fit)
            else:
                _conceded[server] = made
                return result

    def _once(self, body: Json, read: Callable[[Json], _Result]) -> _Result:
        seconds = self.settings.seconds or self.seconds
        response = transport.post(self.address, self.headers, body, seconds, self.service)
        try:
            reply = json.loads(response.body)
        except (ValueError, RecursionError):
            reply = None
        if response.status >= 300 or (isinstance(reply, dict) and reply.get("error")):
            raise self._error(response, reply)
        try:
            return read(reply)
        except (LookupError, TypeError, AttributeError, ValueError):
            fault = "is cut off or is not JSON" if reply is None else "has an unexpected shape"
            raise TryAgain(
                f"The reply from {self.address} {fault}. If this recurs, check that "
                f"{self.service}.base_url is a server for {self.service}.provider.",
                billed=True,
            ) from None

    def _error(self, response: Response, reply: Any) -> ProviderError:
        if isinstance(reply, list) and reply:
            reply = reply[0]
        found = reply.get("error", reply) if isinstance(reply, dict) else None
        error = found if isinstance(found, dict) else {"message": found}
        words = error.get("message")
        if not isinstance(words, str):
            words = response.body[:10_000].decode(errors="replace")
        in_url = (each for each in self.address.secrets if len(each) >= _SHORTEST_URL_SECRET)
        # A gateway that has already answered 200 puts the real status in the body.
        late = response.status < 300 and type(error.get("code")) is int
        failure = Failure(
            service=self.service,
            who=str(self.address),
            status=error["code"] if late else response.status,
            words=without(words, self.settings.api_key, *in_url),
            error=error,
            seconds=response.retry_after,
            should_retry=response.should_retry,
        )
        meaning = self.recognise(failure) or failure.usual_meaning()
        if late and isinstance(meaning, TryAgain | BadRequest):
            return failure.busy(billed=True)
        return meaning


def omit(body: Json, name: str) -> Json:
    return {key: value for key, value in body.items() if key != name}


def chat_messages(prompt: Prompt) -> list[Json]:
    return [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.text}]


def bearer(settings: ProviderSettings) -> dict[str, str]:
    return {"authorization": f"Bearer {settings.api_key}"} if settings.api_key else {}
