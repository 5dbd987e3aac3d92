# For each rule, a change to a sound protocol that trips it, and one that does not.
# The tests run these, and the reference prints them. A key with no value removes that key.
sound:
  diagnostic:
    design: {type: diagnostic-accuracy, timing: prospective, sampling: consecutive, allocation: {method: order}}
    index_tests:
      mr: {blinded_to: [reference_standard, other_tests, clinical_information]}
      ct: {blinded_to: [reference_standard, other_tests, clinical_information]}
    reference_standard: {variable: disease, blinded_to: [index_tests], max_interval_days: 30}
    variables: {disease: {type: binary}, mr: {type: binary}, ct: {type: binary}}
    hypotheses:
      H1: {statement: They differ, estimate: main.sensitivity_difference, claim: difference}
    analyses:
      main: {kind: compare-accuracy, tests: [mr, ct], assume: {sensitivity: [0.9, 0.8], prevalence: 0.4}}
      readers: {kind: kappa, raters: [mr, ct]}
    ethics: {consent: Written}
  trial:
    design: {type: randomized-trial, allocation: {variable: arm, method: block}}
    variables:
      arm: {type: nominal, levels: [new, old]}
      centre: {type: nominal, levels: [north, south]}
      months: {type: continuous}
      died: {type: binary}
      moved: {type: binary}
    hypotheses:
      H1: {statement: They differ, estimate: main.risk_difference, claim: difference}
    analyses:
      main: {kind: compare-groups, outcome: died, by: arm, groups: [new, old]}
      times: {kind: survival, time: months, event: died, by: arm, groups: [new, old]}
    ethics: {consent: Written}
  readers:
    design: {type: diagnostic-accuracy, unit: reading, washout_days: 28}
    reference_standard: {variable: disease, blinded_to: [index_tests], max_interval_days: 30}
    variables:
      case: {type: id}
      disease: {type: binary, per: participant}
      reader: {type: nominal, levels: [A, B, C]}
      modality: {type: nominal, levels: [new, old]}
      score: {type: continuous}
    hypotheses:
      H1: {statement: They differ, estimate: main.auc_difference, claim: difference}
    analyses:
      main: {kind: reader-study, rating: score, reader: reader, modality: modality, modalities: [new, old]}
    ethics: {consent: Written}
  agreement:
    design: {type: agreement}
    variables: {us: {type: continuous}, ct: {type: continuous}}
    hypotheses:
      H1: {statement: They agree, estimate: main.icc, claim: {above: 0.8}}
    analyses:
      main: {kind: icc, raters: [us, ct], readers: fixed}
    ethics: {consent: Written}

rules:
  no-primary-hypothesis:
    trips: {hypotheses: {H1: {role: secondary}}}
    passes: {hypotheses: {H1: {role: primary}}}
  no-sample-size:
    trips: {analyses: {main: {assume: }}}
    passes: {analyses: {main: {assume: }}, participants: {planned: 300}}
  low-power:
    trips: {beta: 0.3}
    passes: {beta: 0.2}
  inestimable-claim:
    trips: {design: {type: case-control}, hypotheses: {H1: {estimate: main.accuracy_difference}}}
    passes: {design: {type: case-control}}
  unjustified-margin:
    trips: {hypotheses: {H1: {claim: {above: -0.1}}}}
    passes: {hypotheses: {H1: {claim: {above: -0.1}, rationale: A smaller loss would not change treatment}}}
  correlation-for-agreement:
    in: agreement
    trips: {analyses: {methods: {kind: correlation, variables: [us, ct]}}}
    passes: {analyses: {methods: {kind: bland-altman, variables: [us, ct]}}}
  selection-bias:
    trips: {design: {sampling: convenience}}
    passes: {design: {sampling: random}}
  retrospective-design:
    trips: {design: {timing: retrospective}}
    passes: {design: {timing: prospective}}
  lead-time-bias:
    in: trial
    trips: {design: {type: cohort, screening: true}}
    passes: {design: {type: randomized-trial, screening: true}}
  no-allocation:
    in: trial
    trips: {design: {allocation: }}
    passes: {design: {allocation: {variable: arm, method: simple}}}
  strata-ignored:
    in: trial
    trips: {design: {allocation: {strata: [centre]}}}
    passes: {design: {allocation: {strata: [centre]}}, analyses: {main: {strata: [centre]}}}
  exclusion-after-randomization:
    in: trial
    trips: {exclusions: [{reason: Moved away, when: moved}]}
    passes: {exclusions: [{reason: Moved away, when: moved, stage: screening}]}
  no-ethics-statement:
    trips: {ethics: }
    passes: {ethics: {consent: , waiver: Granted for anonymous images}}
  spectrum-bias:
    trips: {design: {sampling: case-control}}
    passes: {design: {sampling: consecutive}}
  imperfect-reference:
    trips: {reference_standard: {imperfect: true}}
    passes: {reference_standard: {imperfect: false}}
  partial-verification:
    trips: {reference_standard: {verification: partial}}
    passes: {reference_standard: {verification: complete}}
  differential-verification:
    trips: {reference_standard: {verification: differential}}
    passes: {reference_standard: {verification: complete}}
  incorporation-bias:
    trips: {reference_standard: {uses: [ct]}}
    passes: {reference_standard: {uses: []}}
  diagnostic-review-bias:
    trips: {reference_standard: {blinded_to: []}}
    passes: {reference_standard: {blinded_to: [index_tests]}}
  test-review-bias:
    trips: {index_tests: {ct: {blinded_to: [other_tests, clinical_information]}}}
    passes: {index_tests: {ct: {blinded_to: [reference_standard, other_tests, clinical_information]}}}
  comparator-review-bias:
    trips: {index_tests: {ct: {blinded_to: [reference_standard, clinical_information]}}}
    passes: {index_tests: {ct: {blinded_to: [reference_standard, other_tests, clinical_information]}}}
  clinical-review-bias:
    trips: {index_tests: {ct: {blinded_to: [reference_standard, other_tests]}}}
    passes: {index_tests: {ct: {blinded_to: [reference_standard, other_tests, clinical_information]}}}
  disease-progression-bias:
    trips: {reference_standard: {max_interval_days: }}
    passes: {reference_standard: {max_interval_days: 0}}
  order-not-randomized:
    trips: {design: {allocation: }}
    passes: {design: {allocation: {method: order}}}
  no-washout:
    in: readers
    trips: {design: {washout_days: 13}}
    passes: {design: {washout_days: 14}}
  no-reproducibility:
    trips: {analyses: {readers: }}
    passes: {analyses: {readers: {kind: kappa, raters: [mr, ct]}}}
