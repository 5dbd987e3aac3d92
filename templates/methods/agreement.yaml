methods:
  kappa-cohen:
    opens: true
    name: Cohen's kappa
    sentence: Agreement between two raters {{ was }} measured by Cohen's kappa [@cohen1960].
  kappa-fleiss:
    opens: true
    name: Fleiss's kappa
    sentence: Agreement among three or more raters {{ was }} measured by Fleiss's kappa [@fleiss1971].
  kappa-linear-weights:
    opens: true
    name: linear weights
    sentence: Near agreement on ordered categories {{ was }} credited by linear weights [@cohen1968].
  kappa-quadratic-weights:
    opens: true
    name: quadratic weights
    sentence: Near agreement on ordered categories {{ was }} credited by quadratic weights [@cohen1968].
  kappa-declared-weights:
    opens: true
    name: prespecified weights
    sentence: Near agreement {{ was }} credited by the prespecified matrix of weights [@cohen1968].
  kappa-cohen-atanh:
    name: Cohen's kappa with an interval on the atanh scale
    sentence: >-
      The interval of Cohen's kappa {{ was }} formed on the inverse hyperbolic tangent (atanh) scale from the standard
      error of Fleiss, Cohen and Everitt [@fleiss1969].
  kappa-cohen-wald:
    name: Cohen's kappa with a Wald interval
    sentence: >-
      Cohen's kappa {{ was }} given with a Wald interval from the standard error of Fleiss, Cohen and Everitt
      [@fleiss1969].
  kappa-fleiss-atanh:
    name: Fleiss's kappa with a jackknife interval on the atanh scale
    sentence: Fleiss's kappa {{ was }} given with a jackknife t interval on the inverse hyperbolic tangent (atanh) scale.
  kappa-fleiss-wald:
    name: Fleiss's kappa with a jackknife interval
    sentence: Fleiss's kappa {{ was }} given with a jackknife t interval on the plain scale.
  kappa-all-agree:
    name: Wilson limit under full agreement
    sentence: >-
      If all ratings agreed, the lower limit {{ was }} derived from Wilson's upper limit of the disagreement
      [@wilson1927].
  gwet:
    opens: true
    name: Gwet's agreement coefficient
    sentence: Gwet's coefficient, which depends less on prevalence, {{ was }} given beside kappa [@gwet2008].
  gwet-atanh:
    name: Gwet's coefficient with a jackknife interval on the atanh scale
    sentence: Gwet's coefficient {{ was }} given with a jackknife t interval on the atanh scale.
  gwet-wald:
    name: Gwet's coefficient with a jackknife interval
    sentence: Gwet's coefficient {{ was }} given with a jackknife t interval on the plain scale.
  landis-koch:
    name: Landis-Koch bands
    sentence: >-
      Kappa {{ was }} called poor (below 0), slight (to 0.20), fair (to 0.40), moderate (to 0.60), substantial (to 0.80)
      or almost perfect, after Landis and Koch [@landis1977].
  agreement-wilson:
    name: Wilson interval for agreeing pairs
    sentence: >-
      The share of pairs of ratings that agree {{ was }} given with a Wilson interval [@wilson1927] on the effective
      number of independent pairs.
  agreement-wilson-clustered:
    name: Wilson interval for agreeing pairs, allowing for clusters
    sentence: >-
      The share of pairs of ratings that agree {{ was }} given with a Wilson interval [@wilson1927] on the effective
      sample size that the variance between participants implies [@rao1992].
  agreement-bootstrap:
    name: bootstrap of participants
    sentence: >-
      To allow for several cases per participant, measures of agreement {{ were }} given with percentile intervals from
      2000 bootstrap samples of participants, widened to match the t distribution, and never narrower than if all cases
      were independent.
  icc-absolute:
    opens: true
    name: two-way ICC for absolute agreement
    sentence: >-
      Reliability {{ was }} measured by the intraclass correlation (ICC) for absolute agreement, from a two-way model.
      Its interval applies to these raters.
  icc-absolute-random:
    opens: true
    name: two-way random-effects ICC for absolute agreement
    sentence: >-
      Reliability {{ was }} measured by the intraclass correlation (ICC) for absolute agreement, from a two-way
      random-effects model in which the raters stand for others like them.
  icc-random-raters:
    name: modified large-sample interval
    sentence: ICCs {{ were }} given with modified large-sample intervals [@ionan2014].
  icc-consistency:
    opens: true
    name: two-way ICC for consistency
    sentence: >-
      Reliability {{ was }} measured by the intraclass correlation (ICC) for consistency, from a two-way model that
      disregards constant offsets between raters.
  icc-one-way:
    opens: true
    name: one-way ICC
    sentence: Reliability {{ was }} measured by the intraclass correlation (ICC) from a one-way random-effects model.
  mcgraw-wong:
    name: McGraw-Wong interval
    sentence: ICCs {{ were }} given with the F-based intervals of McGraw and Wong [@mcgraw1996].
  icc-jackknife:
    name: jackknife interval on Fisher's z
    sentence: >-
      ICCs {{ were }} given with t intervals on Fisher's z scale, with the variance from a jackknife of cases
      [@efron1993].
  icc-jackknife-clustered:
    name: cluster jackknife interval on Fisher's z
    sentence: >-
      ICCs {{ were }} given with t intervals on Fisher's z scale, with the bias and variance from a jackknife of participants
      [@efron1993] and Satterthwaite's degrees of freedom [@satterthwaite1946]. The variance for independent cases
      {{ was }} its floor.
  icc-f:
    name: F test of the ICC
    sentence: An ICC of zero {{ was }} tested by the F test of the analysis of variance.
  repeatability:
    opens: true
    name: repeatability by one-way analysis of variance
    sentence: >-
      Repeatability {{ was }} measured by the within-subject standard deviation (SD) from a one-way analysis of variance,
      the repeatability coefficient (1.96 × √2 × SD) [@bland1999], and the root mean square of each subject's
      coefficient of variation.
  repeatability-log:
    opens: true
    name: repeatability on the log scale
    sentence: >-
      The within-subject SD {{ was }} that of the natural logarithms, and the repeatability coefficient {{ was }} also
      transformed back to a ratio.
  repeatability-chi-square:
    name: chi-square interval of a variance
    sentence: Measures of repeatability {{ were }} given with chi-square intervals.
  bland-altman-difference:
    opens: true
    name: Bland-Altman analysis
    sentence: >-
      Agreement between measurements {{ was }} described by the mean difference (bias) and the limits of agreement, bias ±
      {{ "%g" | format(analysis.options.multiplier) }} standard deviations (SD) of the differences [@bland1986].
  bland-altman-percent:
    opens: true
    name: Bland-Altman analysis of percentage differences
    sentence: >-
      Agreement between measurements {{ was }} described by the bias and the limits of agreement, bias ±
      {{ "%g" | format(analysis.options.multiplier) }} standard deviations (SD), with each difference as a percentage of
      its pair's mean [@bland1999].
  bland-altman-ratio:
    opens: true
    name: Bland-Altman analysis of ratios
    sentence: >-
      Agreement between measurements {{ was }} described by the bias and the limits of agreement, bias ±
      {{ "%g" | format(analysis.options.multiplier) }} standard deviations (SD), computed from logarithms and transformed
      back to ratios [@bland1999].
  limits-of-agreement:
    name: exact interval of a limit of agreement
    sentence: Each limit of agreement {{ was }} given with its exact interval from the noncentral t distribution.
  limits-of-agreement-repeated:
    name: limits of agreement for repeated pairs
    sentence: >-
      Each limit of agreement {{ was }} given with an interval from the noncentral t distribution, using the cluster
      variance of the bias and Satterthwaite's degrees of freedom.
  differences-sd:
    name: chi-square interval of a variance
    sentence: The SD of the differences {{ was }} given with a chi-square interval.
  differences-sd-repeated:
    name: SD from variance components
    sentence: >-
      With several pairs per participant, the SD of the differences {{ was }} formed from the variances between and within
      participants [@bland2007], and given with a chi-square interval on Satterthwaite's degrees of freedom, or
      on fewer if the cluster variance implied so.
  proportional-bias:
    name: regression of differences on means
    sentence: Proportional bias {{ was }} measured by the least-squares slope of the differences on the pairs' means.
  proportional-bias-repeated:
    name: regression of differences on means, allowing for clusters
    sentence: >-
      Proportional bias {{ was }} measured by the least-squares slope of the differences on the pairs' means, with the CR3
      cluster-robust variance.
  constant-spread:
    name: regression of absolute residuals on means
    sentence: Constant spread {{ was }} checked by regressing the absolute residuals on the pairs' means [@bland1999].
  measurement-error:
    opens: true
    name: error against the true value
    sentence: >-
      An error {{ was }} defined as the measured minus the true value, and errors {{ were }} summarized by their mean
      (bias) and their mean absolute size.
  absolute-error-log:
    name: t interval on the log scale
    sentence: >-
      A mean absolute error {{ was }} given with a t interval on the log scale{{ ", from the cluster variance, and widened for
      skewness to hold a matching chi-square interval" if analysis.clustered else "" }}.
  absolute-errors-paired:
    name: paired t test of absolute errors
    sentence: The absolute errors of two methods {{ were }} compared by a t test of their paired differences.
references:
  cohen1960: Cohen J. A coefficient of agreement for nominal scales. Educ Psychol Meas 1960;20:37-46.
  cohen1968: "Cohen J. Weighted kappa: nominal scale agreement with provision for scaled disagreement or partial credit. Psychol Bull 1968;70:213-220."
  fleiss1969: Fleiss JL, Cohen J, Everitt BS. Large sample standard errors of kappa and weighted kappa. Psychol Bull 1969;72:323-327.
  fleiss1971: Fleiss JL. Measuring nominal scale agreement among many raters. Psychol Bull 1971;76:378-382.
  gwet2008: Gwet KL. Computing inter-rater reliability and its variance in the presence of high agreement. Br J Math Stat Psychol 2008;61:29-48.
  landis1977: Landis JR, Koch GG. The measurement of observer agreement for categorical data. Biometrics 1977;33:159-174.
  mcgraw1996: McGraw KO, Wong SP. Forming inferences about some intraclass correlation coefficients. Psychol Methods 1996;1:30-46.
  ionan2014: Ionan AC, Polley MY, McShane LM, Dobbin KK. Comparison of confidence interval methods for an intra-class correlation coefficient (ICC). BMC Med Res Methodol 2014;14:121.
  bland1986: Bland JM, Altman DG. Statistical methods for assessing agreement between two methods of clinical measurement. Lancet 1986;1:307-310.
  bland1999: Bland JM, Altman DG. Measuring agreement in method comparison studies. Stat Methods Med Res 1999;8:135-160.
  bland2007: Bland JM, Altman DG. Agreement between methods of measurement with multiple observations per individual. J Biopharm Stat 2007;17:571-582.
