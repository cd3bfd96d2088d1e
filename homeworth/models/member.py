"""One fitted model with all that it needs to price prepared rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from pydantic import SerializeAsAny, ValidationInfo, field_validator, model_validator

from homeworth.archive import Array, Stored, needs_checks, require
from homeworth.errors import HomeworthError
from homeworth.models.estimator import Estimator, Fit, Task, View
from homeworth.models.predictor import Predictor
from homeworth.models.registry import estimator_type
from homeworth.models.target import TargetTransformer
from homeworth.numerics.blocks import spread_sample
from homeworth.params.sections import Train
from homeworth.sales.rows import Rows, Tag

_FOR_ALL: list[Tag] = ["number", "nullable", "place", "date", "flag", "one_hot", "code", "target"]
VIEWS: dict[View, list[Tag]] = {
    "trees": [*_FOR_ALL, "auto_code"],
    "smooth": [*_FOR_ALL, "auto_one_hot"],
}
_DIRECTIONS: dict[Tag, int] = {"up": 1, "down": -1}


class Member(Stored):
    name: str
    kind: str
    # The settings that were chosen, the stopping round among them.
    settings: dict[str, Any]
    columns: list[str]
    # For a kind that takes no missing values, what stands in for those that `impute` left.
    fills: Array | None
    target: TargetTransformer
    predictor: SerializeAsAny[Predictor]

    @field_validator("predictor", mode="before")
    @classmethod
    def _of_its_kind(cls, value: Any, info: ValidationInfo) -> Predictor:
        if isinstance(value, Predictor):
            return value
        kind = estimator_type(info.data["kind"])
        require(kind.is_storable, "a model's kind and a file of plain data")
        predictor = kind.predictor_type().model_validate(value, context=info.context)
        if needs_checks(info):
            predictor.check(len(info.data["columns"]))
        return predictor

    @model_validator(mode="after")
    def _fills_every_column(self) -> Self:
        require(self.fills is None or self.fills.shape == (len(self.columns),), "columns and fills")
        return self

    def predict(self, rows: Rows) -> np.ndarray:
        with _naming(self.name):
            predictions = self.predictor.predict(_matrix(rows, self.columns, self.fills))
        return self.target.inverse_transform(predictions, rows.meta)

    def with_smearing(self, factor: float) -> Self:
        target = self.target.model_copy(update={"smearing": factor})
        return self.model_copy(update={"target": target})


@dataclass(frozen=True)
class Candidate:
    """One estimator, and all else that its fit depends on besides the rows."""

    name: str
    kind: str
    estimator: Estimator
    train: Train
    seed: int

    @classmethod
    def of(cls, member: Member, train: Train, seed: int) -> Self:
        estimator = estimator_type(member.kind).parse(member.settings, f"models.{member.name}")
        return cls(member.name, member.kind, estimator, train, seed)

    def with_rounds(self, rounds: int) -> Self:
        return replace(self, estimator=self.estimator.with_rounds(rounds))

    def fit(
        self,
        rows: Rows,
        threads: int,
        eval_sets: Sequence[Rows] = (),
        warm_start: Predictor | None = None,
    ) -> tuple[Member, Fit]:
        estimator, metric = self.estimator, self.train.metric
        columns = rows.named(
            *VIEWS[estimator.view], *(_DIRECTIONS if estimator.can_be_constrained else ())
        )
        if not columns:
            raise HomeworthError(f"models.{self.name} has no column to learn from.")
        needs_fills = rows.named("nullable") and not estimator.allows_missing
        fills = _medians(rows, columns) if needs_fills else None
        scale = self.train.target if estimator.target == "auto" else estimator.target
        target = TargetTransformer.fit(scale, metric, rows.meta)
        task = Task(
            x=_matrix(rows, columns, fills),
            y=target.transform(rows.meta),
            metric=metric,
            seed=self.seed,
            threads=threads,
            eval_sets=[
                (_matrix(each, columns, fills), target.transform(each.meta)) for each in eval_sets
            ],
            warm_start=warm_start,
            directions=tuple(_DIRECTIONS.get(rows.tags[name], 0) for name in columns),
        )
        with _naming(self.name):
            fit = estimator.fit(task)
        member = Member(
            name=self.name,
            kind=self.kind,
            settings=estimator.model_dump(exclude_unset=True, by_alias=True),
            columns=columns,
            fills=fills,
            target=target,
            predictor=fit.predictor,
        )
        return member, fit


@contextmanager
def _naming(model: str) -> Iterator[None]:
    try:
        yield
    except HomeworthError as error:
        raise HomeworthError(f"models.{model}: {error}") from error.__cause__


def _matrix(rows: Rows, columns: list[str], fills: np.ndarray | None) -> np.ndarray:
    matrix = rows.matrix(columns, np.float32)
    return matrix if fills is None else np.where(np.isnan(matrix), fills, matrix)


def _medians(rows: Rows, columns: list[str]) -> np.ndarray:
    sample = rows.take(spread_sample(len(rows), 50_000)).matrix(columns, np.float32)
    known = [column[~np.isnan(column)] for column in sample.T]
    return np.array([np.median(values) if len(values) else 0 for values in known], dtype=np.float32)
