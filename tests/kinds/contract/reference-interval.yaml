protocolkit: 1
title: Reference limits, with and without clusters
design: {type: reference-interval, unit: kidney}
variables:
  patient: {type: id}
  sex:     {type: nominal, levels: [female, male], per: participant}
  length:  {type: continuous, unit: mm}
analyses:
  ranks:   {kind: reference-interval, variable: length, unit: participant, percentiles: [2.5, 25, 90]}
  normal:  {kind: reference-interval, variable: length, unit: participant, method: normal, by: sex}
  logs:    {kind: reference-interval, variable: length, unit: participant, method: log-normal, subgroups: [sex]}
  ranks_clustered:  {kind: reference-interval, variable: length, percentiles: [20, 97.5], by: sex}
  normal_clustered: {kind: reference-interval, variable: length, method: normal}
