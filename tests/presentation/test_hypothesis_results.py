"""One estimate has one interval and one p value in a document. All data are invented."""

import copy
import re
from dataclasses import replace

import pytest
from matplotlib.figure import Figure as Canvas
from matplotlib.text import Text
from support import ROOT, invent_data

import protocolkit
from protocolkit.data.loader import read_table
from protocolkit.documents.document_context import DocumentContext
from protocolkit.documents.sections.abstract import build_abstract
from protocolkit.documents.sections.conclusions import format_summary
from protocolkit.documents.sections.result_set import ResultSet, build_analysis_blocks, build_hypothesis_blocks
from protocolkit.engine.pipeline import analyse_study
from protocolkit.plan.model import Claim, Hypothesis
from protocolkit.presentation.blocks import Figure
from protocolkit.rendering.article import iter_block_texts
from protocolkit.resolver.hypotheses import assign_claim_method

PROTOCOL_PATHS = [
    *sorted((ROOT / "tests/kinds/contract").glob("*.yaml")),
    *sorted((ROOT / "protocols/examples").glob("*/protocol.yaml")),
]
CLAIMED_VALUES = {"proportion": 0.4, "probability": 0.6, "points": -0.1, "index": -0.1, "ratio": 0.8, "number": 1}
MAX_CLAIMS = 6
NUMBER = r"−?[\d,]+(?:\.\d+)?"


class Unprintable:
    """A placeholder for a number that no document may use: any arithmetic on it, or any rounding, raises TypeError."""


def build_hypotheses(analysis):
    """Return a claim on one estimate of each measure of `analysis`, each at a non-default level."""
    names = {}
    for name, estimand in sorted(analysis.estimands.items(), key=lambda item: not item[1].main):
        if estimand.gives != "value" and "number_needed" not in name:
            names.setdefault(name.partition(".")[0], name)
    hypotheses = {}
    for index, name in enumerate(list(names.values())[:MAX_CLAIMS]):
        estimand = analysis.estimands[name]
        claim = (
            Claim("difference", ()) if estimand.gives == "test" else Claim("above", (CLAIMED_VALUES[estimand.scale],))
        )
        if name == "limits":
            claim = Claim("within", (0.01, 90))
        hypotheses[f"H{index}"] = Hypothesis(
            name=f"H{index}",
            statement="It holds",
            analysis=analysis.name,
            estimate=name,
            claim=assign_claim_method(claim, estimand),
            role="primary",
            alpha=0.02,
            beta=0.2,
        )
    return hypotheses


def hide_default_inference(outcome):
    """Return `outcome` with the usual interval and p value of each claimed estimate made unprintable."""
    values = copy.deepcopy(outcome.values)
    for name, hypothesis in outcome.plan.hypotheses.items():
        record = values["analyses"][hypothesis.analysis]["estimates"][hypothesis.estimate]
        keys = ("lower", "upper", "p") if "interval" in values["hypotheses"][name] else ("p",)
        record.update({key: Unprintable() for key in keys if key in record})
    return replace(outcome, values=values)


def collect_text(blocks, draws_figures):
    parts = [text for block in blocks for text in iter_block_texts(block)]
    for block in blocks if draws_figures else ():
        if isinstance(block, Figure):
            block.draw(canvas := Canvas())
            parts += [label.get_text() for label in canvas.findobj(Text)]
    return " ".join(" ".join(parts).split())


def is_rounded_from(text, value):
    decimals = len(text.partition(".")[2])
    return abs(float(text.replace("−", "-").replace(",", "")) - value) <= 0.5001 * 10**-decimals


@pytest.mark.parametrize("path", PROTOCOL_PATHS, ids=lambda path: f"{path.parent.name}-{path.stem}")
@pytest.mark.parametrize("multiplicity", ["holm", "fixed-sequence"])
def test_documents_with_added_claims_print_only_deciding_inference(path, multiplicity):
    whole_plan = protocolkit.load(path).plan
    is_example = path.stem == "protocol"
    table = read_table(whole_plan, next(path.parent.glob("data.*")) if is_example else invent_data(whole_plan, 50))
    checked_count = 0
    for analysis in whole_plan.analyses.values():
        if not (hypotheses := build_hypotheses(analysis)):
            continue
        plan = replace(
            whole_plan,
            analyses={analysis.name: replace(analysis, role="primary", subgroups=analysis.subgroups[:1])},
            hypotheses=hypotheses,
            multiplicity=multiplicity,
            design=replace(whole_plan.design, interim=None),
        )
        result_set = ResultSet(hide_default_inference(analyse_study(plan, table)))
        study = DocumentContext(plan=plan, fingerprint="", is_past_tense=True)
        blocks = [
            *build_abstract(
                study, result_set.study_result.values["flow"], result_set.contexts, result_set.verdicts, None
            ),
            *build_hypothesis_blocks(result_set.verdicts),
            *build_analysis_blocks(result_set.contexts),
        ]
        text = collect_text(blocks, draws_figures=multiplicity == "holm")
        text += " ".join(map(format_summary, result_set.verdicts))
        assert not re.search(r"Unprintable|safeguard|\b(nan|inf)\b", text), analysis.name
        for verdict in result_set.verdicts:
            entry = verdict.result
            finding = verdict.format_finding().replace("\u00a0", " ")
            assert bool(re.search(r"\bp [=<>]", finding)) == (entry["adjusted_p"] is not None), finding
            if printed_p := re.search(r"\bp = ([\d.]+\d)", finding):
                assert is_rounded_from(printed_p[1], entry["adjusted_p"]), finding
            interval = entry.get("adjusted_interval", entry.get("interval"))
            if len(verdict.components) > 1:
                continue
            if printed := re.search(rf"([\d.]+)% CI ({NUMBER})%? to ({NUMBER})(?![\d.,]* ×)", finding):
                assert interval, (analysis.name, entry, finding)
                factor = verdict.formatter.factor
                expected = (100 * interval["level"], factor * interval["lower"], factor * interval["upper"])
                assert all(map(is_rounded_from, printed.groups(), expected)), finding
                checked_count += 1
    assert checked_count
