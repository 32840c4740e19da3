"""Serve one skill.py to the agent, one JSON object a line, one request at a time.

Requests have an "op": load, call or command. Each is answered by any number of "log"
messages and then one "result" or "error". Before the first comes the line READY. A command
may also send "ask" or "save", which the agent answers with a "result" or "error" of its own.
While a request takes long, "at" messages say which line of the skill it is at.
"""

import json
import os
import re
import sys
import threading
import time
import types
from collections.abc import Awaitable, Iterable, Iterator
from importlib import machinery
from itertools import islice
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import asyncio

READY = b"\nagent-code host ready\n"
MAX_TEXT = 60_000
MAX_EXPORTS = 300_000

Json = dict[str, Any]
Place = tuple[str, int | None]


class ContractError(Exception):
    """The skill, or a request to it, does not fit the skill.py contract."""


class Channel:
    """The pipes to the agent, moved to where print() and input() cannot reach them."""

    def __init__(self) -> None:
        self.requests = os.fdopen(os.dup(0), "rb")
        self.replies = os.fdopen(os.dup(1), "wb")
        self.lock = threading.Lock()
        self.pid = os.getpid()
        self.request: Json | None = None
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self.replies.write(READY)
        self.replies.flush()

    def send(self, request: Json, message: Json, *, last: bool) -> None:
        """Drop what comes from a fork, or from a thread whose request is over."""
        if os.getpid() != self.pid:
            if last:
                os._exit(0)
            return
        with self.lock:
            if request is self.request:
                self.replies.write(json.dumps(message).encode() + b"\n")
                self.replies.flush()
                self.request = None if last else request


class Console:
    """The log that a command's handler gets."""

    def __init__(self, channel: Channel, request: Json) -> None:
        self._channel = channel
        self._request = request

    def __call__(self, text: object = "", style: object = None) -> None:
        message = {"log": clip(str(text), MAX_TEXT), "style": str(style or "")[:100]}
        self._channel.send(self._request, message, last=False)

    def ask_secret(self, prompt: object) -> str | None:
        return self._consult({"ask": str(prompt)[:500]}).get("result") or None

    def save_settings(self, values: Json, secrets: Json | None = None) -> None:
        saved = {"values": values, "secrets": secrets or {}}
        texts = {part: {str(k): str(v) for k, v in saved[part].items()} for part in saved}
        if error := self._consult({"save": texts}).get("error"):
            raise RuntimeError(error)

    def _consult(self, message: Json) -> dict[str, str]:
        on_main_thread = threading.current_thread() is threading.main_thread()
        if not on_main_thread or self._request is not self._channel.request:
            raise RuntimeError("this works only in the command's own handler, while it runs")
        self._channel.send(self._request, message, last=False)
        reply: dict[str, str] = json.loads(self._channel.requests.readline())
        return reply


