"""Temporal's remote codec protocol: POST /encode and /decode, with payloads as JSON."""

import asyncio
import tomllib
import urllib.error
import urllib.request
from collections.abc import Mapping, Sequence
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote

import platformdirs
from google.protobuf import json_format
from temporalio.api.common.v1 import Payload, Payloads
from temporalio.converter import PayloadCodec

from revl.plugin import Diagnostic, RevlError, UsageError

ANSWER_SECONDS = 30
READABLE = (b"json/plain", b"binary/null", b"binary/plain")


def codec_for(
    flag: str | None, environment: Mapping[str, str], namespace: str
) -> PayloadCodec:
    """A flag wins over a variable, and a variable over the profile."""
    profile = _profile_codec(environment)
    endpoint = flag or environment.get("TEMPORAL_CODEC_ENDPOINT")
    auth = environment.get("TEMPORAL_CODEC_AUTH")
    # The profile's credential is only for the profile's own server.
    if endpoint in (None, "", profile.get("endpoint")):
        endpoint, auth = profile.get("endpoint"), auth or profile.get("auth")
    return _RemoteCodec(endpoint, auth, namespace) if endpoint else _NoCodec()


def _profile_codec(environment: Mapping[str, str]) -> dict[str, str]:
    """The SDK has checked this file, but leaves the codec out of what it returns."""
    folder = platformdirs.user_config_path("temporalio", appauthor=False, roaming=True)
    file = Path(environment.get("TEMPORAL_CONFIG_FILE") or folder / "temporal.toml")
    try:
        profiles = tomllib.loads(file.read_text("utf-8-sig")).get("profile", {})
    except (OSError, ValueError):
        return {}
    profile = profiles.get(environment.get("TEMPORAL_PROFILE") or "default", {})
    return dict(profile.get("codec", {}))


class _NoCodec(PayloadCodec):
    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return list(payloads)

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        advice = "give your codec server with `--codec-endpoint URL`"
        return _readable(payloads, advice)


class _RemoteCodec(PayloadCodec):
    def __init__(self, endpoint: str, auth: str | None, namespace: str) -> None:
        self._endpoint = endpoint.replace("{namespace}", quote(namespace)).rstrip("/")
        if not self._endpoint.startswith(("http://", "https://")):
            message = f"the codec endpoint `{endpoint}` is not an HTTP address"
            raise UsageError(message, "start it with `https://` or `http://`")
        self._headers = {"Content-Type": "application/json", "X-Namespace": namespace}
        self._headers |= {"Authorization": auth} if auth else {}

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return await asyncio.to_thread(self._post, "encode", payloads)

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        decoded = await asyncio.to_thread(self._post, "decode", payloads)
        return _readable(decoded, f"the codec server at {self._endpoint} left it so")

    def _post(self, action: str, payloads: Sequence[Payload]) -> list[Payload]:
        if not payloads:
            return []
        body = json_format.MessageToJson(Payloads(payloads=payloads), indent=None)
        try:
            request = urllib.request.Request(
                f"{self._endpoint}/{action}", body.encode()
            )
            for name, value in self._headers.items():
                request.add_unredirected_header(name, value)
            with urllib.request.urlopen(request, timeout=ANSWER_SECONDS) as response:
                answer = json_format.Parse(response.read(), Payloads())
        except urllib.error.HTTPError as error:
            problem = f"answered {error.code} {error.reason}"
            if error.code in (401, 403):
                problem += "; set TEMPORAL_CODEC_AUTH, or the profile's `codec.auth`"
        except (json_format.ParseError, UnicodeDecodeError):
            problem = "did not answer with payloads"
        except (OSError, HTTPException, ValueError) as error:
            problem = f"cannot be reached: {getattr(error, 'reason', error)}"
        else:
            if len(answer.payloads) == len(payloads):
                return list(answer.payloads)
            problem = "did not answer with one payload for each"
        raise _error(f"the codec server at {self._endpoint} {problem}")


def _readable(payloads: Sequence[Payload], advice: str) -> list[Payload]:
    for payload in payloads:
        if (encoding := payload.metadata.get("encoding", b"")) not in READABLE:
            name = encoding.decode(errors="replace")
            raise _error(f"cannot read a payload that is encoded as `{name}`; {advice}")
    return list(payloads)


def _error(message: str) -> RevlError:
    return RevlError(Diagnostic(code="codec", message=message))
