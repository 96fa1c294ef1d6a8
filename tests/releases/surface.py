"""The public surface as lines of text: commands and flags, routes and fields, Python names."""

import argparse
import inspect
from importlib import import_module

from drf_spectacular.generators import SchemaGenerator

from factbench.cli import COMMANDS
from tests.routes import routes

MODULES = ("factbench.client", "factbench.metrics")
PAGES = ("/", "/join/", "/rate/", "/data/", "/healthz", "/admin/")
PAGE_PREFIXES = ("/benchmarks/", "/claims/", "/agents/", "/test-sets/", "/data/", "/how-it-works/")


def surface():
    return {*_commands(), *_pages(), *_api(), *_python()}


def _commands():
    def flags(name, parser):
        yield f"command {name}"
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction):
                for word, subparser in action.choices.items():
                    yield from flags(f"{name} {word}", subparser)
            yield from (f"command {name} {flag}" for flag in action.option_strings)

    for name in COMMANDS:
        parser = argparse.ArgumentParser(add_help=False)
        import_module(f"factbench.commands.{name}").add_arguments(parser)
        yield from flags(name, parser)


def _pages():
    return (
        f"page {route}"
        for route, _ in routes()
        if route in PAGES or route.startswith(PAGE_PREFIXES)
    )


def _api():
    schema = SchemaGenerator().get_schema(public=True)
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            yield f"route {method.upper()} {path}"
            for parameter in operation.get("parameters", []):
                if parameter["in"] != "path":
                    yield f"route {method.upper()} {path} {parameter['name']}"
    for name, component in schema["components"]["schemas"].items():
        yield from (f"field {name}.{field}" for field in component.get("properties", []))


def _python():
    def arguments(name, thing):
        yield f"python {name}"
        if inspect.isfunction(thing) or inspect.ismethod(thing):
            for position, parameter in enumerate(inspect.signature(thing).parameters.values()):
                where = f"{position}: " if parameter.kind < parameter.KEYWORD_ONLY else ""
                if parameter.name != "self":
                    yield f"python {name}({where}{parameter.name})"

    for module in map(import_module, MODULES):
        for name in module.__all__:
            thing, full = getattr(module, name), f"{module.__name__}.{name}"
            yield from arguments(full, thing)
            if inspect.isclass(thing):
                for member in {*vars(thing), *getattr(thing, "__annotations__", ())}:
                    if member == "__init__" or not member.startswith("_"):
                        yield from arguments(f"{full}.{member}", getattr(thing, member, None))
