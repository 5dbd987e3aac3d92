protocolkit: 1
title: Proportions and descriptions
design: {type: cross-sectional, unit: lesion}
variables:
  patient: {type: id}
  sex:     {type: nominal, levels: [female, male], per: participant}
  size:    {type: continuous}
  found:   {type: binary}
  small:   {type: binary, from: size < 20}
analyses:
  table:     {kind: describe, variables: [sex, size, found], by: small}
  clustered: {kind: proportion, variable: found, subgroups: [sex, small]}
  wilson:    {kind: proportion, variable: found, unit: participant, subgroups: [sex], role: primary}
  exact:     {kind: proportion, variable: found, unit: participant, method: exact}
  wald:      {kind: proportion, variable: found, unit: participant, method: wald}
