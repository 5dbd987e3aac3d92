"""Store studies whose protocol or methods a later release corrected: `python THIS_FILE NEW_DIRECTORY`.

It was run with release 0.2.0. Never change the directory that it wrote. The data are invented.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import protocolkit

TEMPLATE = """\
protocolkit: 1
title: An invented study
design: {design}
participants: {{planned: 120}}
variables:
  id: {{type: id}}
  arm: {{type: nominal, levels: [drug, placebo]}}
  dose: {{type: nominal, levels: [low, middle, high]}}
  before: {{type: continuous}}
  after: {{type: continuous}}
  error: {{type: continuous}}
  cured: {{type: binary}}
hypotheses:
{hypotheses}
analyses:
  baseline: {{kind: describe, variables: [before]}}
  main: {{{main}}}
{more}"""
MEANS = "kind: compare-groups, outcome: after, by: arm, groups: [drug, placebo]"
CURE = "  cure: {kind: proportion, variable: cured}\n"
TRIAL = "{{type: randomized-trial, allocation: {{variable: arm, {}}}{}}}"


def format_hypothesis(name, estimate, claim="difference"):
    return f"  {name}: {{statement: An invented claim, estimate: {estimate}, claim: {claim}}}"


DIFFERENCE = format_hypothesis("H1", "main.mean_difference")
GOAL = format_hypothesis("H2", "cure.proportion", "{above: 0.3}")
INTERIM = ", interim: {looks: [0.3, 1], boundary: spending-obrien-fleming}"
STUDIES = {
    "clusters-ignored": (TRIAL.format("method: cluster", ", centres: 12"), DIFFERENCE, MEANS, ""),
    "pooled-variance": (
        TRIAL.format("method: block, ratio: 2:1", ""),
        f"{DIFFERENCE}\n{GOAL}",
        f"{MEANS}, adjust: [before]",
        CURE,
    ),
    "pair-corrected-twice": (
        "{type: cohort}",
        format_hypothesis("H1", "main.mean_difference.low.high") + f"\n{GOAL}",
        "kind: compare-groups, outcome: after, by: dose",
        CURE,
    ),
    "early-final-look": (TRIAL.format("method: block", INTERIM), DIFFERENCE, MEANS, CURE),
    "icc-without-readers": (
        "{type: agreement}",
        format_hypothesis("H1", "main.icc", "{above: 0.1}"),
        "kind: icc, raters: [before, after]",
        f"  groups: {{{MEANS}, adjust: [before]}}\n",
    ),
    "summary-row": ("{type: cohort}", GOAL, "kind: mean, variable: after", CURE),
    "ids-differing-in-case": ("{type: cohort}", GOAL, "kind: mean, variable: after", CURE),
    "key-without-effect": ("{type: cohort}", DIFFERENCE, f"{MEANS}, located: true", ""),
    "effect-without-scale": (
        "{type: systematic-review}",
        format_hypothesis("H1", "main.pooled"),
        "kind: meta-effect, study: id, measure: odds_ratio, effect: before, se: error",
        "",
    ),
}


def generate_data(name):
    random, clinic = np.random.default_rng(1), np.arange(120) % 12
    before = random.normal(size=120)
    columns = {
        "id": [f"P{number}" for number in range(120)],
        "clinic": [f"C{number}" for number in clinic],
        "arm": np.where(clinic % 2, "drug", "placebo"),
        "dose": random.choice(["low", "middle", "high"], 120),
        "before": before,
        "after": before + random.normal(size=12)[clinic] + random.normal(size=120),
        "error": random.uniform(0.2, 0.6, 120),
        "cured": random.integers(2, size=120),
    }
    frame = pd.DataFrame(columns).round(3)
    if name == "summary-row":
        means = {column: frame[column].mean() for column in ("before", "after", "error")}
        frame = pd.concat([frame, pd.DataFrame([{"id": "Whole cohort", **means}])])
    if name == "ids-differing-in-case":
        frame.loc[1, "id"] = "p0"
    return frame.head(80) if name == "early-final-look" else frame


if __name__ == "__main__":
    (output_directory := Path(sys.argv[1]).absolute()).mkdir()
    for name, (design, hypotheses, main, more) in STUDIES.items():
        with tempfile.TemporaryDirectory() as directory:
            path, data = Path(directory, "study.yaml"), Path(directory, "data.csv")
            path.write_text(TEMPLATE.format(design=design, hypotheses=hypotheses, main=main, more=more))
            generate_data(name).to_csv(data, index=False)
            protocol = protocolkit.load(path)
            protocol.lock()
            protocol.run(data).render(Path(directory, "out"), ["json"])
            shutil.make_archive(str(output_directory / name), "zip", directory)
