design:
  type: agreement
  timing: prospective    # prospective or retrospective
  sampling: consecutive    # consecutive, random, convenience or case-control
  setting: TODO where the study takes place
  # period: {start: 2027-03-01, end: 2028-08-31}
  blinding: TODO what each reader does not know, such as the other's result

index_tests:
  measurement:
    description: TODO what is measured and how
    variables: [first, second]
    readers: TODO the two readers, and their experience
    blinded_to: [clinical_information]

# One entry for each column of your data file. Types: id, binary, nominal, ordinal, count, continuous, date.
# Where the header differs from the name, add it:  column: Age (years)
variables:
  patient: {type: id}
  age:     {type: continuous, unit: years, range: [18, 110]}
  sex:     {type: nominal, levels: [female, male]}
  first:   {type: continuous, unit: mm, label: the first reader}
  second:  {type: continuous, unit: mm, label: the second reader}

# A hypothesis is a claim about one estimate of one analysis. Claims: difference, {above: x}, {below: x},
# {within: [a, b]} for equivalence, or {half_width: h} for a study that only estimates.
hypotheses:
  H1:
    statement: TODO for example, the intraclass correlation is above 0.75
    estimate: reliability.icc
    claim: {above: 0.75}

analyses:
  baseline: {kind: describe, variables: [age, sex]}
  reliability:
    kind: icc    # for categories or grades:  kind: kappa
    raters: [first, second]
    readers: fixed    # the claim is about these raters; for kappa, remove this line
    # What you expect to find. The sample size rests on these numbers.
    assume:
      icc: 0.88
      source: TODO the pilot study or paper that these numbers come from
  differences: {kind: bland-altman, variables: [first, second]}
