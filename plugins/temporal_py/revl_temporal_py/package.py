"""What Temporal adds to a generated Python package."""

from pathlib import Path

from revl import ir
from revl.codegen.naming import client_names
from revl.codegen.python.package import PythonPackage
from revl.plugin import Files, Starter
from revl_temporal.options import Settings

HERE = Path(__file__).parent
CLIENT_EXPORTS = ("Aborted", "AlreadyStarted", "Outcome", "Refused")


def render_package(program: ir.Program, settings: Settings) -> Files:
    package = PythonPackage(program, settings.policy, "temporal", HERE)
    package.environment.globals.update(
        settings=settings,
        task_queue=settings.task_queue,
        exports=CLIENT_EXPORTS,
        has_local_calls=settings.has_local_calls(program),
        limits=lambda: settings.limits(package.language),
        clients=client_names(
            program,
            {*package.language.reserved, *CLIENT_EXPORTS, "SagaHandle", "workflows"},
        ),
    )
    package.files |= {
        "README.md": package.text("README.md"),
        "requirements.txt": Starter("temporalio>=1.39,<2\n"),
        "codec.py": Starter(package.text("codec.py")),
    }
    return package.finish(
        "worker.py", "connection.py", "client.py", "__init__.py", "__main__.py"
    )
