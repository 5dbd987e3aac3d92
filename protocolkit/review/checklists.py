"""The reporting guidelines: each item's number, its subject in our own words, and the topic that answers it."""

from __future__ import annotations

from dataclasses import dataclass

from protocolkit.plan.model import Plan
from protocolkit.review.topics import TOPICS

# An entry is "number topic subject".
_ITEMS = {
    "STARD 2015": """1 title Title; 2 abstract Abstract; 3 background Background and role of the test; 4 objective Aims;
        5 timing Timing; 6 eligibility Eligibility; 7 recruitment How participants were found;
        8 setting Setting and dates; 9 sampling Sampling; 10a index-tests Index test in detail;
        10b reference Reference standard in detail; 11 reference-rationale Why this reference standard;
        12a index-tests Cutoffs of the index test; 12b reference Cutoffs of the reference standard;
        13a test-blinding Blinding of readers; 13b reference-blinding Blinding of assessors;
        14 statistics Statistical methods; 15 indeterminate Indeterminate results; 16 missing-data Missing data;
        17 other-analyses Variability of accuracy; 18 sample-size Sample size; 19 flow Flow of participants;
        20 baseline Baseline characteristics; 21a spectrum Severity of disease; 21b spectrum Other diagnoses;
        22 interval Interval between tests; 23 cross-table Cross-table; 24 results Estimates and precision;
        25 adverse-events Adverse events; 26 limitations Limitations; 27 discussion Implications;
        28 registration Registration; 29 protocol-access Access to the protocol; 30 funding Funding""",
    "CONSORT 2025": """1 abstract Title and abstract; 2 registration Registration; 3 protocol-access Access to the plan;
        4 data-sharing Data sharing; 5 funding Funding and conflicts; 6 background Background; 7 objective Aims;
        8 involvement Involvement of patients; 9 design Design; 10 departures Changes to the plan; 11 setting Setting;
        12 eligibility Eligibility; 13 interventions What each arm got; 14 outcomes Outcomes;
        15 harms How harms were assessed; 16 sample-size Sample size and interim looks;
        17 allocation Making the random sequence; 18 concealment Concealing it; 19 concealment Who had access to it;
        20 blinding Blinding; 21 statistics Statistical methods; 22 flow Flow of participants;
        23 dates Dates of recruitment; 24 delivery Treatment as delivered; 25 baseline Baseline characteristics;
        26 results Estimates and precision; 27 adverse-events Harms; 28 other-analyses Further analyses;
        29 discussion Interpretation; 30 limitations Limitations""",
    "SPIRIT 2025": """1 abstract Title and summary; 2 version Version; 3 investigators Who does what;
        4 registration Registration; 5 protocol-access Access to the plan; 6 data-sharing Data sharing;
        7 funding Funding and conflicts; 8 dissemination Making the results known; 9 background Background;
        10 objective Aims; 11 involvement Involvement of patients; 12 design Design; 13 setting Setting;
        14 eligibility Eligibility; 15 interventions What each arm gets; 16 outcomes Outcomes;
        17 harms How harms are assessed; 18 schedule Schedule; 19 sample-size Sample size; 20 recruitment Recruitment;
        21 allocation Making the random sequence; 22 concealment Concealing it; 23 concealment Who has access to it;
        24 blinding Blinding; 25 variables Collecting the data; 26 confidentiality Managing the data;
        27 statistics Statistical methods; 28 monitoring Oversight of data and interim looks;
        29 monitoring Oversight of conduct; 30 approval Ethics approval; 31 departures Amendments; 32 consent Consent;
        33 confidentiality Confidentiality; 34 compensation Aftercare and compensation""",
    "STROBE": """1 abstract Title and abstract; 2 background Background; 3 objective Aims; 4 design Design;
        5 setting Setting and dates; 6 eligibility Eligibility; 7 outcomes Outcomes and exposures;
        8 outcomes How they were measured; 9 bias Steps against bias; 10 sample-size Sample size;
        11 statistics Handling of numbers; 12 statistics Statistical methods; 13 flow Flow of participants;
        14 baseline Baseline characteristics; 15 results Outcome data; 16 results Estimates and precision;
        17 other-analyses Further analyses; 18 discussion Main findings; 19 limitations Limitations;
        20 discussion Interpretation; 21 discussion To whom the results apply; 22 funding Funding""",
    "GRRAS": """1 abstract Title and abstract; 2 index-tests The measurement; 3 eligibility The participants;
        4 readers The raters; 5 background Background; 6 sample-size Sample size; 7 sampling Sampling;
        8 index-tests How ratings were made; 9 blinding Independence of ratings; 10 statistics Statistical methods;
        11 flow Numbers of participants and ratings; 12 baseline Baseline characteristics;
        13 results Estimates and precision; 14 discussion Practical meaning; 15 results Detailed results""",
    "PRISMA-DTA": """1 title Title; 2 abstract Abstract; 3 background Background; D1 background Role of the test;
        4 objective Aims; 5 registration Protocol and registration; 6 eligibility Eligibility;
        7 search Sources searched; 8 search Search terms; 9 selection Selecting studies; 10 extraction Extracting data;
        11 extraction Definitions used; 12 risk-of-bias Assessing bias and applicability;
        13 statistics Measures of accuracy; 14 statistics Handling of the data; D2 statistics Model for pooling;
        16 other-analyses Methods of further analyses; 17 flow Flow of studies; 18 baseline Characteristics of studies;
        19 risk-of-bias Risk of bias found; 20 results Results of each study; 21 results Pooled results;
        23 other-analyses Results of further analyses; 24 discussion Main findings; 25 limitations Limitations;
        26 discussion Conclusions; 27 funding Funding""",
}
_GUIDELINE_OF_DESIGN = {
    "diagnostic-accuracy": "STARD 2015",
    "randomized-trial": "CONSORT 2025",
    "agreement": "GRRAS",
    "systematic-review": "PRISMA-DTA",
}


@dataclass(frozen=True)
class ChecklistItem:
    number: str
    topic: str  # a key of TOPICS
    subject: str
    is_answered: bool | None  # None where it is not the protocol's to answer


def build_checklist(plan: Plan, for_protocol: bool = False) -> tuple[str, list[ChecklistItem]]:
    """Return the name and items of the reporting guideline. With `for_protocol`, a trial gets SPIRIT."""
    guideline = _GUIDELINE_OF_DESIGN.get(plan.design.type, "STROBE")
    if for_protocol and plan.design.type == "randomized-trial":
        guideline = "SPIRIT 2025"
    items = []
    for entry in _ITEMS[guideline].split(";"):
        number, topic, subject = entry.split(maxsplit=2)
        predicate = TOPICS[topic].is_answered
        items.append(ChecklistItem(number, topic, subject, bool(predicate(plan)) if predicate else None))
    return guideline, items
