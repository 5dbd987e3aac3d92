protocolkit: 1
title: ROC curves
design: {type: diagnostic-accuracy, unit: lesion}
reference_standard: {variable: disease}
variables:
  patient: {type: id}
  sex:     {type: nominal, levels: [female, male], per: participant}
  small:   {type: binary}
  disease: {type: binary}
  score:   {type: ordinal, levels: [1, 2, 3, 4, 5]}
  uptake:  {type: continuous}
  adc:     {type: continuous}
analyses:
  clustered: {kind: roc, tests: [score, adc], direction: [higher, lower], at_specificity: 0.8, replicates: 400, subgroups: [small]}
  classic:   {kind: roc, tests: [score, uptake], method: delong-wald}
  resampled: {kind: roc, test: uptake, method: bootstrap, replicates: 400}
  by_size:   {kind: roc, test: uptake, by: small, groups: [positive, negative]}
  alone:     {kind: roc, test: adc, direction: lower, unit: participant, partial: [0.5, 1], replicates: 400}
  three:     {kind: roc, tests: [score, uptake, adc], unit: participant}
  wald:      {kind: roc, tests: [score, uptake], unit: participant, method: delong-wald}
  by_sex:    {kind: roc, test: uptake, by: sex, groups: [male, female], unit: participant, method: bootstrap, replicates: 400}
