"""A report as one page that loads nothing else."""

from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from scoring.metrics import wording
from scoring.metrics.breakdowns import costliest_mistakes
from scoring.metrics.evaluation import Evaluation


def report_page(
    test_set: str, runs: Mapping[str, Evaluation], comparison: wording.Report | None = None
) -> str:
    """One run by name, or two with their comparison. The page shows gold labels."""
    templates = Environment(
        loader=PackageLoader("scoring.metrics"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["score"] = lambda value: f"{value:.3f}".replace("-", "−")
    templates.filters["signed"] = lambda value: f"{value:+.3f}".replace("-", "−")
    templates.filters["percent"] = lambda share: f"{min(1, max(0, share)):.0%}"
    templates.filters["extent"] = lambda share: f"{min(1, max(0, share)):.1%}"
    templates.filters["words"] = lambda name: (name or "no answer").replace("_", " ")
    return templates.get_template("report.html").render(
        test_set=test_set,
        runs=runs,
        comparison=comparison,
        wording=wording,
        costliest_mistakes=costliest_mistakes,
    )
