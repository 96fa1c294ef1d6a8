"""A run's record: all that made its answers, with a version that changes when any of it does."""

import ast
import functools
import hashlib
import importlib.metadata
import importlib.util
import inspect
import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from factbench.client.answers import Json, as_json
from factbench.client.errors import is_the_agents

# A new key, as after running out of credit, does not make a new system.
_CREDENTIAL = re.compile(r"(?i)(^|_)(API)?(KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS)$")
# But a name such as `model_key` may hold a choice, which has no long random part as a key does.
_MAY_BE_A_CHOICE = re.compile(r"(?i)(^|(?<!API)_)KEY$")
_RANDOM_PART = re.compile(r"[A-Za-z0-9]{16}")
# Files that an agent reads its instructions or its settings from, and would not write to.
# JSON and text may as well be its cache or its log, so those are known by their names.
_PROMPT_OR_CONFIG = re.compile(
    r"(?i)[\w./ -]{0,200}(\.(md|j2|jinja2?|ya?ml|toml|ini|cfg|prompt)|prompt\w*\.txt"
    r"|(prompt|config|setting|param|system|instruction|template|example)s?[_-]?v?\d*\.(json|txt))"
)
# A file in such a folder may be chosen by a name that is put together as the agent runs.
_PROMPT_FOLDER = re.compile(r"(?i)([\w./ -]{0,200}/)?(prompt|config)s?(?=/|$)")

# What a program passes on to `run` changes how much is asked, and not what is answered.
_FOR_RUN = re.compile(
    r"(?<!\S)(--(budget|limit|concurrency|timeout|out|url|token|test.set)[= ]\S+"
    r"|--(dry.run|fresh|resume)|(calls|tokens|cost)=\S+)(?!\S)"
)


class _Module(NamedTuple):
    imports: list[ast.Import | ast.ImportFrom]
    strings: set[str]


def release() -> str:
    """Give the release of FactBenchmark, whether it or only its client is installed."""
    try:
        return importlib.metadata.version("factbench")
    except importlib.metadata.PackageNotFoundError:
        return importlib.metadata.version("factbench-client")


def short_hash(content: bytes | str) -> str:
    data = content if isinstance(content, bytes) else content.encode(errors="backslashreplace")
    return hashlib.sha256(data).hexdigest()[:12]


def make_record(system: str, **parts: Any) -> Json:
    """Record a system by name. Its `version` is the hash of the parts that are not empty."""
    params = parts.get("params", {})
    parts["params"] = {key: params[key] for key in params if not _CREDENTIAL.search(str(key))}
    secret = {str(key): str(params[key]) for key in params.keys() - parts["params"].keys()}
    parts["settings"] = parts.get("settings", {}) | _hashed_settings(secret)  # shown by name only
    parts = as_json({name: part for name, part in parts.items() if part})
    version = short_hash(json.dumps([system, parts], sort_keys=True))
    return {"system": system, "version": version, **parts, "release": release()}


def _hashed_settings(values: Mapping[str, str]) -> dict[str, str]:
    """Hash each value that may decide the answers, and leave out the credentials."""
    return {
        name: short_hash(value)
        for name, value in sorted(values.items())
        if not _CREDENTIAL.search(name)
        or (_MAY_BE_A_CHOICE.search(name) and not _RANDOM_PART.search(value))
    }


def agent_record(
    function: Callable[..., object], params: Mapping[str, Any], file: Path | None = None
) -> Json:
    """Record an agent's code, params and arguments, and the prompts and variables that it names.

    `file` is the agent's own file, and otherwise the program that is running. Files and variables
    are recorded as hashes, and never by their contents.
    """
    while isinstance(function, functools.partial):
        function = function.func
    defined = function if inspect.isroutine(function) else type(function)
    program = file or getattr(sys.modules["__main__"], "__file__", None)
    named = [program]
    with suppress(TypeError, OSError):
        named.append(inspect.getsourcefile(defined))
    paths = [Path(name).resolve() for name in named if name]
    starts = [path for path in paths if path.is_file() and (file or is_the_agents(str(path)))]
    modules = _local_modules(starts)
    names = {text for module in modules.values() for text in module.strings}
    files = set(modules)
    for path, module in modules.items():
        files.update(_named_files(path, module.strings))
    folder = starts[0].parent if starts else Path.cwd()
    settings = _hashed_settings({name: os.environ[name] for name in names & set(os.environ)})
    arguments = _FOR_RUN.sub("", " ".join(sys.argv[1:])).split()
    if arguments and program and is_the_agents(str(program)):  # a notebook's are its kernel's
        settings["the command line"] = short_hash(" ".join(arguments))
    return make_record(
        starts[0].name if starts else defined.__name__,
        code={_name(path, folder): short_hash(path.read_bytes()) for path in sorted(files)},
        function=f"{defined.__name__} {short_hash(source_of(defined))}",
        settings=settings,
        params=dict(params),
    )


