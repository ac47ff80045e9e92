"""A distribution that meets the clustering assumption, with a known cluster margin η."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aelib.errors import InputError

CURVE_DIM = 4
CENTRE = 0.5
# The second harmonic bends the loop out of its plane.
BEND = 0.5


def loop(angle: NDArray) -> tuple[NDArray, NDArray]:
    """Return points of a closed curve on the unit sphere of R⁴, and unit tangents; both (m, 4)."""
    cos, sin, cos2, sin2 = np.cos(angle), np.sin(angle), np.cos(2 * angle), np.sin(2 * angle)
    points = np.stack([cos, sin, BEND * cos2, BEND * sin2], axis=1)
    tangents = np.stack([-sin, cos, -2 * BEND * sin2, 2 * BEND * cos2], axis=1)
    return points / np.hypot(1, BEND), tangents / np.hypot(1, 2 * BEND)


@dataclass(frozen=True)
class NestedLoops:
    """Scaled copies of one bent loop in the unit cube, thickened by bounded noise.

    In the first four coordinates a cluster is a tube of radius ``noise`` around its loop. Each of
    the others is uniform within ``noise`` of ½. So every cluster is compact and connected, with an
    N-dimensional density bounded away from zero. The loops lie on concentric spheres whose radii
    differ by ``margin + 2 * noise``. Neighbouring tubes therefore are exactly ``margin`` apart, and
    their labels alternate between 0 and 1.
    """

    input_dim: int = 256
    margin: float = 0.04
    noise: float = 0.02
    n_clusters: int = 4

    def __post_init__(self) -> None:
        if self.input_dim < CURVE_DIM:
            raise InputError(f"The loops need {CURVE_DIM} dimensions, not {self.input_dim}.")
        if not (self.margin > 0 and self.noise > 0 and self.n_clusters >= 2):
            raise InputError("The loops need a positive margin and noise, and at least 2 clusters.")
        # A thicker tube could overlap itself where the innermost loop bends.
        if self.radii[0] < 2 * self.noise:
            raise InputError(
                f"{self.n_clusters} loops with margin {self.margin} and noise {self.noise} "
                "do not fit in the unit cube: lower one of the three."
            )

    @property
    def spacing(self) -> float:
        """The distance between the centre lines of neighbouring loops."""
        return self.margin + 2 * self.noise

    @property
    def radii(self) -> NDArray[np.float64]:
        """The radius of each loop's sphere, from the innermost."""
        return CENTRE - self.noise - self.spacing * np.arange(self.n_clusters)[::-1]

    def sample(self, size: int, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
        """Draw points, shape (size, N), and their labels, shape (size,)."""
        # Longer loops get more points, so that all clusters are equally dense.
        cluster = rng.choice(self.n_clusters, size, p=self.radii / self.radii.sum())
        points, tangents = loop(rng.uniform(0, 2 * np.pi, size))
        # Uniform in the three-dimensional ball normal to the loop. Noise along the loop as well
        # would make the density fade to zero at the tube's wall.
        offset = rng.standard_normal((size, CURVE_DIM))
        offset -= tangents * np.vecdot(offset, tangents)[:, None]
        length = self.noise * np.cbrt(rng.random(size))
        offset *= (length / np.linalg.norm(offset, axis=1))[:, None]
        tube = self.radii[cluster, None] * points + offset
        rest = rng.uniform(-self.noise, self.noise, (size, self.input_dim - CURVE_DIM))
        return (CENTRE + np.hstack([tube, rest])).astype(np.float32), cluster % 2

    def cluster_of(self, x: NDArray) -> NDArray[np.intp]:
        """Return the number of the cluster that each row lies in: the clairvoyant's knowledge."""
        radius = np.linalg.norm(x[:, :CURVE_DIM] - CENTRE, axis=1)
        return np.abs(radius[:, None] - self.radii).argmin(axis=1)
