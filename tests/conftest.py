"""Two invented studies, and ways to read what is written about them."""

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

import protocolkit

DIAGNOSTIC = """
protocolkit: 1
title: Échographie for appendicitis at β ≥ 2
investigators: [{name: Principal Investigator, affiliation: "Radiology, Example Hospital", email: pi@example.org}]
funding: Example Foundation
registration: {registry: Example Registry, id: EX-77}
background: Scans at Example Hospital are *often* unclear [@first]. Little is known [@second; @first].
objective: To measure the accuracy of ultrasound.
references: {second: An invented second work., first: An invented first work.}
design: {type: diagnostic-accuracy, timing: prospective, sampling: convenience, setting: Example Town}
participants: {inclusion: [Pain for a day], planned: 130}
accepted: {selection-bias: No scans are made at night}
reference_standard: {variable: surgery, description: Findings at surgery}
variables:
  patient: {type: id}
  age: {type: continuous, unit: years}
  sex: {type: nominal, levels: [female, male]}
  scan: {type: binary, label: ultrasound, indeterminate: [unclear]}
  surgery: {type: binary}
exclusions: [{reason: Under age, when: age < 18}]
hypotheses:
  H1: {statement: It is sensitive, estimate: main.sensitivity, claim: {above: 0.7}, priors: {a: {beta: [1, 1]}}}
analyses:
  baseline: {kind: describe, variables: [age, sex]}
  main: {kind: accuracy, test: scan, subgroups: [sex]}
"""
TRIAL = """
protocolkit: 1
title: A new needle against the usual one
design:
  type: randomized-trial
  allocation: {variable: arm, method: block, block_sizes: [46, 58]}
  interim: {looks: [0.5, 1], boundary: spending-obrien-fleming}
participants: {planned: 200}
seed: 918273
variables:
  arm: {type: nominal, levels: [new, usual]}
  adequate: {type: binary, label: an adequate sample}
  left: {type: binary}
exclusions: [{reason: Withdrew, when: left, stage: follow-up}]
hypotheses:
  H1: {statement: The needles differ, estimate: main.risk_difference, claim: difference, negligible: [-0.05, 0.05]}
analyses:
  main: {kind: compare-groups, outcome: adequate, by: arm, groups: [new, usual], assume: {proportions: [0.85, 0.65]}}
"""


class Studies:
    def __init__(self, folders):
        self.folders = folders

    def load(self, text, **beside):
        folder = self.folders.mktemp("study")
        (folder / "study.yaml").write_text(text, encoding="utf-8")
        for name, content in beside.items():
            (folder / name.replace("_", ".")).write_text(content, encoding="utf-8")
        return protocolkit.load(folder / "study.yaml")

    def diagnostic(self, old="", new="", **beside):
        assert old in DIAGNOSTIC
        return self.load(DIAGNOSTIC.replace(old, new), **beside)

    def trial(self, old="", new="", **beside):
        assert old in TRIAL
        return self.load(TRIAL.replace(old, new), **beside)

    @staticmethod
    def scans():
        random = np.random.default_rng(1)
        disease = random.random(120) < 0.5
        scan = np.where(random.random(120) < np.where(disease, 0.9, 0.2), "1", "0").astype(object)
        scan[:4], scan[4:6] = "unclear", None
        columns = {"patient": [f"ZQ{number}" for number in range(120)], "age": random.integers(15, 80, 120)}
        return pd.DataFrame({**columns, "sex": ["female", "male"] * 60, "scan": scan, "surgery": disease.astype(int)})

    @staticmethod
    def needles(size, new, usual):
        """Each arm has `size` rows: the first two withdrew, the third lacks its outcome, and the last succeed."""
        arms = [[1, 1, None] + [0] * (size - 3 - successes) + [1] * successes for successes in (new, usual)]
        left = ([1, 1] + [0] * (size - 2)) * 2
        return pd.DataFrame({"arm": ["new"] * size + ["usual"] * size, "adequate": arms[0] + arms[1], "left": left})

    @staticmethod
    def pages(path):
        return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]

    @staticmethod
    def words(article):
        """All of a document's text, without the cost of drawing it."""
        from protocolkit.rendering.article import iter_block_texts

        return " ".join(
            " ".join(article.plain(t) for block in article.blocks.values() for t in iter_block_texts(block)).split()
        )


@pytest.fixture(scope="session")
def studies(tmp_path_factory):
    return Studies(tmp_path_factory)
