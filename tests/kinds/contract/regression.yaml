protocolkit: 1
title: Regressions, with and without clusters
design: {type: cohort, unit: lesion}
variables:
  patient: {type: id}
  age:     {type: continuous, unit: years, per: participant}
  site:    {type: nominal, levels: [north, south, west], baseline: south, per: participant}
  sex:     {type: nominal, levels: [female, male], per: participant}
  size:    {type: continuous, unit: mm}
  grew:    {type: binary}
  foci:    {type: count, range: [0, 6]}
  old:     {type: binary, from: age > 30}
analyses:
  linear:    {kind: regression, outcome: size, predictors: [age, site, "age:site"], unit: participant, predict: [{age: 30, site: west}, {age: 900, site: west}]}
  logistic:  {kind: regression, outcome: grew, predictors: [age, sex], unit: participant, predict: [{age: 30, sex: male}]}
  separated: {kind: regression, outcome: old, predictors: [age], unit: participant}
  poisson:   {kind: regression, outcome: foci, predictors: [site, age], unit: participant, subgroups: [sex]}
  linear_clustered:   {kind: regression, outcome: size, predictors: [age, grew]}
  logistic_clustered: {kind: regression, outcome: grew, predictors: [size, site], subgroups: [sex]}
  poisson_clustered:  {kind: regression, outcome: foci, predictors: [size], subgroups: [grew], predict: [{size: 20}]}
