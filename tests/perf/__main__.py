"""Runs every benchmark, or those named, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

scripts = sorted(
    path.stem
    for path in Path(__file__).parent.glob("[a-z]*.py")
    if '__name__ == "__main__"' in path.read_text()
)
if unknown := set(sys.argv[1:]) - set(scripts):
    sys.exit(f"No benchmark called {', '.join(unknown)}. There are: {', '.join(scripts)}.")
failed = []
for name in sys.argv[1:] or scripts:
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"tests.perf.{name}"]).returncode:
        failed.append(name)
sys.exit(f"These did not finish: {', '.join(failed)}" if failed else 0)
