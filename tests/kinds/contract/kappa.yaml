protocolkit: 1
title: Agreement on categories
design: {type: agreement, unit: lesion}
variables:
  patient: {type: id}
  a:       {type: ordinal, levels: [1, 2, 3]}
  b:       {type: ordinal, levels: [1, 2, 3]}
  c:       {type: ordinal, levels: [1, 2, 3]}
  x:       {type: binary}
  y:       {type: binary}
  z:       {type: binary}
  site:    {type: binary}
analyses:
  cohen:     {kind: kappa, raters: [x, y], unit: participant}
  linear:    {kind: kappa, raters: [a, b], unit: participant, interval: wald}
  fleiss:    {kind: kappa, raters: [x, y, z], unit: participant, interval: wald}
  quadratic: {kind: kappa, raters: [a, b, c], unit: participant, weights: quadratic}
  clustered: {kind: kappa, raters: [x, y], subgroups: [site]}
  declared:  {kind: kappa, raters: [a, b, c], weights: [[1, 0.8, 0], [0.8, 1, 0], [0, 0, 1]]}
