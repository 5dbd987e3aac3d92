protocolkit: 1
title: An invented paired ROC study
design: {type: diagnostic-accuracy}
reference_standard: {variable: disease}
variables:
  patient: {type: id}
  disease: {type: binary}
  new:     {type: continuous}
  old:     {type: continuous}
hypotheses:
  H1: {statement: The areas differ, estimate: curves.auc_difference, claim: difference}
analyses:
  curves:
    kind: roc
    tests: [new, old]
    assume: {auc: [0.85, 0.78], prevalence: 0.4, correlation: 0.5}
