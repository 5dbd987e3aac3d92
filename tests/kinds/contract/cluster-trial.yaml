protocolkit: 1
title: An invented trial of whole clinics
design:
  type: randomized-trial
  unit: patient
  allocation: {variable: arm, method: cluster}
variables:
  clinic: {type: id}
  arm:    {type: nominal, levels: [new, usual, none], per: participant}
  sex:    {type: nominal, levels: [female, male]}
  age:    {type: continuous}
  score:  {type: continuous}
  better: {type: binary}
  visits: {type: count}
analyses:
  means:          {kind: compare-groups, outcome: score, by: arm, groups: [new, usual], adjust: [age], subgroups: [sex]}
  risks:          {kind: compare-groups, outcome: better, by: arm, groups: [new, usual], strata: [sex]}
  three_means:    {kind: compare-groups, outcome: score, by: arm, adjust: [age]}
  three_risks:    {kind: compare-groups, outcome: better, by: arm}
  ranks:          {kind: compare-groups, outcome: visits, by: arm, groups: [new, usual]}
  within_clinics: {kind: compare-groups, outcome: score, by: sex, groups: [female, male]}
  mean:           {kind: mean, variable: score}
  paired:         {kind: compare-paired, variables: [score, age]}
  limits:         {kind: bland-altman, variables: [score, age]}
  errors:         {kind: measurement-error, variables: [score], reference: age}
  linear:         {kind: regression, outcome: score, predictors: [arm, age]}
  logistic:       {kind: regression, outcome: better, predictors: [arm, age]}
  poisson:        {kind: regression, outcome: visits, predictors: [arm, age]}
