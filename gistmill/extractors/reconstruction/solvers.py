"""Writing each sentence as a weighted sum of the others, under two objectives.

`vectors` is S, [terms, sentences], and is never negative. The weights W are [sentences, sentences],
non-negative with a zero diagonal: W[j, i] is the part of sentence j in rebuilding sentence i.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import LinearConstraint, milp

from gistmill.prose import Floats

_MAX_STEPS = 2000
_STEPS_A_CHECK = 10
GAP = 1e-3  # how far above its minimum the group objective may be left, as a share of itself


@dataclass(frozen=True)
class Objective:
    solve: Callable[[Floats, float], Floats]
    thresholds: Callable[[Floats], Floats]
    """For each sentence, the penalty from which on its row is sure to be zero."""


def solve_l1(vectors: Floats, penalty: float) -> Floats:
    """Minimizes |S - SW|_1 + penalty |W|_1 exactly, for all sentences in one linear program.

    As |r| = r + 2 max(-r, 0), the loss is linear in W but for twice what SW overshoots S by. A term
    that a sentence lacks is always overshot, so only the terms that it has need a constraint, and
    only the few pairs whose gain exceeds the penalty need a variable.
    """
    gains = _l1_gains(vectors) - penalty
    weights = np.zeros_like(gains)
    # Of equal sentences the first can give for all, except to itself.
    _, firsts, kind = np.unique(vectors, axis=1, return_index=True, return_inverse=True)
    first, everyone = firsts[kind, None], np.arange(len(gains))
    giver, taker = np.nonzero((gains > 0) & ((first == everyone[:, None]) | (first == everyone)))
    if not len(giver):
        return weights
    has_term = vectors > 0
    pair, term = np.nonzero((has_term[:, giver] & has_term[:, taker]).T)
    cells, cell = np.unique(term * len(gains) + taker[pair], return_inverse=True)
    # A variable for each pair's weight, then one for each cell's overshoot: SW - overshoot <= S.
    costs = np.concatenate([-gains[giver, taker], np.full(len(cells), 2.0)])
    entries = np.concatenate([vectors[term, giver[pair]], np.full(len(cells), -1.0)])
    rows = np.concatenate([cell, np.arange(len(cells))])
    variables = np.concatenate([pair, np.arange(len(giver), len(costs))])
    matrix = sparse.csc_array(
        (entries, rows, np.searchsorted(variables, np.arange(len(costs) + 1)))
    )
    # With no integers this is linprog's solver, less a set-up that outweighs a short text's work.
    solution = milp(costs, constraints=LinearConstraint(matrix, ub=vectors.ravel()[cells])).x
    assert solution is not None  # W = 0 is feasible, and the objective is a sum of norms
    weights[giver, taker] = solution[: len(giver)].clip(min=0)
    return weights


def _l1_gains(vectors: Floats) -> Floats:
    """[j, i]: the weight of j's terms that i has, less that of those it lacks."""
    gains: Floats = vectors.T @ np.where(vectors > 0, 1.0, -1.0)
    np.fill_diagonal(gains, 0)
    return gains


def solve_group(vectors: Floats, penalty: float) -> Floats:
    """Minimizes |S - SW|_2^2 + penalty * (the sum of W's row norms), by FISTA with restarts."""
    weights = np.zeros((vectors.shape[1],) * 2)
    # Other rows only take work away from a row, so one that cannot enter first never does.
    rows = np.flatnonzero(_group_thresholds(vectors) > penalty)
    if not len(rows):
        return weights
    givers, diagonal = vectors[:, rows], (np.arange(len(rows)), rows)
    rate = 1 / (2 * np.linalg.norm(givers, 2) ** 2)

    def allowed(values: Floats) -> Floats:
        values[diagonal] = 0
        return np.maximum(values, 0, out=values)

    current: Floats = weights[rows]
    ahead, run = current, 0
    for step in range(1, _MAX_STEPS + 1):
        moved = allowed(ahead + (2 * rate * givers.T) @ (vectors - givers @ ahead))
        norms = _row_norms(moved)
        moved *= (np.maximum(norms - rate * penalty, 0) / np.maximum(norms, 1e-30))[:, None]
        change, current = moved - current, moved
        run = 0 if np.vdot(ahead, change) > np.vdot(moved, change) else run + 1
        ahead = current + run / (run + 3) * change
        if step % _STEPS_A_CHECK == 0:
            # The residual, shrunk until it is feasible in the dual, bounds the minimum from below.
            residual = vectors - givers @ current
            loss, pull = np.vdot(residual, residual), _row_norms(allowed(2 * givers.T @ residual))
            shrink = penalty / max(penalty, pull.max())
            value = loss + penalty * _row_norms(current).sum()
            if 2 * shrink * np.vdot(residual, vectors) - shrink**2 * loss >= (1 - GAP) * value:
                break
    weights[rows] = current
    return weights


def _group_thresholds(vectors: Floats) -> Floats:
    products = 2 * vectors.T @ vectors
    np.fill_diagonal(products, 0)
    return _row_norms(products)


def _row_norms(matrix: Floats) -> Floats:
    norms: Floats = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    return norms


L1 = Objective(solve_l1, lambda vectors: _l1_gains(vectors).max(axis=1))
GROUP = Objective(solve_group, _group_thresholds)
