protocolkit: 1
title: A column for each reading of lesions
design: {type: diagnostic-accuracy, unit: lesion}
reference_standard: {variable: truth}
variables:
  patient:   {type: id}
  truth:     {type: binary}
  small:     {type: binary}
  algorithm: {type: continuous}
  ct_a:      {type: continuous}
  ct_b:      {type: continuous}
  mr_a:      {type: continuous}
  mr_b:      {type: continuous}
  call_a:    {type: binary}
  call_b:    {type: binary}
  alert:     {type: binary}
analyses:
  lesions:  {kind: reader-study, ratings: {mr: {a: mr_a, b: mr_b}, ct: {a: ct_a, b: ct_b}}, subgroups: [small]}
  patients: {kind: reader-study, ratings: {ct: {a: ct_a, b: ct_b}}, standalone: algorithm, unit: participant}
  calls:    {kind: reader-study, ratings: {ct: {a: call_a, b: call_b}}, standalone: alert, readers: fixed}
