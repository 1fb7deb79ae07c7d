"""Where sagas run: on the interpreter, or on a target's engine."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from revl import ir
from revl.diagnostics import RevlError, UsageError
from revl.engine import Engine, Session
from revl.flow import PAYLOAD_LIMIT, POLICY_OPTIONS, Policy
from revl.ir.node import evolved
from revl.model import Interpreter
from revl.options import Options
from revl.targets import gate, output
from revl.targets.target import Target
from revl.verify.running.declared_limits import DeclaredLimits


class Backend:
    def __init__(
        self,
        program: ir.Program,
        target: Target | None,
        options: Mapping[str, str],
        address: str | None = None,
    ) -> None:
        """Raises if the program, or an option, cannot run there."""
        if address and not target:
            help = "the interpreter needs no server; see `revl targets`"
            raise UsageError("`--address` needs `--target`", help)
        self.program, self.target = program, target
        self._given, self._address = options, address
        if target:
            self._options = target.options(options)
            refusals = target.refusals(program, self._options)
        else:
            self._options = Options((*POLICY_OPTIONS, PAYLOAD_LIMIT), options)
            refusals = gate.unmapped(program)
        if refusals:
            raise RevlError(*refusals)
        self.interpreter = Interpreter(Policy.of(self._options))

    @property
    def name(self) -> str:
        return self.target.name if self.target else "the interpreter"

    def declared_limits(self, component: ir.Component) -> DeclaredLimits:
        if not self.target:
            return DeclaredLimits()
        alone = ir.Program(source=self.program.source, components=(component,))
        return DeclaredLimits(self.target.limits(alone, self._options))

    @asynccontextmanager
    async def engine(
        self, program: ir.Program, *, short_timeouts: bool
    ) -> AsyncIterator[Engine]:
        target = self.target
        if not target:
            yield self.interpreter
            return
        with TemporaryDirectory(prefix="revl-") as scratch:

            def emit(extra: Mapping[str, str]) -> Path:
                options = target.options({**self._given, **extra})
                folder = Path(scratch, "saga")
                output.write(target.render(_remove_ids(program), options), folder)
                return folder

            session = Session(
                program=program,
                options=self._options,
                emit=emit,
                address=self._address,
                short_timeouts=short_timeouts,
            )
            async with target.engine(session) as engine:
                yield engine


def _remove_ids(program: ir.Program) -> ir.Program:
    """An engine runs many cases with one config, each under an id of its own."""
    components = (evolved(c, id=None) if c.id else c for c in program.components)
    return ir.Program(source=program.source, components=tuple(components))
