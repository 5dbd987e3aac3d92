"""Invented data for the protocols of this directory. Scores have six decimals, so that nearly all of them differ."""

from __future__ import annotations

import numpy as np
import pandas as pd


def generate_paired_scores(row_count: int) -> pd.DataFrame:
    generator = np.random.default_rng(row_count)
    disease = generator.random(row_count) < 0.4
    shared = generator.normal(size=row_count)
    scores = {
        name: (shift * disease + (shared + generator.normal(size=row_count)) / 2**0.5).round(6)
        for name, shift in (("new", 1.4), ("old", 1.2))
    }
    return pd.DataFrame(
        {
            "patient": [f"P{number:07}" for number in generator.permutation(row_count)],
            "age": generator.normal(60, 9, row_count).round(1),
            "sex": generator.choice(["female", "male"], row_count),
            "disease": disease.astype(int),
            **scores,
        }
    )


def generate_readings(cases: int, readers: int) -> pd.DataFrame:
    generator = np.random.default_rng(cases)
    case, reader, modality = np.indices((cases, readers, 2)).reshape(3, -1)
    disease = (generator.random(cases) < 0.4)[case]
    skill = generator.normal(1.5, 0.2, (readers, 2))[reader, modality]
    return pd.DataFrame(
        {
            "case": case + 1,
            "reader": reader + 1,
            "modality": np.array(["mr", "ct"])[modality],
            "disease": disease.astype(int),
            "score": (skill * disease + generator.normal(size=cases)[case] + generator.normal(size=len(case))).round(6),
        }
    )


def generate_cohort(participant_count: int, clustered: bool) -> pd.DataFrame:
    """Return a cohort with one row per participant, or 1 to 4 rows if `clustered`."""
    generator = np.random.default_rng(participant_count)
    participant = np.repeat(
        np.arange(participant_count), generator.integers(1, 5 if clustered else 2, participant_count)
    )
    row_count = len(participant)
    arm = generator.integers(2, size=participant_count)[participant]
    latent = generator.normal(size=participant_count)[participant] + generator.normal(size=row_count) + 0.3 * arm
    measured = {name: (30 + 3 * (latent + generator.normal(0, 0.7, row_count))).round(6) for name in "abc"}
    return pd.DataFrame(
        {
            "patient": participant + 1,
            "arm": np.array(["standard", "new"])[arm],
            "age": generator.normal(60, 9, participant_count).round(1)[participant],
            "disease": (latent + generator.normal(size=row_count) > 0.5).astype(int),
            "months": (generator.exponential(20 * np.exp(-0.3 * latent)) + 0.01).round(6),
            "died": (generator.random(row_count) < 0.6).astype(int),
            **measured,
            "d": (30 + 3 * (latent + generator.normal(size=row_count))).round(6),
        }
    )


def generate_studies(count: int) -> pd.DataFrame:
    generator = np.random.default_rng(count)
    diseased, healthy = generator.integers(20, 200, (2, count))
    tp = generator.binomial(diseased, generator.beta(17, 3, count))
    fp = generator.binomial(healthy, generator.beta(4, 16, count))
    cells = {"tp": tp, "fp": fp, "fn": diseased - tp, "tn": healthy - fp, "diseased": diseased, "healthy": healthy}
    return pd.DataFrame({"study": [f"Study {number + 1}" for number in range(count)], **cells})
