protocolkit: 1
title: Groups of lesions, within and between participants
design: {type: cohort, unit: lesion}
variables:
  patient: {type: id}
  arm:     {type: nominal, levels: [a, b, c], per: participant}
  lobe:    {type: nominal, levels: [upper, middle, lower]}
  age:     {type: continuous, per: participant}
  size:    {type: continuous, unit: mm}
  grade:   {type: ordinal, levels: [low, moderate, high]}
  found:   {type: binary}
analyses:
  mean:          {kind: mean, variable: size, subgroups: [lobe]}
  pearson:       {kind: correlation, variables: [age, size]}
  spearman:      {kind: correlation, variables: [size, grade]}
  between:       {kind: compare-groups, outcome: size, by: arm, groups: [b, a], subgroups: [lobe]}
  within:        {kind: compare-groups, outcome: size, by: lobe, groups: [upper, lower]}
  three_between: {kind: compare-groups, outcome: size, by: arm}
  three_within:  {kind: compare-groups, outcome: size, by: lobe}
  grades:        {kind: compare-groups, outcome: grade, by: lobe, groups: [upper, lower]}
  three_grades:  {kind: compare-groups, outcome: grade, by: arm}
  risks:         {kind: compare-groups, outcome: found, by: arm, groups: [b, a]}
  three_risks:   {kind: compare-groups, outcome: found, by: lobe}
  table:         {kind: compare-groups, outcome: lobe, by: arm}
  ancova:        {kind: compare-groups, outcome: size, by: arm, groups: [b, a], adjust: [age]}
  standardized:  {kind: compare-groups, outcome: found, by: arm, groups: [b, a], strata: [lobe]}
