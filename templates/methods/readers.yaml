methods:
  obuchowski-rockette-random:
    name: Obuchowski-Rockette-Hillis analysis, random readers
    sentence: >-
      Means over readers and their differences {{ were }} analysed by the Obuchowski-Rockette method [@obuchowski1995]
      with jackknife covariances and Hillis's degrees of freedom [@hillis2007], treating both readers and cases as random.
  obuchowski-rockette-two:
    name: Obuchowski-Rockette-Hillis analysis, two random readers
    sentence: >-
      Means over readers and their differences {{ were }} analysed by the Obuchowski-Rockette method [@obuchowski1995]
      with jackknife covariances, treating both readers and cases as random. As two readers can agree by chance, Hillis's
      degrees of freedom [@hillis2007] {{ were }} limited to four for each contrast. A mean that lies between 0 and 1
      {{ was }} given with an interval on the arcsine scale.
  obuchowski-rockette-fixed:
    name: Obuchowski-Rockette analysis, fixed readers
    sentence: >-
      Means over readers and their differences {{ were }} analysed by the Obuchowski-Rockette method [@obuchowski1995]
      with jackknife covariances, treating cases as random and readers as fixed, so that conclusions apply to these
      readers only.
  reader-auc:
    opens: true
    name: empirical AUC of each reader
    sentence: >-
      Each reader's accuracy {{ was }} measured by the area under the empirical ROC curve (AUC), on the cases that had all
      of their readings.
  reader-sensitivity:
    opens: true
    name: sensitivity and specificity of each reader
    sentence: >-
      Each reader's sensitivity and specificity {{ were }} computed on the cases that had all of their readings{% if not
      analysis.uses_method("obuchowski-rockette-two") %}, and their means {{ were }} given with intervals on the logit scale{% endif %}.
  reader-mean:
    opens: true
    name: mean of each reader
    sentence: Each reader's mean {{ was }} computed on the cases that had all of their readings.
  mean-auc:
    name: interval of the readers' mean AUC
    sentence: >-
      The interval of a mean AUC {{ was }} symmetric, or on the logit scale if a symmetric 95% interval would pass 0 or 1.
  mean-auc-logit:
    name: interval of the readers' mean AUC on the logit scale
    sentence: The interval of a mean AUC {{ was }} computed on the logit scale.
  reader-auc-logit:
    name: jackknife interval on the logit scale
    sentence: >-
      A single reader's AUC {{ was }} given with a jackknife interval on the logit scale, or with Newcombe's score
      interval [@newcombe2006] at 0 or 1.
  reader-pairs:
    name: Bonferroni comparisons of modalities
    sentence: >-
      Pairs of modalities {{ were }} compared with the pooled error term, and their intervals and p values {{ were }}
      adjusted by Bonferroni's method.
  reader-standalone:
    name: standalone algorithm against the readers
    sentence: >-
      The standalone algorithm {{ was }} compared with the readers by applying the same model to its difference from each
      reader.
  reader-clusters:
    name: jackknife of participants
    sentence: To allow for several cases per participant, the jackknife {{ was }} taken over whole participants.
references:
  obuchowski1995: "Obuchowski NA, Rockette HE. Hypothesis testing of diagnostic accuracy for multiple readers and multiple tests: an ANOVA approach with dependent observations. Commun Stat Simul Comput 1995;24:285-308."
  hillis2007: Hillis SL. A comparison of denominator degrees of freedom methods for multiple observer ROC analysis. Stat Med 2007;26:596-619.
