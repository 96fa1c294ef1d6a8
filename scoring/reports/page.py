"""What every report's page shares: one file that loads nothing else."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from scoring.scorecard.figures import FIGURES


def render(template: str, **context: Any) -> str:
    templates = Environment(
        loader=PackageLoader("scoring.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["score"] = lambda value: f"{value:.3f}".replace("-", "−")
    templates.filters["signed"] = lambda value: f"{value:+.3f}".replace("-", "−")
    templates.filters["percent"] = lambda share: f"{min(1, max(0, share)):.0%}"
    templates.filters["extent"] = lambda share: f"{min(1, max(0, share)):.1%}"
    templates.filters["words"] = in_words
    templates.globals |= {"FIGURES": FIGURES, **context}
    return templates.get_template(template).render()


def in_words(name: str | None) -> str:
    return (name or "no answer").replace("_", " ")
