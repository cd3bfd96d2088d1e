"""A test for sales chasing: values that were set from the homes' own prices."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

# Half-widths in the log ratio: for values that copy the price, and for ones that follow it closely.
WIDTHS = (0.0025, 0.02)
# A spike is this much more than the expected share, and chance gives it less often than this.
MIN_EXCESS, CHANCE = 0.05, 1e-4
# Honest values are never this close to the prices of nearly all homes.
MAX_HONEST_SHARE = 0.75
MIN_SALES = 30


@dataclass(frozen=True)
class Spike:
    """The ratios within `width` of the most common one."""

    n_sales: int
    width: float
    share: float
    expected: float

    @property
    def is_chasing(self) -> bool:
        chance = bdtrc(round(self.share * self.n_sales) - 1, self.n_sales, self.expected)
        is_excess = self.share - self.expected > MIN_EXCESS and chance < CHANCE
        return bool(is_excess or self.share > MAX_HONEST_SHARE)


def find_spike(prices: np.ndarray, values: np.ndarray) -> Spike | None:
    """The expected share is that of a Laplace distribution, fitted to the ratios outside the spike.

    Honest errors are hardly more peaked than that. With too few sales there is no answer.
    """
    logs = np.sort(np.log((values / prices)[values > 0]))
    if len(logs) < MIN_SALES:
        return None
    spikes = []
    for width in WIDTHS:
        counts = np.searchsorted(logs, logs + 2 * width, side="right") - np.arange(len(logs))
        beyond = np.abs(logs - logs[counts.argmax()] - width) - width
        scale = np.median(beyond[beyond > 1e-12]) / np.log(2) if counts.max() < len(logs) else 1
        spikes.append(Spike(len(logs), width, counts.max() / len(logs), 1 - np.exp(-width / scale)))
    return next((each for each in spikes if each.is_chasing), spikes[-1])
