"""Reaching a Temporal server, by Temporal's own environment and profile settings."""

import asyncio
import os
from collections.abc import Mapping

import attrs
from temporalio.client import Client
from temporalio.envconfig import ClientConfig

from revl.plugin import Diagnostic, RevlError

DEFAULT_ADDRESS = "localhost:7233"
CONNECT_SECONDS = 10


@attrs.frozen
class Server:
    environment: Mapping[str, str] = attrs.field(repr=False)
    """A whole process environment, in which any Temporal SDK finds this server."""

    @classmethod
    def configured(
        cls,
        address: str | None = None,
        namespace: str | None = None,
        profile: str | None = None,
    ) -> "Server":
        """The user's server. What is given here wins over their settings."""
        given = {
            "TEMPORAL_ADDRESS": address,
            "TEMPORAL_NAMESPACE": namespace,
            "TEMPORAL_PROFILE": profile,
        }
        return cls(os.environ | {name: value for name, value in given.items() if value})

    @classmethod
    def local(cls, address: str) -> "Server":
        """A dev server, to which the user's credentials and profiles do not apply."""
        rest = {k: v for k, v in os.environ.items() if not k.startswith("TEMPORAL_")}
        return cls(
            rest | {"TEMPORAL_ADDRESS": address, "TEMPORAL_CONFIG_FILE": os.devnull}
        )

    @property
    def address(self) -> str:
        """Only for a server whose address was given."""
        return self.environment["TEMPORAL_ADDRESS"]

    async def connect(self) -> Client:
        try:
            config = ClientConfig.load_client_connect_config(
                override_env_vars=dict(self.environment)
            )
        except (RuntimeError, OSError) as error:
            reason = str(error).partition("\n")[0]
            raise temporal_error(f"cannot load Temporal's settings: {reason}") from None
        address = config.setdefault("target_host", DEFAULT_ADDRESS)
        try:
            return await asyncio.wait_for(Client.connect(**config), CONNECT_SECONDS)
        except (RuntimeError, ValueError, OSError):
            raise temporal_error(
                f"cannot reach Temporal at {address}; check `--address`, "
                "or the address, TLS and API key in Temporal's settings"
            ) from None


def temporal_error(message: str, *why: str, help: str | None = None) -> RevlError:
    return RevlError(Diagnostic(code="temporal", message=message, why=why, help=help))
