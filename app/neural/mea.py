"""The mind evolutionary algorithm: subpopulations climb alone, then compete."""

from collections.abc import Callable

import numpy as np

NARROWING = 0.7  # of a winner's scatter in each round, so that it can settle
MOST_MOVES = 20


def mea(
    loss: Callable[[np.ndarray], np.ndarray],
    draw: Callable[[int], np.ndarray],
    rng: np.random.Generator,
    *,
    size: int = 100,
    winners: int = 5,
    temporaries: int = 5,
    rounds: int = 10,
    spread: float = 0.3,
) -> tuple[np.ndarray, list[float]]:
    """Return the best individual, and the least loss in each round. Arguments are as for `ga`."""
    groups = winners + temporaries
    centres, losses = _best(loss, draw(size), groups)
    spreads = np.full(groups, spread)
    curve = [float(losses[0])]
    for _ in range(rounds):
        # Similartaxis: each subpopulation re-centres on its best member until that stops helping.
        moving = np.arange(groups)
        for _ in range(MOST_MOVES):
            scatter = rng.standard_normal((len(moving), size // groups, centres.shape[1]))
            members = centres[moving, None] + spreads[moving, None, None] * scatter
            scores = loss(members.reshape(-1, centres.shape[1])).reshape(len(moving), -1)
            better = np.flatnonzero(scores.min(1) < losses[moving])
            if not len(better):
                break
            moving, best = moving[better], scores[better].argmin(1)
            centres[moving], losses[moving] = members[better, best], scores[better, best]
        # Dissimilation: the best are now the winners, and the losers are scattered anew.
        order = losses.argsort()
        centres, losses, spreads = centres[order], losses[order], spreads[order] * NARROWING
        curve.append(float(losses[0]))
        centres[winners:], losses[winners:] = _best(loss, draw(size), temporaries)
        spreads[winners:] = spread
    return centres[0], curve


def _best(
    loss: Callable[[np.ndarray], np.ndarray], population: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    losses = loss(population)
    best = losses.argsort()[:count]
    return population[best], losses[best]
