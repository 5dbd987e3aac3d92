protocolkit: 1
title: An invented study of readers
design: {type: diagnostic-accuracy, unit: lesion}
participants: {planned: 24}
reference_standard: {variable: disease}
accepted: {optimistic-reader-goal: The rehearsed error is known}
variables:
  id: {type: id}
  site: {type: nominal, levels: [north, south, west]}
  disease: {type: binary}
  first: {type: continuous}
  second: {type: continuous}
hypotheses:
  H1: {statement: Readers are accurate, estimate: main.auc.ct, claim: {above: 0.8}}
analyses:
  main: {kind: reader-study, ratings: {ct: {a: first, b: second}}}
  sites: {kind: compare-groups, outcome: first, by: site}
