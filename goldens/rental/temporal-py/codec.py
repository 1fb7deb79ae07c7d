"""Your payload codec. revl wrote this file once, and will not touch it again.

Set one to encrypt or compress what Temporal stores. `connect` and `create_worker` both
use it, also for the messages and stack traces of failures.
"""

from temporalio.converter import PayloadCodec

PAYLOAD_CODEC: PayloadCodec | None = None