def source_of(function: Callable[..., object]) -> str:
    """Give a function's source, which tells it from others in its file or in a notebook."""
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):
        return type(function).__qualname__


def differences(old: Json, new: Json) -> list[str]:
    """Name what differs between two records, such as a file, a variable or a param."""
    names = []
    for part in ("code", "settings", "params"):
        before, after = old.get(part, {}), new.get(part, {})
        names += [name for name in before | after if before.get(name) != after.get(name)]
    others = ("model", "endpoint", "prompt", "library")
    return names + [f"the {part}" for part in others if old.get(part) != new.get(part)]


def _local_modules(starts: list[Path]) -> dict[Path, _Module]:
    """Parse these files, and each of the author's own that they import, however late they do."""
    waiting = {*starts, *_loaded_from({path.parent for path in starts})}
    modules: dict[Path, _Module] = {}
    while waiting:
        path = waiting.pop().resolve()
        if path not in modules:
            modules[path] = _parse(path.read_bytes())
            waiting.update(_imported_by(path, modules[path]))
    return modules


@functools.cache
def _parse(source: bytes) -> _Module:
    module = _Module(imports=[], strings=set())
    with suppress(SyntaxError, ValueError):  # a broken file may never be imported
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module.imports.append(node)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                module.strings.add(node.value)
    return module


def _loaded_from(folders: set[Path]) -> Iterator[Path]:
    """Find the modules that are loaded from these folders, as some are imported by a name."""
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and file.endswith(".py") and is_the_agents(file):
            path = Path(file).resolve()
            if path.is_file() and not folders.isdisjoint(path.parents):
                yield path


def _imported_by(path: Path, module: _Module) -> Iterator[Path]:
    for node in module.imports:
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _files_of(alias.name.split("."))
        else:
            package = node.module.split(".") if node.module else []
            for alias in node.names:
                if not node.level:
                    yield from _files_of([*package, alias.name])
                elif node.level <= len(path.parents):
                    yield from _files_under(path.parents[node.level - 1], [*package, alias.name])


def _files_of(dotted_name: list[str]) -> Iterator[Path]:
    """Find the author's files that importing this name would run, without running them."""
    top, *rest = dotted_name
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return
    if spec is None or top == "factbench":
        return
    if spec.origin and spec.origin.endswith(".py") and is_the_agents(spec.origin):
        yield Path(spec.origin)
    for folder in filter(is_the_agents, spec.submodule_search_locations or ()):
        yield from _files_under(Path(folder), rest)


def _files_under(folder: Path, dotted_name: list[str]) -> Iterator[Path]:
    for part in dotted_name:
        yield from filter(Path.is_file, [folder / f"{part}.py", folder / part / "__init__.py"])
        folder /= part


def _named_files(path: Path, strings: set[str]) -> Iterator[Path]:
    """Find the prompts and config files that a module names, beside it or in the working folder."""
    folders = {found[0] for found in map(_PROMPT_FOLDER.match, strings) if found}
    for place in (path.parent, Path()):
        files = [place / name for name in filter(_PROMPT_OR_CONFIG.fullmatch, strings)]
        files += [file for folder in folders for file in (place / folder).glob("[!.]*")]
        yield from (file.resolve() for file in files if file.is_file())


def _name(path: Path, folder: Path) -> str:
    """Name a file from the agent's folder, so that moving the whole project changes nothing."""
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()
