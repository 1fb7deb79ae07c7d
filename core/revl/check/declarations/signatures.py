"""Checks the declarations of methods and externs, and makes their crossings."""

from collections.abc import Iterator

import attrs

from revl import ir
from revl.check.declarations import modifiers
from revl.check.declarations.config import config_fields
from revl.check.declarations.modifiers import Words
from revl.check.declarations.modules import Declared, Module
from revl.check.declarations.usage import Usage
from revl.check.problems import Problems
from revl.check.refusals import refused
from revl.check.rules import G4
from revl.check.types.resolution import Types
from revl.ir.node import evolved
from revl.syntax import tree

_NEVER_MAPPED = {"local", "deferred", "endorse"}
_CEILINGS = {"calls", "size", "time"}


@attrs.frozen(eq=False)
class Callee:
    """A crossing, with what only the checker needs of its declaration."""

    crossing: ir.Crossing
    kind: str
    """An extern's class. A method is `emission`, `witnessed` or `plain`."""
    capabilities: tuple[str, ...]
    needs_approval: bool
    module: Module
    extern: tree.Extern | None = None

    @property
    def is_refused(self) -> bool:
        """Whether no target maps its class, so that its steps have no rules here."""
        return self.kind == "local" or (self.kind == "witnessed" and not self.extern)

    def under(self, key: str) -> "Callee":
        return attrs.evolve(self, crossing=evolved(self.crossing, key=key))


