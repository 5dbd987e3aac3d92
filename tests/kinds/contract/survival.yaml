protocolkit: 1
title: Times to an event, with and without clusters
design: {type: cohort, unit: lesion}
variables:
  patient:  {type: id}
  age:      {type: continuous, per: participant}
  arm:      {type: nominal, levels: [new, standard], per: participant}
  site:     {type: nominal, levels: [north, south, west], per: participant}
  months:   {type: continuous, unit: months, per: participant}
  died:     {type: binary, per: participant}
  visits:   {type: count, range: [0, 20]}
  recurred: {type: binary}
  large:    {type: binary}
analyses:
  single:    {kind: survival, time: months, event: died, at: [0.5, 24, 100]}
  two:       {kind: survival, time: months, event: died, by: arm, groups: [new, standard], at: [24], subgroups: [site]}
  three:     {kind: survival, time: months, event: died, by: site, adjust: [age, arm]}
  clustered: {kind: survival, time: visits, event: recurred, by: arm, groups: [new, standard], at: [8], adjust: [age], subgroups: [large]}
  clustered_single: {kind: survival, time: visits, event: recurred, at: [8]}
