"""Evolutionary searches for a network's starting weights.

Each takes `draw(n)`, which gives n random individuals as (n, genes), and `loss`, which scores
such a population at once as (n,). Each returns the best individual, and the least loss by round.
"""

from collections.abc import Callable

import numpy as np

Loss = Callable[[np.ndarray], np.ndarray]
Draw = Callable[[int], np.ndarray]

SPREAD = 0.3  # the standard deviation of a mutation or a scatter, at first
GA_POPULATION, GENERATIONS, TOURNAMENT = 50, 50, 3
CROSSOVER, MUTATION = 0.8, 0.1  # chances: for a child, and for a gene
REACH = 0.25  # how far outside its parents a child may fall, so that variety lasts
MEA_POPULATION, WINNERS, TEMPORARIES, ROUNDS, MAX_MOVES = 100, 5, 5, 10, 20
NARROWING = 0.7  # of a winner's scatter in each round, so that it can settle


def ga(loss: Loss, draw: Draw, rng: np.random.Generator) -> tuple[np.ndarray, list[float]]:
    """A real-coded genetic algorithm: tournaments, blend crossover, Gaussian mutation, elitism."""
    population = draw(GA_POPULATION)
    losses = loss(population)
    curve = [float(losses.min())]
    for generation in range(GENERATIONS):
        rivals = rng.integers(GA_POPULATION, size=(TOURNAMENT, 2, GA_POPULATION))
        winners = np.take_along_axis(rivals, losses[rivals].argmin(0)[None], 0)[0]
        mothers, fathers = population[winners]
        share = rng.uniform(-REACH, 1 + REACH, population.shape)
        crossed = rng.random((GA_POPULATION, 1)) < CROSSOVER
        children = mothers + crossed * share * (fathers - mothers)
        mutated = rng.random(population.shape) < MUTATION
        children[mutated] += rng.normal(0, SPREAD * (1 - generation / GENERATIONS), mutated.sum())
        children[0] = population[losses.argmin()]
        population, losses = children, loss(children)
        curve.append(float(losses.min()))
    return population[losses.argmin()], curve


def mea(loss: Loss, draw: Draw, rng: np.random.Generator) -> tuple[np.ndarray, list[float]]:
    """The mind evolutionary algorithm: subpopulations climb alone, then compete."""
    groups = WINNERS + TEMPORARIES
    centres, losses = _best(loss, draw(MEA_POPULATION), groups)
    spreads = np.full(groups, SPREAD)
    curve = [float(losses[0])]
    for _ in range(ROUNDS):
        # Similartaxis: each subpopulation re-centres on its best member until that stops helping.
        moving = np.arange(groups)
        for _ in range(MAX_MOVES):
            scatter = rng.standard_normal((len(moving), MEA_POPULATION // groups, centres.shape[1]))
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
        centres[WINNERS:], losses[WINNERS:] = _best(loss, draw(MEA_POPULATION), TEMPORARIES)
        spreads[WINNERS:] = SPREAD
    return centres[0], curve


def _best(loss: Loss, population: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    losses = loss(population)
    best = losses.argsort()[:count]
    return population[best], losses[best]
