"""Time the `ga-bp` recipe beside the same search with scikit-learn's MLP and PyGAD.

    uv run --with pygad python -m bench.speed study

Both get one simulated table, 12 tanh units, a population of 50 for 50 generations, then 1,000
full-batch steps of Adam, for each of ten seeds, on one thread. The losses show equal work.
"""

import sys
import time
import warnings
from dataclasses import replace

import numpy as np
import pygad
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from app.neural.evolution import CROSSOVER, GA_POPULATION, GENERATIONS, MUTATION, SPREAD
from app.neural.network import Network
from app.studies.model import LEARNING_RATE, Ensemble
from app.studies.recipes import RECIPES
from app.studies.scaling import Levels

ROWS, FACTORS = 44, 9
SEEDS = range(10)
RECIPE = replace(RECIPES["ga-bp"], hidden=12)  # an MLPRegressor has one size


def table():
    rng = np.random.default_rng(0)
    x = np.exp(rng.normal(0.03, 0.04, (ROWS, FACTORS)).cumsum(0))
    y = (x[:, :1] * np.sqrt(x[:, 1:2])) * rng.normal(1, 0.03, (ROWS, 1))
    return Levels(x).encode(x), Levels(y).encode(y)


def diurnal(x, y):
    trained = Ensemble(RECIPE, x, y, np.ones(ROWS), SEEDS)
    return [
        (search[-1], training[-1])
        for search, training in zip(trained.search_curves, trained.training_curves, strict=True)
    ]


def peers(x, y):
    return [peers_once(x, y.ravel(), seed) for seed in SEEDS]


def peers_once(x, y, seed):
    network = Network(FACTORS, RECIPE.hidden, 1)  # only to lay out and draw the same genes
    mlp = MLPRegressor(
        hidden_layer_sizes=[RECIPE.hidden],
        activation="tanh",
        alpha=0,
        learning_rate_init=LEARNING_RATE,
        max_iter=1,
        n_iter_no_change=RECIPE.epochs,
        shuffle=False,
        warm_start=True,
    ).fit(x, y)

    def loss(genes):
        layers = network.layers(np.array(genes, float))
        mlp.coefs_ = [layers.hidden, layers.output]
        mlp.intercepts_ = [layers.hidden_bias[0], layers.output_bias[0]]
        return np.mean((mlp.predict(x) - y) ** 2)

    search = pygad.GA(
        num_generations=GENERATIONS,
        num_parents_mating=GA_POPULATION,
        initial_population=network.initial(np.random.default_rng(seed), GA_POPULATION),
        fitness_func=lambda search, genes, index: -loss(genes),
        parent_selection_type="tournament",
        crossover_type="uniform",
        crossover_probability=CROSSOVER,
        mutation_percent_genes=100 * MUTATION,
        random_mutation_min_val=-SPREAD,
        random_mutation_max_val=SPREAD,
        random_seed=seed,
        suppress_warnings=True,
    )
    search.run()
    start = loss(search.best_solution(search.last_generation_fitness)[0])
    mlp.set_params(max_iter=RECIPE.epochs).fit(x, y)
    return start, np.mean((mlp.predict(x) - y) ** 2)


def timings():
    """Seconds of CPU time: Diurnal's, then the peers'."""
    x, y = table()
    seconds = []
    for name, run in {"Diurnal": diurnal, "scikit-learn and PyGAD": peers}.items():
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            began = time.process_time()
            searched, trained = np.median(run(x, y), axis=0)
            seconds.append(time.process_time() - began)
        print(
            f"{name:24}{seconds[-1]:7.2f} s of CPU; median loss {searched:.2g} "
            f"after the search, {trained:.2g} after training",
            file=sys.stderr,
        )
    return tuple(seconds)
