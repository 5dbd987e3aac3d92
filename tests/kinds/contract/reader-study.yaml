protocolkit: 1
title: A row for each reading
design: {type: diagnostic-accuracy, unit: reading}
reference_standard: {variable: truth}
data: {key: [case, reader, modality]}
variables:
  case:      {type: id}
  reader:    {type: nominal, levels: [A, B, C]}
  modality:  {type: nominal, levels: [ct, mr, us]}
  truth:     {type: binary, per: participant}
  sex:       {type: nominal, levels: [female, male], per: participant}
  algorithm: {type: continuous, per: participant}
  score:     {type: ordinal, levels: [1, 2, 3, 4, 5]}
  seconds:   {type: continuous}
  call:      {type: binary, from: score >= 3}
analyses:
  three:  {kind: reader-study, rating: score, reader: reader, modality: modality, standalone: algorithm}
  fixed:  {kind: reader-study, rating: score, reader: reader, modality: modality, modalities: [mr, ct], readers: fixed}
  calls:  {kind: reader-study, rating: call, reader: reader, modality: modality, modalities: [mr, ct], role: primary}
  time:   {kind: reader-study, outcome: seconds, reader: reader, modality: modality, modalities: [mr, ct], subgroups: [sex]}
  one:    {kind: reader-study, rating: score, reader: reader, modality: modality, modalities: [us], direction: lower}
