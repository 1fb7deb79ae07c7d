"""What DBOS adds to a generated Python package."""

from pathlib import Path

from revl import ir
from revl.codegen.naming import client_names
from revl.codegen.options import TASK_QUEUE, TEST_CLOCK
from revl.codegen.python.package import PythonPackage
from revl.flow import PAYLOAD_LIMIT
from revl.plugin import Files, Options, Policy, Starter

HERE = Path(__file__).parent
CLIENT_EXPORTS = (
    "Aborted",
    "AlreadyStarted",
    "Ended",
    "NotFound",
    "Outcome",
    "Refused",
)


def render_package(program: ir.Program, options: Options) -> Files:
    package = PythonPackage(program, Policy.of(options), "dbos", HERE)
    language = package.language
    package.environment.globals.update(
        task_queue=options[TASK_QUEUE],
        limits=lambda: {
            "payload_limit": f"{options[PAYLOAD_LIMIT]:_}",
            "test_clock": language.optional_duration(options[TEST_CLOCK]),
        },
        exports=CLIENT_EXPORTS,
        clients=client_names(
            program, {*language.reserved, *CLIENT_EXPORTS, "SagaHandle", "workflows"}
        ),
    )
    package.files |= {
        "README.md": package.text("README.md"),
        "requirements.txt": Starter("dbos>=3.9,<4\n"),
    }
    return package.finish(
        "worker.py", "connection.py", "client.py", "__init__.py", "__main__.py"
    )
