"""The joint model of each claim's truthiness and each agent's skill."""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from scoring.engine.latest import latest
from scoring.engine.ratings import GRID, Floats, Ratings, grid_cell
from scoring.engine.results import STATUSES, Consensus

CELLS = len(GRID)


def _types() -> tuple[Floats, Floats, Floats]:
    tables, skills, leans = [], [], []
    for noise in (0.08, 0.15, 0.25, 0.4):
        for lean in (-0.15, 0.0, 0.15):
            for lapse in (0.03, 0.3, 1.0):
                table = softmax(-0.5 * ((GRID[:, None] - GRID - lean) / noise) ** 2, axis=0)
                binary = np.full_like(table, 1e-4)
                binary[0] += table[:5].sum(0) + table[5] / 2
                binary[-1] += table[6:].sum(0) + table[5] / 2
                for kind in (table, binary / binary.sum(0)):
                    tables.append((1 - lapse) * kind + lapse * kind.mean(1, keepdims=True))
                    skills.append((1 - lapse) / (1 + 12 * noise**2))
                    leans.append(lean)
    return np.log(tables), np.array(skills), np.array(leans)


def _quantile(posterior: Floats, level: float) -> Floats:
    edges = np.clip(np.linspace(-0.05, 1.05, CELLS + 1), 0, 1)
    share = np.clip((level - posterior.cumsum(1) + posterior) / (posterior + 1e-300), 0, 1)
    return share @ np.diff(edges)


def fit(ratings: Ratings) -> Consensus:
    """Infer truthiness and skill together from each agent's latest ratings."""
    r = latest(ratings)
    claims, agents = r.claim_count, r.agent_count
    voices, voice, size = np.unique(
        r.claim * (r.organisation.max(initial=0) + 1) + r.organisation,
        return_inverse=True,
        return_counts=True,
    )
    weight = 1 / size[voice]
    cell = grid_cell(r.value)
    said = sparse.csr_array(
        (weight, (r.claim, r.agent * CELLS + cell)), shape=(claims, agents * CELLS)
    )
    tables, skills, leans = _types()
    flat = tables.reshape(len(tables), -1)
    count = np.bincount(r.claim, minlength=claims)
    belief = np.full((agents, len(tables)), 1 / len(tables))
    prior = np.full(CELLS, 1 / CELLS)
    for sweep in range(9):
        log_likelihood = np.log(belief @ np.exp(flat)).reshape(-1, CELLS)
        posterior = softmax(np.log(prior) + said @ log_likelihood, axis=1)
        if sweep < 8:
            belief = softmax((said.T @ posterior).reshape(agents, CELLS**2) @ flat.T, axis=1)
            prior = posterior[count > 0].sum(0) + 3
            prior /= prior.sum()
    p_true = posterior[:, 6:].sum(1) + posterior[:, 5] / 2
    partial = np.bincount(r.claim, weight * (abs(r.value - 0.5) < 0.3), claims)
    total = np.bincount(r.claim, weight, claims)
    truthiness = posterior @ GRID
    status = np.select(
        [
            count == 0,
            (partial > total / 2) & (abs(truthiness - 0.5) < 0.25),
            p_true > 0.9,
            p_true < 0.1,
        ],
        [STATUSES.index(s) for s in ("not_yet_evaluated", "partially_true", "true", "false")],
        STATUSES.index("indeterminate"),
    )
    skill = belief @ skills
    spread = 1.645 * np.sqrt(np.maximum(belief @ skills**2 - skill**2, 0))
    return Consensus(
        posterior=posterior,
        truthiness=truthiness,
        truthiness_low=_quantile(posterior, 0.05),
        truthiness_high=_quantile(posterior, 0.95),
        p_true=p_true,
        status=status,
        rating_count=count,
        organisation_count=np.bincount(
            voices // (r.organisation.max(initial=0) + 1), minlength=claims
        ),
        skill=skill,
        skill_low=np.clip(skill - spread, 0, 1),
        skill_high=np.clip(skill + spread, 0, 1),
        bias=belief @ leans,
        agent_rating_count=np.bincount(r.agent, minlength=agents),
        clone_group=np.full(agents, -1),
        log_prior=np.log(prior),
        log_likelihood=log_likelihood.reshape(agents, CELLS, CELLS),
    )
