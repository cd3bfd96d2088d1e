"""A decision tree and a random forest: fitted by scikit-learn, kept as plain arrays."""

from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from homeworth.archive import Array, require
from homeworth.errors import HomeworthError
from homeworth.libraries import import_in_turn
from homeworth.models.estimator import Estimator, Fit, Task, View
from homeworth.models.predictor import Predictor
from homeworth.numerics.blocks import cores, in_blocks
from homeworth.params.section import Count, NonNegative, Share, key

LEAF = -1
AtLeastTwo = Annotated[int, Field(ge=2)]


class Trees(Predictor):
    """All trees' nodes end to end. `value` is a leaf's prediction, or a fork's threshold."""

    roots: Array
    left: Array
    right: Array
    column: Array
    value: Array
    missing_go_left: Array

    @classmethod
    def of(cls, fitted: list[Any]) -> "Trees":
        trees = [each.tree_ for each in fitted]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(tree, name).ravel() for tree in trees])

        is_leaf, shift = joined("children_left") == LEAF, np.repeat(roots, sizes)
        return cls(
            roots=roots,
            left=np.where(is_leaf, LEAF, joined("children_left") + shift).astype(np.int32),
            right=np.where(is_leaf, LEAF, joined("children_right") + shift).astype(np.int32),
            column=np.where(is_leaf, 0, joined("feature")).astype(np.int16),
            value=np.where(is_leaf, joined("value"), joined("threshold")),
            missing_go_left=joined("missing_go_to_left").astype(bool),
        )

    def predict(self, x: np.ndarray) -> np.ndarray:
        size = max(200_000 // len(self.roots), 1)
        return in_blocks(lambda rows: self._walk(x[rows]), len(x), size, cores())

    def _walk(self, x: np.ndarray) -> np.ndarray:
        nodes = np.repeat(self.roots, len(x))
        walking = np.flatnonzero(self.left[nodes] != LEAF)
        while len(walking):
            forks = nodes[walking]
            values = x[walking % len(x), self.column[forks]]
            go_left = (values <= self.value[forks]) | (
                np.isnan(values) & self.missing_go_left[forks]
            )
            nodes[walking] = children = np.where(go_left, self.left[forks], self.right[forks])
            walking = walking[self.left[children] != LEAF]
        return self.value[nodes].reshape(len(self.roots), len(x)).mean(axis=0)

    def check(self, width: int) -> None:
        require(self.value.shape == self.missing_go_left.shape == self.left.shape, "the tree nodes")
        require(
            self.missing_go_left.dtype == bool and self.roots.dtype.kind == "i", "the tree's types"
        )
        require(self.roots.ndim == 1 and len(self.roots), "the trees")
        require(((self.roots >= 0) & (self.roots < len(self.left))).all(), "the tree roots")
        check_nodes(self.left, self.right, self.column, width)


def check_nodes(left: np.ndarray, right: np.ndarray, column: np.ndarray, width: int) -> None:
    """Children come after their parent, so that every walk ends."""
    require(left.ndim == 1 and left.shape == right.shape == column.shape, "the tree nodes")
    require({left.dtype.kind, right.dtype.kind, column.dtype.kind} == {"i"}, "the tree's types")
    forks = np.flatnonzero(left != LEAF)
    for children in (left[forks], right[forks]):
        require(((children > forks) & (children < len(left))).all(), "a tree's branches")
    require(((column[forks] >= 0) & (column[forks] < width)).all(), "a tree's columns")


class _TreeSettings(Estimator):
    view: ClassVar[View] = "trees"
    allows_missing: ClassVar[bool] = True

    criterion: Literal["squared_error", "absolute_error", "poisson"] = key(
        "squared_error", "what a split reduces"
    )
    max_depth: Count | None = key(None, "the most splits on the way to a leaf")
    max_leaf_nodes: AtLeastTwo | None = key(None, "the most leaves")
    min_samples_split: AtLeastTwo | Share = key(2, "the fewest rows, or share of them, to split")
    min_samples_leaf: Count | Annotated[float, Field(gt=0, lt=1)] = key(
        1, "the fewest rows, or share of them, in a leaf"
    )
    min_weight_fraction_leaf: Annotated[float, Field(ge=0, le=0.5)] = key(
        0.0, "the least share of the weight in a leaf"
    )
    max_features: Count | Share | Literal["sqrt", "log2"] | None = key(
        None, "columns tried at each split: a count, or a share such as 1.0"
    )
    min_impurity_decrease: NonNegative = key(0.0, "the least gain of a split")
    ccp_alpha: NonNegative = key(0.0, "the strength of pruning")
    random_state: Annotated[int, Field(ge=0, lt=2**31)] | None = key(
        None, "its own seed; null takes the study's"
    )

    @classmethod
    def predictor_type(cls) -> type[Predictor]:
        return Trees

    def _fitted(self, estimator: Any, task: Task, **defaults: Any) -> Any:
        if self.criterion == "poisson" and task.y.min() < 0:
            raise HomeworthError(
                "criterion: poisson needs a positive target. Set this model's target to none."
            )
        settings = self.model_dump(exclude={"target"}, exclude_none=True)
        return estimator(**{"random_state": task.seed, **defaults, **settings}).fit(task.x, task.y)


class DecisionTree(_TreeSettings):
    """One regression tree."""

    splitter: Literal["best", "random"] = key("best", "how thresholds are chosen")

    def fit(self, task: Task) -> Fit:
        tree = self._fitted(import_in_turn("sklearn.tree").DecisionTreeRegressor, task)
        return Fit(Trees.of([tree]), importances=tree.feature_importances_)


class RandomForest(_TreeSettings):
    """The mean of many trees, each grown on a resample."""

    n_estimators: Count = key(100, "the number of trees")
    bootstrap: bool = key(True, "resample the rows for each tree")
    max_samples: Count | Share | None = key(None, "the size of a resample: a count or a share")
    n_jobs: Count | Literal[-1] | None = key(
        None, "threads for one fit; null takes its share of the cores"
    )

    @model_validator(mode="after")
    def _samples_need_bootstrap(self) -> Self:
        if self.max_samples and not self.bootstrap:
            raise ValueError("max_samples needs bootstrap: true")
        return self

    def fit(self, task: Task) -> Fit:
        ensemble = import_in_turn("sklearn.ensemble")
        forest = self._fitted(ensemble.RandomForestRegressor, task, n_jobs=task.threads)
        return Fit(Trees.of(forest.estimators_), importances=forest.feature_importances_)
