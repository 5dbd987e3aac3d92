protocolkit: 1
title: Partial verification
design: {type: diagnostic-accuracy}
reference_standard: {variable: disease, verification: partial, verified_by: [ct]}
variables:
  patient: {type: id}
  sex:     {type: nominal, levels: [female, male]}
  disease: {type: binary}
  ct:      {type: binary}
  mr:      {type: binary}
  score:   {type: ordinal, levels: [1, 2, 3, 4, 5]}
  uptake:  {type: continuous}
analyses:
  alone:  {kind: accuracy, test: ct, prevalences: [0.1]}
  paired: {kind: compare-accuracy, tests: [mr, ct]}
  by_sex: {kind: compare-accuracy, test: ct, by: sex, groups: [male, female]}
  curves: {kind: roc, tests: [score, uptake], replicates: 400}
