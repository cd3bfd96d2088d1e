"""One fitted model with all that it needs to price prepared rows."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from pydantic import SerializeAsAny, ValidationInfo, field_validator, model_validator

from homeworth.archive import Array, Stored, require
from homeworth.errors import HomeworthError
from homeworth.models.estimator import Estimator, Fit, Task, View
from homeworth.models.predictor import Predictor
from homeworth.models.registry import estimator_type
from homeworth.models.target import Target
from homeworth.numerics.blocks import spread_sample
from homeworth.params.sections import Train
from homeworth.sampling.rows import Rows, Tag

_FOR_ALL: list[Tag] = ["number", "gappy", "place", "date", "flag", "one_hot", "code", "target"]
VIEWS: dict[View, list[Tag]] = {
    "trees": [*_FOR_ALL, "auto_code"],
    "smooth": [*_FOR_ALL, "auto_one_hot"],
}


class Member(Stored):
    name: str
    kind: str
    # The settings that were chosen, the stopping round among them.
    settings: dict[str, Any]
    columns: list[str]
    # For a kind that takes no gaps, what stands in for those that `impute` left.
    fills: Array | None
    target: Target
    predictor: SerializeAsAny[Predictor]

    @field_validator("predictor", mode="before")
    @classmethod
    def _of_its_kind(cls, value: Any, info: ValidationInfo) -> Predictor:
        if isinstance(value, Predictor):
            return value
        predictor = (
            estimator_type(info.data["kind"])
            .predictor_type()
            .model_validate(value, context=info.context)
        )
        predictor.check(len(info.data["columns"]))
        return predictor

    @model_validator(mode="after")
    def _fills_every_column(self) -> Self:
        require(self.fills is None or self.fills.shape == (len(self.columns),), "columns and fills")
        return self

    def estimates(self, rows: Rows) -> np.ndarray:
        return self.target.prices(
            self.predictor.predict(_matrix(rows, self.columns, self.fills)), rows.facts
        )

    def smeared(self, factor: float) -> Self:
        return self.model_copy(
            update={"target": self.target.model_copy(update={"smearing": factor})}
        )


@dataclass(frozen=True)
class Recipe:
    """All that a fit depends on besides its rows."""

    name: str
    kind: str
    estimator: Estimator
    train: Train
    seed: int

    @classmethod
    def of(cls, member: Member, train: Train, seed: int) -> "Recipe":
        estimator = estimator_type(member.kind).parse(member.settings, f"models.{member.name}")
        return cls(member.name, member.kind, estimator, train, seed)

    def with_rounds(self, rounds: int) -> "Recipe":
        return replace(self, estimator=self.estimator.with_rounds(rounds))

    def fit(
        self,
        rows: Rows,
        threads: int,
        watched: tuple[Rows, ...] = (),
        resumed: Predictor | None = None,
    ) -> tuple[Member, Fit]:
        estimator, metric = self.estimator, self.train.metric
        columns = rows.named(*VIEWS[estimator.view])
        if not columns:
            raise HomeworthError(f"models.{self.name} has no column to learn from.")
        fills = None if estimator.takes_gaps or not rows.named("gappy") else _medians(rows, columns)
        target = Target.fit(
            self.train.target if estimator.target == "auto" else estimator.target,
            metric,
            rows.facts,
        )
        sets = [(_matrix(each, columns, fills), target.of(each.facts)) for each in (rows, *watched)]
        try:
            fit = estimator.fit(Task(*sets[0], metric, self.seed, threads, sets[1:], resumed))
        except HomeworthError as error:
            raise HomeworthError(f"models.{self.name}: {error}") from None
        member = Member(
            name=self.name,
            kind=self.kind,
            settings=estimator.model_dump(exclude_unset=True),
            columns=columns,
            fills=fills,
            target=target,
            predictor=fit.predictor,
        )
        return member, fit


def _matrix(rows: Rows, columns: list[str], fills: np.ndarray | None) -> np.ndarray:
    matrix = rows.matrix(columns, np.float32)
    return matrix if fills is None else np.where(np.isnan(matrix), fills, matrix)


def _medians(rows: Rows, columns: list[str]) -> np.ndarray:
    sample = rows.take(spread_sample(len(rows), 50_000)).matrix(columns, np.float32)
    known = [column[~np.isnan(column)] for column in sample.T]
    return np.array([np.median(values) if len(values) else 0 for values in known], dtype=np.float32)
