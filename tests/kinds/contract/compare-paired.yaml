protocolkit: 1
title: Paired measurements, by participant and by lesion
design: {type: cohort, unit: lesion}
variables:
  patient: {type: id}
  sex:     {type: nominal, levels: [female, male], per: participant}
  ct:      {type: continuous, unit: mm}
  mr:      {type: continuous, unit: mm}
  us:      {type: continuous, unit: mm}
  ct_view: {type: ordinal, levels: [1, 2, 3]}
  mr_view: {type: ordinal, levels: [1, 2, 3]}
  us_view: {type: ordinal, levels: [1, 2, 3]}
  ct_seen: {type: binary}
  mr_seen: {type: binary}
  us_seen: {type: binary}
analyses:
  paired_t:           {kind: compare-paired, unit: participant, variables: [ct, mr], subgroups: [sex]}
  wilcoxon:           {kind: compare-paired, unit: participant, variables: [ct, mr], method: wilcoxon}
  permutation:        {kind: compare-paired, unit: participant, variables: [ct, mr], method: permutation}
  sign:               {kind: compare-paired, unit: participant, variables: [ct_view, mr_view], subgroups: [sex]}
  signed_scores:      {kind: compare-paired, unit: participant, variables: [ct_view, mr_view], method: wilcoxon}
  mcnemar:            {kind: compare-paired, unit: participant, variables: [ct_seen, mr_seen], role: primary}
  exact:              {kind: compare-paired, unit: participant, variables: [ct_seen, mr_seen], method: mcnemar-exact}
  corrected:          {kind: compare-paired, unit: participant, variables: [ct_seen, mr_seen], method: mcnemar-corrected}
  anova:              {kind: compare-paired, unit: participant, variables: [ct, mr, us]}
  friedman:           {kind: compare-paired, unit: participant, variables: [ct, mr, us], method: friedman}
  three_scores:       {kind: compare-paired, unit: participant, variables: [ct_view, mr_view, us_view]}
  cochran:            {kind: compare-paired, unit: participant, variables: [ct_seen, mr_seen, us_seen]}
  lesion_t:           {kind: compare-paired, variables: [ct, mr]}
  lesion_permutation: {kind: compare-paired, variables: [ct, mr], method: permutation}
  lesion_sign:        {kind: compare-paired, variables: [ct_view, mr_view]}
  lesion_seen:        {kind: compare-paired, variables: [ct_seen, mr_seen]}
  lesion_anova:       {kind: compare-paired, variables: [ct, mr, us]}
  lesion_friedman:    {kind: compare-paired, variables: [ct, mr, us], method: friedman}
  lesion_cochran:     {kind: compare-paired, variables: [ct_seen, mr_seen, us_seen]}
