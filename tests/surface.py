"""The public surface, a fact to a line. A line that was ever released must stay true."""

import asyncio
import dataclasses
import inspect
from pathlib import Path

import click
import msgspec

import claude_mem
from claude_mem.backends.files.watcher import Change
from claude_mem.core import results
from claude_mem.core.errors import Problem
from claude_mem.core.session import Session, Turn
from claude_mem.core.settings import SETTING_FIELDS
from claude_mem.frontends import mcp
from claude_mem.frontends.cli import command_group
from claude_mem.frontends.http.app import create_app
from claude_mem.frontends.http.tokens import Tokens
from claude_mem.recall.filters import FilterOptions
from claude_mem.service.pool import Pool

FILE = Path(__file__).parents[1] / "fixtures" / "surface.txt"
PROTOCOLS = ("__enter__", "__exit__", "__aenter__", "__aexit__")


def recorded():
    return set(FILE.read_text("utf-8").splitlines()) if FILE.exists() else set()


def current():
    return {*_python(), *_results(), *_commands(), *_routes(), *_tools(), *_settings()}


def _python():
    for name in claude_mem.__all__:
        yield f"python {name}"
        public = getattr(claude_mem, name)
        if issubclass(public, Exception):
            yield from (f"python {name} is a {base.__name__}" for base in public.__mro__[1:-2])
    yield from _signature("Chat", claude_mem.Chat)
    for owner in (claude_mem.Memory, claude_mem.Chat):
        for name, method in inspect.getmembers(owner, callable):
            if name in PROTOCOLS or not name.startswith("_"):
                yield from _signature(f"{owner.__name__}.{name}", method)
    yield from (f"python filter {name}" for name in FilterOptions.__annotations__)


def _signature(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    yield _needs(f"python {name}", [p.name for p in named if p.default is p.empty])
    for place, parameter in enumerate(parameters, 1):
        position = f" at {place}" * (parameter.kind is parameter.POSITIONAL_OR_KEYWORD)
        yield f"python {name} takes {parameter.replace(annotation=parameter.empty)}{position}"


def _results():
    for name, kind in inspect.getmembers(results, inspect.isclass):
        if kind.__module__ == results.__name__ and issubclass(kind, msgspec.Struct):
            yield from (f"result {name}.{field.name}" for field in msgspec.structs.fields(kind))
    for kind in (Change, Problem, Session, Turn):
        yield from (f"result {kind.__name__}.{field.name}" for field in dataclasses.fields(kind))


def _commands():
    group = command_group()
    for name, command in {"": group, **group.commands}.items():
        subject = f"cmem {name}".strip()
        yield _needs(
            subject, [parameter.name for parameter in command.params if parameter.required]
        )
        for parameter in command.params:
            is_flag = isinstance(parameter, click.Option) and parameter.is_flag
            for spelling in (*parameter.opts, *parameter.secondary_opts):
                yield f"{subject} {'has' if is_flag else 'takes'} {spelling}"
            for choice in getattr(parameter.type, "choices", ()):
                yield f"{subject} takes {parameter.opts[-1]} {choice}"


def _routes():
    app = create_app(Pool(watch=False), Path(), Tokens(Path()), (), is_on_loopback=True)
    schemas = app.openapi()["components"]["schemas"]
    for path, methods in app.openapi()["paths"].items():
        for method, operation in methods.items():
            subject, parameters = f"{method.upper()} {path}", operation.get("parameters", [])
            yield _needs(subject, [one["name"] for one in parameters if one["required"]])
            yield from (f"{subject} takes {one['name']} in the {one['in']}" for one in parameters)
            for body in operation.get("requestBody", {}).get("content", {}).values():
                reference = body["schema"].get("anyOf", [body["schema"]])[0]["$ref"]
                yield from _fields(f"{subject} body", schemas[reference.rpartition("/")[2]])


def _tools():
    for tool in asyncio.run(mcp.create_server(Path(), Pool(watch=False)).list_tools()):
        yield from _fields(f"mcp {tool.name}", tool.input_schema)


def _settings():
    return (f"setting {name}" for name in SETTING_FIELDS)


def _fields(subject, schema):
    yield _needs(subject, schema.get("required", []))
    yield from (f"{subject} takes {name}" for name in schema["properties"])


def _needs(subject, names):
    return f"{subject} needs {', '.join(names) or 'nothing'}"
