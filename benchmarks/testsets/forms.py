"""The admin's forms for loading a test set and changing one."""

from typing import Any

from django import forms

from benchmarks.models import Benchmark
from benchmarks.testsets.models import TestSet
from benchmarks.testsets.services import loading
from claims.errors import InputError
from scoring.metrics.gold_files import GOLD_COLUMNS, read_gold
from scoring.metrics.items import GoldItem

SETTINGS = ["hidden_gold", "daily_runs", "judge", "bertscore"]


class Pairs(forms.CharField):
    """Lines of NAME=VALUE, as `factbench evaluate` takes them."""

    widget = forms.Textarea(attrs={"rows": 2})

    def clean(self, value: Any) -> dict[str, str]:
        pairs = {}
        for line in filter(str.strip, super().clean(value).splitlines()):
            name, _, meaning = map(str.strip, line.partition("="))
            if not name or not meaning:
                raise forms.ValidationError(f"“{line[:60]}” is not of the form NAME=VALUE.")
            pairs[name] = meaning
        return pairs


class NewTestSetForm(forms.ModelForm):
    gold_file = forms.FileField(
        required=False,
        help_text="TrendFact, AVeriTeC, FEVER, SciFact, Climate-FEVER or LIAR as published, or any "
        "table with a claim and a label.",
    )
    benchmark = forms.ModelChoiceField(
        Benchmark.objects.exclude(finalised_at=None),
        required=False,
        label="Or a final benchmark",
        help_text="Its own consensus becomes the gold, for each claim that it settled.",
    )
    columns = Pairs(
        required=False,
        help_text=f"One a line, as in label=ruling. The fields: {', '.join(GOLD_COLUMNS)}.",
    )
    meanings = Pairs(required=False, label="Labels", help_text="One a line, as in 1=supported.")

    gold: list[GoldItem]

    class Meta:
        model = TestSet
        fields = ["title", "slug", "description", "benchmark", *SETTINGS]

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        given = self.cleaned_data
        if bool(given["gold_file"]) == bool(given["benchmark"]):
            raise forms.ValidationError({"gold_file": "Give either a file or a benchmark."})
        try:
            self.gold = self._read(given)
            planned = TestSet(**{name: given[name] for name in ("benchmark", *SETTINGS)})
            loading.check_gold(planned, self.gold)
        except InputError as error:
            self.add_error(error.field or "gold_file", error.message)

    def _read(self, given: dict[str, Any]) -> list[GoldItem]:
        if not (file := given["gold_file"]):
            return loading.consensus_gold(given["benchmark"])
        return read_gold(
            file.read(), name=file.name, columns=given["columns"], labels=given["meanings"]
        )
