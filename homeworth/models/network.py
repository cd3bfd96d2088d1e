"""A small multilayer perceptron, in plain NumPy."""

from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import Field

from homeworth.archive import Array, require
from homeworth.errors import HomeworthError
from homeworth.models.estimator import Fit, FlexibleEstimator, Task
from homeworth.models.linear import ResidualPredictor, Start
from homeworth.models.predictor import Predictor
from homeworth.numerics.blocks import blocks
from homeworth.numerics.regression import huber_delta
from homeworth.params.section import Count, NonNegative, Share, key

# Adam's decay rates. The second is shorter than the usual 0.999, as a fit has few steps.
BETA_1, BETA_2 = 0.9, 0.99
# The share of the steps in which the learning rate rises, while Adam's estimates settle.
WARM_UP = 0.1


class Perceptron(ResidualPredictor):
    weights: list[Array]
    biases: list[Array]
    # The deviation of the residuals, which the network learned as z-scores.
    scale: float

    def correction(self, scaled: np.ndarray) -> np.ndarray:
        return self.scale * _forward(scaled, self.weights, self.biases)[-1][:, 0]

    def check(self, width: int) -> None:
        super().check(width)
        require(len(self.weights) == len(self.biases) > 0, "the layers")
        for weights, biases in zip(self.weights, self.biases, strict=True):
            require(biases.ndim == 1 and weights.shape == (width, len(biases)), "the layers")
            width = len(biases)
        require(width == 1, "the layers")


class Network(FlexibleEstimator):
    """Layers of rectified units trained by AdamW."""

    hidden: list[Annotated[int, Field(ge=1, le=4_096)]] = key([192, 64], "the width of each layer")
    epochs: Count = key(25, "how many times it goes through the rows")
    batch_size: Count = key(256, "rows in each step")
    learning_rate: Share = key(0.008, "the largest step; it rises, then falls to zero")
    weight_decay: NonNegative = key(0.6, "the pull of the weights towards zero")

    @classmethod
    def predictor_type(cls) -> type[Predictor]:
        return Perceptron

    def fit(self, task: Task) -> Fit:
        """Mini-batch backpropagation of the Huber loss."""
        loss, random = self.loss_for(task.metric), np.random.default_rng(task.seed)
        start = Start.fit(task, self, loss)
        scale = float(start.residuals.std()) or 1.0
        x, y = start.scaled, (start.residuals / scale).astype(np.float32)
        delta = huber_delta(start.ridge_residuals, loss) / scale
        sizes = [x.shape[1], *self.hidden, 1]
        parameters, weights, biases = _buffer(sizes)
        gradients, weight_gradients, bias_gradients = _buffer(sizes)
        for hidden in weights[:-1]:
            hidden[:] = random.normal(0, len(hidden) ** -0.5, hidden.shape)
        batches, squared_errors = blocks(len(y), self.batch_size), np.zeros(self.epochs)
        optimiser = _AdamW(parameters, self, self.epochs * len(batches))
        for epoch in range(self.epochs):
            order = random.permutation(len(y))
            for batch in batches:
                rows = order[batch]
                *inputs, output = _forward(x[rows], weights, biases)
                errors = output - y[rows, None]
                squared_errors[epoch] += float((errors**2).sum())
                gradient = np.clip(errors, -delta, delta) / self.batch_size
                for layer in reversed(range(len(weights))):
                    np.matmul(inputs[layer].T, gradient, out=weight_gradients[layer])
                    gradient.sum(axis=0, out=bias_gradients[layer])
                    if layer:
                        gradient = gradient @ weights[layer].T
                        gradient *= inputs[layer] > 0
                optimiser.step(gradients)
        if not np.isfinite(parameters).all():
            raise HomeworthError("the network diverged. Lower its learning_rate or weight_decay.")
        return Fit(
            Perceptron(baseline=start.baseline, weights=weights, biases=biases, scale=scale),
            training_curve=scale * np.sqrt(squared_errors / len(y)),
            curve_metric="rmse",
        )


class _AdamW:
    """Adam with decoupled weight decay, and a triangular schedule of the learning rate."""

    def __init__(self, parameters: np.ndarray, settings: Network, n_steps: int) -> None:
        self.parameters, self.settings, self.n_steps, self.taken = parameters, settings, n_steps, 0
        self.mean, self.square = np.zeros_like(parameters), np.zeros_like(parameters)

    def step(self, gradients: np.ndarray) -> None:
        self.taken += 1
        done = self.taken / (self.n_steps + 1)
        rate = self.settings.learning_rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        # The tiny terms keep idle units from decaying into denormal floats, which are very slow.
        self.mean += (1 - BETA_1) * (gradients - self.mean) + 1e-20
        self.square += (1 - BETA_2) * (gradients**2 - self.square) + 1e-20
        unbiased = (1 - BETA_2**self.taken) ** 0.5 / (1 - BETA_1**self.taken)
        self.parameters *= max(1 - rate * self.settings.weight_decay, 0)
        self.parameters -= rate * unbiased * self.mean / (np.sqrt(self.square) + 1e-8)


def _buffer(sizes: list[int]) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
    """One flat array, so that a step is a few operations, and each layer's views of it."""
    ends = np.cumsum([(inputs + 1) * outputs for inputs, outputs in pairwise(sizes)])
    flat = np.zeros(ends[-1], dtype=np.float32)
    pieces = zip(np.split(flat, ends[:-1]), sizes[1:], strict=True)
    layers = [piece.reshape(-1, size) for piece, size in pieces]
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
