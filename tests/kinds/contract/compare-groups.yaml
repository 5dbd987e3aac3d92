protocolkit: 1
title: Independent groups
design: {type: cohort}
variables:
  arm:   {type: nominal, levels: [a, b, c]}
  site:  {type: nominal, levels: [north, south]}
  age:   {type: continuous}
  size:  {type: continuous, unit: mm}
  foci:  {type: count, range: [0, 5]}
  grade: {type: ordinal, levels: [1, 2, 3, 4]}
  shape: {type: nominal, levels: [round, oval, irregular]}
  found: {type: binary}
analyses:
  mean:         {kind: mean, variable: size, subgroups: [site]}
  known_sd:     {kind: mean, variable: foci, method: z, sd: 2}
  pearson:      {kind: correlation, variables: [age, size], subgroups: [site]}
  spearman:     {kind: correlation, variables: [age, grade]}
  welch:        {kind: compare-groups, outcome: size, by: arm, groups: [b, a], subgroups: [site]}
  student:      {kind: compare-groups, outcome: size, by: arm, groups: [b, a], method: student}
  permutation:  {kind: compare-groups, outcome: size, by: arm, groups: [b, a], method: permutation}
  mann_whitney: {kind: compare-groups, outcome: size, by: arm, groups: [b, a], method: mann-whitney}
  shift:        {kind: compare-groups, outcome: size, by: arm, groups: [b, a], method: brunner-munzel}
  grades:       {kind: compare-groups, outcome: grade, by: arm, groups: [b, a]}
  van_elteren:  {kind: compare-groups, outcome: foci, by: arm, groups: [b, a], strata: [site]}
  games_howell: {kind: compare-groups, outcome: size, by: arm, subgroups: [site]}
  tukey:        {kind: compare-groups, outcome: size, by: arm, method: anova}
  dunn:         {kind: compare-groups, outcome: foci, by: arm}
  ancova:       {kind: compare-groups, outcome: size, by: arm, groups: [b, a], adjust: [age], strata: [site]}
  ancova_three: {kind: compare-groups, outcome: size, by: arm, adjust: [age]}
  score:        {kind: compare-groups, outcome: found, by: arm, groups: [b, a], role: primary, subgroups: [site]}
  wald:         {kind: compare-groups, outcome: found, by: arm, groups: [b, a], interval: wald}
  pearson_test: {kind: compare-groups, outcome: found, by: arm, groups: [b, a], method: chi-square}
  yates:        {kind: compare-groups, outcome: found, by: arm, groups: [b, a], method: chi-square-yates}
  fisher:       {kind: compare-groups, outcome: found, by: arm, groups: [b, a], method: fisher}
  stratified:   {kind: compare-groups, outcome: found, by: arm, groups: [b, a], strata: [site, shape]}
  standardized: {kind: compare-groups, outcome: found, by: arm, groups: [b, a], adjust: [age]}
  three_risks:  {kind: compare-groups, outcome: found, by: arm}
  three_sites:  {kind: compare-groups, outcome: found, by: arm, strata: [site]}
  table:        {kind: compare-groups, outcome: shape, by: arm}
  exact_table:  {kind: compare-groups, outcome: shape, by: arm, groups: [b, a], method: fisher}
