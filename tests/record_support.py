"""A small invented study in a directory, for the tests of locks, runs and allocation."""

import protocolkit

PROTOCOL_TEXT = """\
protocolkit: 1
title: An invented study of CT
background: |
  CT is widely used,
  but its accuracy is uncertain.
design: {type: diagnostic-accuracy}
participants: {planned: 60}
reference_standard: {variable: disease}
variables:
  id: {type: id}
  age: {type: continuous, range: [18, 100]}
  site: {type: nominal, levels: {1: north, 2: south}}
  score: {type: ordinal, levels: [1, 2, 3, 4, 5]}
  disease: {type: binary}
  ct: {type: binary, from: score >= 4, label: CT}
exclusions:
  - {reason: Over 90, when: age > 90}
hypotheses:
  H1: {statement: CT is sensitive, estimate: main.sensitivity, claim: {above: 0.50}}
  H2: {statement: CT is specific, estimate: main.specificity, claim: {above: 0.60}}
analyses:
  baseline: {kind: describe, variables: [age, site]}
  main: {kind: accuracy, test: ct}
"""
ADDED_ANALYSIS = "  common: {kind: proportion, variable: disease}\n"

# Of 20 with the disease, 15 score 4 or more and 18 score 3 or more. Of 30 without, 27 score under 4.
SCORES = [(1, 5)] * 10 + [(1, 4)] * 5 + [(1, 3)] * 3 + [(1, 1)] * 2 + [(0, 4)] * 3 + [(0, 3)] * 6 + [(0, 1)] * 21
DATA_CSV = "id,age,site,score,disease\n" + "".join(
    f"P{row},{30 + row},{1 + row % 2},{score},{disease}\n" for row, (disease, score) in enumerate(SCORES)
)


class Study:
    def __init__(self, directory, text=PROTOCOL_TEXT):
        self.directory = directory
        self.path = directory / "study.yaml"
        self.data = directory / "data.csv"
        self.lock_path = directory / "study.lock"
        self.ledger = directory / "study.ledger"
        self.out = directory / "out"
        directory.mkdir(exist_ok=True)
        self.path.write_text(text, encoding="utf-8")
        self.data.write_text(DATA_CSV, encoding="utf-8")

    def edit(self, old, new, path=None):
        path = path or self.path
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new, 1), encoding="utf-8")
        return self

    def append_text(self, text=ADDED_ANALYSIS):
        self.path.write_text(self.path.read_text(encoding="utf-8") + text, encoding="utf-8")
        return self

    def load(self):
        return protocolkit.load(self.path)

    def lock(self, reason=None):
        return self.load().lock(reason)

    def run(self, look=None):
        results = self.load().run(self.data, look)
        results.render(self.out, ["json"])
        return results.to_dict()

    def lock_and_run(self):
        """Lock the protocol, run it, and return the results."""
        self.lock()
        return self.run()


def build_trial_protocol(allocation, variables="", more=""):
    return f"""\
protocolkit: 1
title: An invented trial
design: {{type: randomized-trial, allocation: {allocation}{more}}}
participants: {{planned: 60}}
variables:
  arm: {{type: nominal, levels: [drug, placebo]}}
  sex: {{type: nominal, levels: {{1: female, 2: male}}}}
  site: {{type: nominal, levels: [north, south]}}
  cured: {{type: binary}}
{variables}
analyses:
  main: {{kind: proportion, variable: cured}}
"""
