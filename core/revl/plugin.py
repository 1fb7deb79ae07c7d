"""The hooks, options and helpers that a target is written with. This is public API."""

from revl.cache import cache_folder
from revl.diagnostics import Diagnostic, RevlError, UsageError, printable
from revl.durations import format_duration, parse_duration
from revl.flow import POLICY_OPTIONS, Policy
from revl.foreign_hosts import BadReply, ForeignHosts, HostError
from revl.options import Option, Options, choice, whole_number
from revl.targets.hooks import (
    Command,
    Description,
    Files,
    Lack,
    Limit,
    Refusal,
    Starter,
    hookimpl,
)
from revl.targets.names import Namer, camel_case, pascal_case, snake_case
from revl.targets.templates import templates

__all__ = [
    "POLICY_OPTIONS",
    "BadReply",
    "Command",
    "Description",
    "Diagnostic",
    "Files",
    "ForeignHosts",
    "HostError",
    "Lack",
    "Limit",
    "Namer",
    "Option",
    "Options",
    "Policy",
    "Refusal",
    "RevlError",
    "Starter",
    "UsageError",
    "cache_folder",
    "camel_case",
    "choice",
    "format_duration",
    "hookimpl",
    "parse_duration",
    "pascal_case",
    "printable",
    "snake_case",
    "templates",
    "whole_number",
]
