protocolkit: 1
title: Agreement of measurements
design: {type: agreement, unit: lesion}
variables:
  patient: {type: id}
  a:       {type: continuous}
  b:       {type: continuous}
  c:       {type: continuous}
analyses:
  absolute:         {kind: icc, raters: [a, b, c], unit: participant}
  random_readers:   {kind: icc, raters: [a, b, c], unit: participant, readers: random}
  fixed_readers:    {kind: icc, raters: [a, b, c], unit: participant, readers: fixed}
  clustered_fixed:  {kind: icc, raters: [a, b], readers: fixed}
  consistency:      {kind: icc, raters: [a, b], unit: participant, form: consistency}
  one_way:          {kind: icc, raters: [a, b, c], unit: participant, form: one-way}
  clustered_icc:    {kind: icc, raters: [a, b]}
  repeats:          {kind: repeatability, variables: [a, b, c], unit: participant}
  clustered_logs:   {kind: repeatability, variables: [a, b], scale: log}
  difference:       {kind: bland-altman, variables: [a, b], unit: participant}
  ratio:            {kind: bland-altman, variables: [a, b], unit: participant, scale: ratio}
  repeated_pairs:   {kind: bland-altman, variables: [a, b], scale: percent}
  errors:           {kind: measurement-error, variables: [a, b], reference: c, tolerance: 0.2, unit: participant}
  clustered_errors: {kind: measurement-error, variables: [a], reference: c, tolerance: 0.2}