class Host:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.workspace = os.getcwd()
        self.channel = Channel()
        self.module = types.ModuleType("skill")
        self.loop: asyncio.AbstractEventLoop | None = None
        self.busy = threading.Event()
        self.called: Any = None

    def serve(self) -> None:
        operations = {"load": self.load, "call": self.call, "command": self.command}
        threading.Thread(target=self.watch, daemon=True).start()
        for line in self.channel.requests:
            request = self.channel.request = json.loads(line)
            self.busy.set()
            try:
                self.reset()
                reply = {"result": operations[request["op"]](request)}
            except BaseException as error:
                reply = {"error": clip(self.explain(error), 4_000)}
            self.busy.clear()
            self.channel.send(request, reply, last=True)

    def watch(self) -> None:
        """Report where a slow request is, since a skill that is killed can no longer tell."""
        reported = None
        while self.busy.wait():
            request = self.channel.request
            time.sleep(0.2)
            place = self.own_place(stack_of(threading.main_thread()))
            if request and place and (id(request), place) != reported:
                reported = id(request), place
                self.channel.send(request, {"at": place}, last=False)

    def reset(self) -> None:
        """Undo what an earlier call did to the working folder and the standard streams."""
        self.called = None
        os.chdir(self.workspace)
        sys.stdin = stream(0, "r")
        sys.stdout = stream(1, "w")
        sys.stderr = stream(2, "w")

    def load(self, request: Json) -> str:
        path = os.path.join(self.folder, request["name"])
        sys.argv = [path]
        ignore_bytecode(self.folder)
        sys.path.insert(0, self.folder)
        if adapter := request.get("adapter"):
            exec(compile(adapter, "<adapter>", "exec", dont_inherit=True), vars(self.module))
            self.module.adapt(self, path)
        else:
            self.module = self.run("skill", path)

        about = self.export("SKILL", {})
        exports: Json = {
            "name": str(about.get("name") or ""),
            "description": str(about.get("description") or ""),
            "tools": list(self.tools().values()),
            "commands": [describe_command(*item) for item in self.commands().items()],
            "confirmed": [name for name, tool in self.tools().items() if tool["confirm"]] or None,
        }
        if adapter:
            exports["extra"] = self.export("EXTRA", {})
        try:
            text = json.dumps(exports, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
        except (TypeError, ValueError) as error:
            raise ContractError(f"TOOL_SCHEMAS cannot be written as JSON: {error}") from None
        if len(text) > MAX_EXPORTS:
            raise ContractError(f"its schemas and descriptions are over {MAX_EXPORTS} characters")
        return text

    def run(self, name: str, path: str) -> types.ModuleType:
        """Import a file as a package, so that relative imports find the files beside it too."""
        module = sys.modules[name] = types.ModuleType(name)
        module.__spec__ = machinery.ModuleSpec(name, None, origin=path, is_package=True)
        module.__file__, module.__package__, module.__path__ = path, name, [self.folder]
        with open(path, "rb") as file:
            source = file.read()
        if b"\0" in source:
            raise ContractError(f"{os.path.basename(path)} is not UTF-8; save it in that encoding")
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        return module

    def export(self, name: str, empty: Any) -> Any:
        value = getattr(self.module, name, None)
        if isinstance(value, tuple):
            value = list(value)
        if value is not None and not isinstance(value, type(empty)):
            raise ContractError(f"{name} must be a {type(empty).__name__}")
        return value or empty

    def tools(self) -> dict[str, Json]:
        tools: dict[str, Json] = {}
        for index, schema in enumerate(self.export("TOOL_SCHEMAS", [])):
            tool = describe_tool(index, schema)
            name = tool["name"]
            if name in tools:
                raise ContractError(f"TOOL_SCHEMAS has the tool {name} twice")
            if not callable(self.export("TOOL_CALLABLES", {}).get(name)):
                raise ContractError(f"TOOL_CALLABLES has no function for the tool {name}")
            tools[name] = tool
        return tools

    def commands(self) -> Json:
        return {str(name).lstrip("/"): entry for name, entry in self.export("COMMANDS", {}).items()}

    def call(self, request: Json) -> str:
        self.called = self.export("TOOL_CALLABLES", {}).get(request["name"])
        if self.called is None:
            raise ContractError(f"it has no tool {request['name']}")
        result = self.finish(self.called(**request["arguments"]))
        if not isinstance(result, str):
            result = json.dumps(result, ensure_ascii=False, default=plain)
        return clip(result, MAX_TEXT, request["skill"])

    def command(self, request: Json) -> str:
        entry = self.commands().get(request["name"].lstrip("/"))
        if entry is None:
            raise ContractError(f"it has no command {request['name']}")
        self.called, console = entry["handler"], Console(self.channel, request)
        result = self.finish(self.called(request.get("args", []), console))
        return clip(result, MAX_TEXT) if isinstance(result, str) else ""

    def finish(self, result: Any) -> Any:
        """Await a result, always on one loop, since a skill may keep connections between calls."""
        if not isinstance(result, Awaitable):
            return result
        import asyncio  # Slow to import, and most skills never need it.

        if self.loop is None or self.loop.is_closed():
            self.loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self.loop)
        return self.loop.run_until_complete(result)

    def explain(self, error: BaseException) -> str:
        """Name the error, and the last line of the skill's own code that it passed through.

        This imports nothing, since a file of the skill's could stand in for any module.
        """
        if isinstance(error, ContractError):
            return str(error)
        if isinstance(error, SystemExit) and isinstance(error.code, str) and error.code:
            return error.code
        # A function that does not take the arguments given is never entered.
        code = getattr(self.called, "__code__", None)
        places: list[Place] = [(code.co_filename, code.co_firstlineno)] if code else []
        trace = error.__traceback__
        while trace:
            places.append((trace.tb_frame.f_code.co_filename, trace.tb_lineno))
            trace = trace.tb_next
        if isinstance(error, SyntaxError) and error.filename:
            places.append((error.filename, error.lineno))
        text = summary(error) + self.advice(error)
        place = self.own_place(reversed(places))
        return f"{place}: {text}" if place else text

    def advice(self, error: BaseException) -> str:
        if isinstance(error, ImportError | AttributeError):
            for word in summary(error).split("'")[1::2]:
                name = word.partition(".")[0]
                path = os.path.join(self.folder, f"{name}.py")
                if name in sys.stdlib_module_names and os.path.exists(path):
                    return f"; {name}.py has the name of a standard module, so rename it"
        if isinstance(error, ModuleNotFoundError):
            return f"; declare it in a PEP 723 block, or install it for {sys.executable}"
        return ""

    def own_place(self, innermost_first: Iterable[Place]) -> str | None:
        for path, line in innermost_first:
            if path.startswith(os.path.join(self.folder, "")):
                return f"{os.path.relpath(path, self.folder)}, line {line}"
        return None


