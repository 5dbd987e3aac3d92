"""The regions of realistic small studies, by topic."""

from benchmarks.validation.regions import (
    agreement,
    cluster_survival,
    designs,
    diagnosis,
    means,
    models,
    proportions,
    violations,
)

VIOLATIONS = "Where an assumption fails"
TOPICS = {
    "Proportions": proportions.REGIONS,
    "Diagnostic accuracy": diagnosis.REGIONS,
    "Agreement": agreement.REGIONS,
    "Means, ranks and correlation": means.REGIONS,
    "Models and meta-analysis": [*models.REGIONS, *cluster_survival.REGIONS],
    "Subgroups and interim looks": designs.REGIONS,
    VIOLATIONS: violations.REGIONS,
}
