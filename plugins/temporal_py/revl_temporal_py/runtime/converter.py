"""How payloads and failures are converted for a client and a worker."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from temporalio.api.common.v1 import Payload
from temporalio.api.failure.v1 import Failure
from temporalio.converter import (
    DataConverter,
    DefaultFailureConverter,
    DefaultFailureConverterWithEncodedAttributes,
    PayloadCodec,
    PayloadConverter,
)


class Undecodable:
    """Stands for a payload that could not be decoded. It fits no type."""


def with_codec(converter: DataConverter, codec: PayloadCodec | None) -> DataConverter:
    """A codec that the converter already has wins. Either one also covers failures."""
    codec = converter.payload_codec or codec
    failures = converter.failure_converter_class
    if codec and failures is DefaultFailureConverter:
        failures = DefaultFailureConverterWithEncodedAttributes
    return replace(converter, payload_codec=codec, failure_converter_class=failures)


def for_workflows(converter: DataConverter) -> DataConverter:
    """The SDK fails a workflow's task for ever on a payload that it cannot decode."""
    base: Any = converter.payload_converter_class

    class Tolerant(base):  # type: ignore[misc]
        def from_payloads(
            self, payloads: Sequence[Payload], type_hints: list[type] | None = None
        ) -> list[Any]:
            values = []
            for payload, hint in zip_longest(
                payloads, (type_hints or [])[: len(payloads)]
            ):
                try:
                    values += super().from_payloads([payload], hint and [hint])
                except Exception:
                    # A hint is from another workflow, which expects the SDK's error.
                    if hint not in (None, Any):
                        raise
                    values.append(Undecodable())
            return values

    failures: Any = converter.failure_converter_class

    class TolerantFailures(failures):  # type: ignore[misc]
        def from_failure(self, failure: Failure, payloads: PayloadConverter) -> Any:
            # In place, since the failure goes on to the client as a cause.
            for detail in failure.application_failure_info.details.payloads:
                if isinstance(payloads.from_payload(detail), Undecodable):
                    detail.CopyFrom(payloads.to_payload(None))
            return super().from_failure(failure, payloads)

    return replace(
        converter,
        payload_converter_class=Tolerant,
        failure_converter_class=TolerantFailures,
    )