def ignore_bytecode(folder: str) -> None:
    """Have imports from the folder compile its source, which is what was signed and reviewed.

    Python would trust any cache there. Modules elsewhere keep theirs, so that a start stays quick.
    """
    tops = tuple(os.path.join(top, "") for top in (folder, os.path.realpath(folder)))
    get_cached_code = machinery.SourceFileLoader.get_code

    def is_inside(path: str) -> bool:
        return os.path.join(os.path.abspath(path), "").startswith(tops)

    def get_code(loader: machinery.SourceFileLoader, name: str) -> types.CodeType | None:
        if not is_inside(loader.path):
            return get_cached_code(loader, name)
        return compile(loader.get_data(loader.path), loader.path, "exec", dont_inherit=True)

    def find_no_bytecode(path: str) -> machinery.FileFinder:
        if not is_inside(path) or not os.path.isdir(path or "."):
            raise ImportError("this is for Python's own finders")
        return machinery.FileFinder(
            path,
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
        )

    machinery.SourceFileLoader.get_code = get_code  # type: ignore[assignment]
    sys.path_hooks.insert(0, find_no_bytecode)
    for path in list(filter(is_inside, sys.path_importer_cache)):
        del sys.path_importer_cache[path]


def stack_of(thread: threading.Thread) -> list[Place]:
    places: list[Place] = []
    frame = sys._current_frames().get(thread.ident or 0)
    while frame:
        places.append((frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    return places


def summary(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"it called sys.exit({error.code!r})"
    try:
        text = str(error.msg if isinstance(error, SyntaxError) else error)
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def plain(value: Any) -> object:
    """Give JSON what it has no form for."""
    if isinstance(value, set | frozenset | Iterator):
        return list(islice(value, MAX_TEXT))
    if fields := getattr(type(value), "__dataclass_fields__", None):
        return {name: getattr(value, name) for name in fields if hasattr(value, name)}
    return str(value)


def stream(descriptor: int, mode: str) -> Any:
    return open(descriptor, mode, 1, "utf-8", "backslashreplace", closefd=False)


def clip(text: str, limit: int, source: str = "the skill") -> str:
    if len(text) <= limit:
        return text
    # A word that may be a token goes whole, since the agent could not mask a part of one.
    kept = re.sub(r"(?<![\w-])(?=[\w-]*\d)[\w-]{16,2000}\Z", "", text[:limit], flags=re.ASCII)
    return f"{kept}\n[cut: {source} gave {len(text)} characters, and the limit is {limit}]"


def describe_tool(index: int, schema: object) -> Json:
    function = schema.get("function", schema) if isinstance(schema, dict) else None
    if not isinstance(function, dict) or not isinstance(name := function.get("name"), str):
        raise ContractError(f'TOOL_SCHEMAS[{index}] must be {{"function": {{"name": ...}}}}')
    # Providers refuse the whole request when one tool's name breaks this rule.
    if not (name.isascii() and name.replace("_", "a").replace("-", "a").isalnum()) or name[64:]:
        raise ContractError(f"the tool name {name!r} must be 1 to 64 letters, digits, _ or -")
    parameters = function.get("parameters") or {"properties": {}}
    if not isinstance(parameters, dict) or parameters.get("type", "object") != "object":
        raise ContractError(f"the parameters of the tool {name} must be a schema of type object")
    return {
        "name": name,
        "description": str(function.get("description") or ""),
        "parameters": {"type": "object", **parameters},
        "confirm": isinstance(schema, dict) and bool(schema.get("confirm")),
    }


def describe_command(name: str, entry: object) -> Json:
    if not isinstance(entry, dict) or not callable(entry.get("handler")):
        raise ContractError(f'COMMANDS[{name!r}] must be a dict with a "handler" function')
    aliases = entry.get("aliases") or []
    return {
        "name": name,
        "description": str(entry.get("description") or ""),
        "aliases": [aliases] if isinstance(aliases, str) else [str(alias) for alias in aliases],
    }


if __name__ == "__main__":
    Host(sys.argv[2]).serve()
    # The agent has gone. An ordinary exit would wait for the skill's threads.
    os._exit(0)
