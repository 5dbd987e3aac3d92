protocolkit: 1
title: The accuracy of binary tests
design: {type: diagnostic-accuracy, unit: lesion}
reference_standard: {variable: disease}
variables:
  patient: {type: id}
  sex:     {type: nominal, levels: [female, male], per: participant}
  small:   {type: binary}
  disease: {type: binary}
  ct:      {type: binary}
  mr:      {type: binary}
analyses:
  per_lesion:  {kind: accuracy, test: ct, role: primary, prevalences: [0.1]}
  per_patient: {kind: accuracy, test: ct, unit: participant, prevalences: [0.1], subgroups: [sex]}
  exact:       {kind: accuracy, test: ct, unit: participant, method: exact}
  wald:        {kind: accuracy, test: ct, unit: participant, method: wald}
  clustered:   {kind: compare-accuracy, tests: [mr, ct], role: primary, subgroups: [sex]}
  paired:      {kind: compare-accuracy, tests: [mr, ct], unit: participant}
  mcnemar:     {kind: compare-accuracy, tests: [mr, ct], unit: participant, method: mcnemar-exact}
  by_size:     {kind: compare-accuracy, test: ct, by: small, groups: [positive, negative]}
  by_sex:      {kind: compare-accuracy, test: ct, by: sex, groups: [male, female], unit: participant, interval: wald}
  fisher:      {kind: compare-accuracy, test: ct, by: sex, groups: [male, female], unit: participant, method: fisher}
