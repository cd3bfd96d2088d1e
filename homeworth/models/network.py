"""A small neural network, in plain NumPy."""

from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import Field

from homeworth.archive import Array, require
from homeworth.errors import HomeworthError
from homeworth.models.estimator import Fit, FlexibleEstimator, Task
from homeworth.models.linear import Plane, fit_baseline
from homeworth.models.predictor import Predictor
from homeworth.numerics.blocks import blocks, in_blocks
from homeworth.numerics.regression import turning_point
from homeworth.params.section import Count, NonNegative, Share, key


class Layers(Predictor):
    baseline: Plane
    weights: list[Array]
    biases: list[Array]
    spread: float

    def predict(self, x: np.ndarray) -> np.ndarray:
        assert self.baseline.smoother
        smoother = self.baseline.smoother

        def predict_block(rows: slice) -> np.ndarray:
            smoothed = smoother.transform(x[rows])
            output = _forward(smoothed, self.weights, self.biases)[-1]
            return self.baseline.of_smoothed(smoothed) + self.spread * output[:, 0]

        return in_blocks(predict_block, len(x))

    def check(self, width: int) -> None:
        self.baseline.check(width)
        require(self.baseline.smoother and len(self.weights) == len(self.biases) > 0, "the layers")
        for weights, biases in zip(self.weights, self.biases, strict=True):
            require(biases.ndim == 1 and weights.shape == (width, len(biases)), "the layers")
            width = len(biases)
        require(width == 1, "the layers")


class Network(FlexibleEstimator):
    """Layers of rectified units trained by AdamW."""

    hidden: list[Annotated[int, Field(ge=1, le=4_096)]] = key([192, 64], "the width of each layer")
    epochs: Count = key(25, "passes over the rows")
    batch_size: Count = key(256, "rows in each step")
    learning_rate: Share = key(0.008, "the largest step; it rises, then falls to zero")
    weight_decay: NonNegative = key(0.6, "the pull of the weights towards zero")

    @classmethod
    def predictor_type(cls) -> type[Predictor]:
        return Layers

    def fit(self, task: Task) -> Fit:
        loss, random = self.loss_for(task.metric), np.random.default_rng(task.seed)
        ridge, x = fit_baseline(task.x, task.y, loss)
        baseline = ridge if self.start == "linear" else ridge.flattened(task.y)
        residuals = task.y - baseline.of_smoothed(x)
        spread = float(residuals.std()) or 1.0
        y = (residuals / spread).astype(np.float32)
        limit = turning_point(task.y - ridge.of_smoothed(x), loss) / spread
        sizes = [x.shape[1], *self.hidden, 1]
        (values, weights, biases), (slopes, weight_slopes, bias_slopes) = (
            _buffer(sizes),
            _buffer(sizes),
        )
        for hidden in weights[:-1]:
            hidden[:] = random.normal(0, len(hidden) ** -0.5, hidden.shape)
        batches = blocks(len(y), self.batch_size)
        optimiser, curve = _AdamW(values, self, self.epochs * len(batches)), np.zeros(self.epochs)
        for epoch in range(self.epochs):
            order = random.permutation(len(y))
            for batch in batches:
                rows = order[batch]
                *inputs, output = _forward(x[rows], weights, biases)
                misses = output - y[rows, None]
                curve[epoch] += float((misses**2).sum())
                slope = np.clip(misses, -limit, limit) / self.batch_size
                for layer in reversed(range(len(weights))):
                    np.matmul(inputs[layer].T, slope, out=weight_slopes[layer])
                    slope.sum(axis=0, out=bias_slopes[layer])
                    if layer:
                        slope = slope @ weights[layer].T
                        slope *= inputs[layer] > 0
                optimiser.step(slopes)
        if not np.isfinite(values).all():
            raise HomeworthError("the network diverged. Lower its learning_rate or weight_decay.")
        layers = Layers(baseline=baseline, weights=weights, biases=biases, spread=spread)
        return Fit(layers, curve=spread * np.sqrt(curve / len(y)), remarks={"curve_metric": "rmse"})


class _AdamW:
    def __init__(self, values: np.ndarray, settings: Network, steps: int) -> None:
        self.values, self.settings, self.steps, self.taken = values, settings, steps, 0
        self.mean, self.square = np.zeros_like(values), np.zeros_like(values)

    def step(self, slopes: np.ndarray) -> None:
        self.taken += 1
        done = self.taken / (self.steps + 1)
        rate = self.settings.learning_rate * min(done / 0.1, (1 - done) / 0.9)
        # The tiny terms keep idle units from decaying into denormal floats, which are very slow.
        self.mean += 0.1 * (slopes - self.mean) + 1e-20
        self.square += 0.01 * (slopes**2 - self.square) + 1e-20
        unbiased = (1 - 0.99**self.taken) ** 0.5 / (1 - 0.9**self.taken)
        self.values *= max(1 - rate * self.settings.weight_decay, 0)
        self.values -= rate * unbiased * self.mean / (np.sqrt(self.square) + 1e-8)


def _buffer(sizes: list[int]) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
    """One flat array, so that a step is a few operations, and each layer's views of it."""
    shapes = list(pairwise(sizes))
    ends = np.cumsum([(inputs + 1) * outputs for inputs, outputs in shapes])
    flat = np.zeros(ends[-1], dtype=np.float32)
    layers = [
        part.reshape(-1, size)
        for part, size in zip(np.split(flat, ends[:-1]), sizes[1:], strict=True)
    ]
    return flat, [layer[:-1] for layer in layers], [layer[-1] for layer in layers]


def _forward(
    x: np.ndarray, weights: list[np.ndarray], biases: list[np.ndarray]
) -> list[np.ndarray]:
    """Each layer's input, then the output."""
    values = [x]
    for layer, bias in zip(weights, biases, strict=True):
        output = values[-1] @ layer
        output += bias
        values.append(output if layer is weights[-1] else np.maximum(output, 0, out=output))
    return values