class Signatures:
    def __init__(self, problems: Problems, types: Types, usage: Usage) -> None:
        self._problems, self._types, self._usage = problems, types, usage

    def methods(self, service: tree.Service, module: Module) -> dict[str, Callee]:
        self._problems.unique(method.name for method in service.methods)
        inherited = modifiers.by_word(
            self._problems, service.modifiers, {"commutative"}, "a service"
        )
        found = {}
        for method in service.methods:
            own = modifiers.by_word(
                self._problems, method.modifiers, modifiers.ON_METHODS, "a method"
            )
            kind = next((word for word in modifiers.CLASSES if word in own), "plain")
            callee = self._callee(method, inherited | own, kind, module)
            crossing = evolved(callee.crossing, service=service.name.text)
            if kind == "witnessed":
                refusal = refused("witnessed method", own[kind].span)
                crossing = evolved(crossing, unmapped=(refusal, *crossing.unmapped))
            found[method.name.text] = attrs.evolve(callee, crossing=crossing)
        return found

    def extern(self, declared: Declared[tree.Extern]) -> Callee:
        extern, module = declared.syntax, declared.module
        words = modifiers.by_word(
            self._problems,
            extern.signature.modifiers,
            modifiers.ON_EXTERNS,
            "an extern",
        )
        classes = [word for word in modifiers.CLASSES if word in words]
        if len(classes) != 1:
            message = f"extern `{declared.name}` needs exactly one class"
            help = "write `extern pure`, `extern acquire` or `extern emission`"
            self._problems.error("G8", extern.name.span, message, help)
        callee = self._callee(extern.signature, words, (*classes, "unknown")[0], module)
        self._check_declared_inverses(extern, callee)
        crossing = self._with_bodies(callee.crossing, extern, module)
        return attrs.evolve(callee, crossing=crossing, extern=extern)

    def _callee(
        self, signature: tree.Signature, words: Words, kind: str, module: Module
    ) -> Callee:
        for param in signature.params:
            self._types.reject_extras(param)
        params = self._types.members(signature.params, module)
        result = self._types.resolve(signature.result, module)
        modifiers.check(self._problems, words, kind, dict(params), result)
        used_at = self._usage.changing.get(signature.name.span)
        only_read = kind in ("plain", "pure") and not used_at
        evidence = modifiers.evidence(words, dict(params), only_read=only_read)
        if used_at and not evidence.repeatable:
            modifiers.reject_policy(self._problems, signature, words, used_at)
        capabilities = (words[kind].capabilities if kind in words else None) or ()
        scope = self._usage.scope(signature)
        crossing = ir.Crossing(
            span=signature.name.span,
            key=None,
            service=None,
            method=signature.name.text,
            params=params,
            result=result,
            is_emission=kind == "emission",
            is_async="async" in words,
            evidence=evidence,
            reasks=words["retry"].amount if "retry" in words else 0,
            timeout_ms=words["timeout"].amount
            if "timeout" in words
            else ir.DEFAULT_TIMEOUT_MS,
            scope=scope,
            modifiers=(
                *modifiers.constructs(words, evidence),
                *[ir.Modifier(ir.Construct.HOST_SCOPE, signature.name.span)]
                * bool(scope),
            ),
            unmapped=tuple(
                _refusals(
                    signature, words, capabilities or (signature.name.text,), module
                )
            ),
        )
        return Callee(
            crossing, kind, capabilities, "requires approval" in words, module
        )

    def _check_declared_inverses(self, extern: tree.Extern, callee: Callee) -> None:
        error, kind, name = self._problems.error, callee.kind, extern.name
        needs_undo = kind in ("acquire", "witnessed")
        if needs_undo and not extern.undo:
            message = f"`{kind}` extern `{name.text}` declares no `undo`"
            error(
                G4.DECLARED_INVERSE,
                name.span,
                message,
                "add `undo release(result)` after its signature",
            )
        elif extern.undo and kind in ("pure", "emission"):
            message = f"`{kind}` extern `{name.text}` cannot declare an `undo`"
            help = "an `acquire` extern has `undo`, and an emission `compensate`"
            error(G4.DECLARED_INVERSE, extern.undo.span, message, help)
        if extern.compensate and kind != "emission":
            code = "G5" if kind == "witnessed" else G4.DECLARED_INVERSE
            error(
                code,
                extern.compensate.span,
                "only an emission has `compensate`",
                "remove it",
            )
        if extern.compensate and "ui.click" in callee.capabilities:
            message = "an `emission[ui.click]` cannot declare a `compensate`"
            help = "remove it: nothing takes a click back"
            error(G4.SCREEN_VERB, extern.compensate.span, message, help)
        elif (
            kind == "emission"
            and not extern.compensate
            and "ui.text" in callee.capabilities
            and "ui.click" not in callee.capabilities
        ):
            message = "an `emission[ui.text]` must declare a `compensate`"
            help = "after its signature, add a `compensate` that restores the text"
            error(G4.SCREEN_VERB, name.span, message, help)
        if callee.crossing.is_async and (kind != "emission" or extern.compensate):
            message = "an `async` extern is an emission with no declared `compensate`"
            error("A1", name.span, message, "remove `async`")

    def _with_bodies(
        self, crossing: ir.Crossing, extern: tree.Extern, module: Module
    ) -> ir.Crossing:
        self._problems.unique(tree.Name(b.span, f"@{b.backend}") for b in extern.bodies)
        if not extern.bodies:
            message = f"extern `{crossing.name}` has no host body"
            help = "add `= @py { … }` or `= @ts { … }`, or make it a service method"
            self._problems.error("SYNTAX", crossing.span, message, help)
        fields = config_fields(extern.config, module, self._types, self._problems)
        unmapped = [
            *(
                refused("host body in another file", b.span)
                for b in extern.bodies
                if b.code is None
            ),
            *(
                refused("extern config without a default", f.span)
                for f in fields
                if not f.default
            ),
        ]
        used = [
            ir.Modifier(ir.Construct.HOST_BODY, body.span) for body in extern.bodies
        ]
        return evolved(
            crossing,
            bodies=tuple(
                ir.HostBody(b.backend, b.code or "", b.span) for b in extern.bodies
            ),
            body_config=tuple((f.name, f.default.value) for f in fields if f.default),
            modifiers=(*crossing.modifiers, *used),
            unmapped=(*crossing.unmapped, *unmapped),
        )


def _refusals(
    signature: tree.Signature,
    words: Words,
    capabilities: tuple[str, ...],
    module: Module,
) -> Iterator[ir.Unmapped]:
    for word, each in words.items():
        if word in _NEVER_MAPPED:
            yield refused(word, each.span)
        elif word == "witnessed" and len(each.capabilities or ()) > 1:
            yield refused("witnessed with several scopes", each.span)
        for name in each.parameters:
            if name.text in _CEILINGS:
                yield refused("capability ceiling", name.span)
    secrets = filter(None, map(module.secrets.get, capabilities))
    for form in (*signature.clauses, *secrets):
        yield refused(form.construct, form.span)
    if signature.is_generic:
        yield refused("generics", signature.span)
