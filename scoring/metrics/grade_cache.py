"""Grades already given, kept as lines of a hash and a digit. The file holds none of the texts."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from threading import Lock

from scoring.metrics.grades import Case


class GradeCache:
    def __init__(self, path: Path | None, judge: str) -> None:
        self._path, self._judge, self._lock = path and Path(path), judge, Lock()
        self._grades: dict[str, int] = {}
        if self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch()
            # A line that a killed run left half-written matches nothing.
            lines = re.findall(r"(?m)^([0-9a-f]{64}) ([1-5])$", self._path.read_text("latin-1"))
            self._grades = {key: int(grade) for key, grade in lines}

    def lacking(self, cases: Iterable[Case]) -> list[Case]:
        return [case for case in dict.fromkeys(cases) if self._key(case) not in self._grades]

    def get(self, case: Case) -> int:
        return self._grades[self._key(case)]

    def put(self, case: Case, grade: int) -> None:
        key = self._key(case)
        with self._lock:
            self._grades[key] = grade
            if self._path:
                with self._path.open("a", encoding="ascii") as file:
                    file.write(f"\n{key} {grade}")

    def _key(self, case: Case) -> str:
        return hashlib.sha256(json.dumps([self._judge, vars(case)]).encode()).hexdigest()
