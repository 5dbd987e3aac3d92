protocolkit: 1
title: Cases and controls
design: {type: case-control}
variables:
  case:     {type: binary}
  exposure: {type: nominal, levels: [never, former, current]}
  sex:      {type: nominal, levels: [female, male]}
  age:      {type: continuous}
analyses:
  crude:          {kind: compare-groups, outcome: case, by: exposure, groups: [current, never]}
  stratified:     {kind: compare-groups, outcome: case, by: exposure, groups: [current, never], strata: [sex]}
  adjusted:       {kind: compare-groups, outcome: case, by: exposure, groups: [current, never], adjust: [age]}
  three:          {kind: compare-groups, outcome: case, by: exposure}
  three_adjusted: {kind: compare-groups, outcome: case, by: exposure, adjust: [age]}
