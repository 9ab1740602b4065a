"""95% intervals for what simulated runs measure."""

import math
from statistics import NormalDist
from typing import Any

from numpy.typing import NDArray

Z = NormalDist().inv_cdf(0.975)


def of_chance(share: float, runs: int) -> list[float]:
    """Wilson's, which still has a width when no run ended so."""
    centre = (share + Z**2 / 2 / runs) / (1 + Z**2 / runs)
    margin = Z * math.sqrt(share * (1 - share) / runs + (Z / 2 / runs) ** 2) / (1 + Z**2 / runs)
    return [max(0.0, min(share, centre - margin)), min(1.0, max(share, centre + margin))]


def of_mean(values: NDArray[Any], shared_error: float = 0) -> list[float]:
    """`shared_error` is the standard error of anything that all the values rest on."""
    margin = Z * math.hypot(float(values.std(ddof=1)) / math.sqrt(len(values)), shared_error)
    return [float(values.mean()) - margin, float(values.mean()) + margin]
