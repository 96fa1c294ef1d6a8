import re
from pathlib import Path


def readme_agent(folder):
    """The README's agent, saved exactly as printed."""
    readme = (Path(__file__).parents[3] / "README.md").read_text(encoding="utf-8")
    code = re.search(r"^## Write an agent\n.*?^```python\n(.*?)^```", readme, re.S | re.M)[1]
    (file := folder / "agent.py").write_text(code, encoding="utf-8")
    return file
