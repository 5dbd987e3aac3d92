protocolkit: 1
title: Meta-analyses of accuracy and of effects
design: {type: systematic-review}
variables:
  study:  {type: id}
  region: {type: nominal, levels: [east, west]}
  a:      {type: count, range: [1, 40]}
  b:      {type: count, range: [1, 40]}
  c:      {type: count, range: [0, 10]}
  d:      {type: count, range: [1, 40]}
  n1:     {type: count, range: [41, 90]}
  n2:     {type: count, range: [41, 90]}
  m1:     {type: continuous, range: [-1, 2]}
  m2:     {type: continuous}
  s1:     {type: continuous, range: [0.2, 1]}
  s2:     {type: continuous}
  ratio:  {type: continuous, from: 1.5 * s1}
  upper:  {type: continuous, from: 2.2 * s1}
analyses:
  accuracy: {kind: meta-accuracy, study: study, tp: a, fp: b, fn: c, tn: d, where: n1 < 60}
  risks:    {kind: meta-effect, study: study, measure: risk_ratio, events: [a, b], totals: [n1, n2], subgroups: [region]}
  stopped:  {kind: meta-effect, study: study, measure: risk_ratio, events: [a, c], totals: [n1, n2]}
  halves:   {kind: meta-effect, study: study, measure: odds_ratio, events: [a, c], totals: [n1, n2], zero_cells: add-half, method: dersimonian-laird}
  dropped:  {kind: meta-effect, study: study, measure: odds_ratio, events: [a, c], totals: [n1, n2], zero_cells: exclude, method: common}
  means:    {kind: meta-effect, study: study, measure: mean_difference, means: [m1, m2], sds: [s1, s2], totals: [n1, n2]}
  g:        {kind: meta-effect, study: study, measure: hedges_g, means: [m1, m2], sds: [s1, s2], totals: [n1, n2]}
  given:    {kind: meta-effect, study: study, measure: odds_ratio, effect: m1, effect_scale: log, se: s1}
  limits:   {kind: meta-effect, study: study, measure: risk_ratio, effect: ratio, effect_scale: ratio, lower: s1, upper: upper}
