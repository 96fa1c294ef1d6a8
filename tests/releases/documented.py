"""The examples in a release's user docs: collecting them, and running them as a reader would."""

import json
import re
import runpy
import shlex
import subprocess
from pathlib import Path

from factbench.cli import main

FOLDER = Path(__file__).parent / "examples"
FENCED = re.compile(r"^```(sh|console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# These pages set up a machine or a checkout. `make wheel` and `make test-postgres` do as they say.
PAGES_LEFT_OUT = ("architecture.md", "compatibility.md", "deploying.md", "performance.md")
# A command or Python example that holds one of these is not run, for the reason given.
NOT_RUN = {
    "factbench serve": "It never ends. test_first_five_minutes.py runs it.",
    "factbench baseline retrieval": "It was withdrawn in 1.2.0, with an upgrade step.",
    "--judge local": "It needs the ml extra.",
    "--python agent-env": "It needs a second environment. `make wheel` runs it.",
    "ask_my_model": "It is a sketch around the reader's own code.",
    "request_body": "It is a sketch around the reader's own code.",
}


def collect(root):
    """Return the code examples of each page of a checkout's docs, as [language, code] pairs."""
    pages = [root / "README.md", *sorted((root / "docs").glob("*.md"))]
    found = {
        page.name: [list(pair) for pair in FENCED.findall(page.read_text(encoding="utf-8"))]
        for page in pages
        if page.name not in PAGES_LEFT_OUT
    }
    return {page: examples for page, examples in found.items() if examples}


def record(root, release):
    text = json.dumps(collect(root), ensure_ascii=False, indent=1)
    with (FOLDER / f"{release}.json").open("x", encoding="utf-8") as file:
        file.write(f"{text}\n")


def recorded():
    """Return each release's examples, by its number."""
    return {path.stem: json.loads(path.read_bytes()) for path in sorted(FOLDER.glob("*.json"))}


class Reader:
    """Follows one page from top to bottom, in the current folder.

    Args:
        blanks: What to put in place of the page's addresses and placeholders.
        between_steps: Called after each command or example, to do what the page leaves to others.
    """

    def __init__(self, blanks, between_steps):
        self.blanks, self.between_steps = blanks, between_steps
        self.variables = {"__name__": "__main__"}

    def follow(self, language, code):
        for blank, filling in self.blanks.items():
            code = code.replace(blank, filling)
        if language == "python":
            self._python(code)
        elif "curl " in code:
            strict = 'set -euo pipefail; curl() { command curl --fail "$@"; }\n'
            if self._is_run(code):
                subprocess.run(["bash", "-c", strict + code], check=True)
        else:
            for line in code.replace("\\\n", " ").splitlines():
                self._command(line.removeprefix("$ "))
        self.between_steps()

    def _python(self, code):
        if self._is_run(code):
            if "def check(" in code:
                Path("agent.py").write_text(code, encoding="utf-8")
            _until_idle(exec, code, self.variables)

    def _command(self, line):
        """Run the product's commands. Other lines are output, or settings that the test makes."""
        line = re.sub(r"^(\w+=\S+ )+", "", line)
        if line.startswith("python agent.py"):
            _until_idle(runpy.run_path, "agent.py", run_name="__main__")
        elif line.startswith("factbench ") and self._is_run(line):
            assert _until_idle(main, shlex.split(line, comments=True)[1:]) in (0, None), line
            self.between_steps()

    def _is_run(self, code):
        """Leave out what NOT_RUN lists, and what names an address that is not the test's own."""
        own = tuple(filling for filling in self.blanks.values() if filling.startswith("http"))
        is_local = all(address.startswith(own) for address in re.findall(r"https?://\S+", code))
        return is_local and not any(mark in code for mark in NOT_RUN)


class Idle(BaseException):
    """A live agent has nothing left to do, which is when its owner would stop it."""


def _until_idle(function, *arguments, **keywords):
    try:
        return function(*arguments, **keywords)
    except Idle:
        return None
