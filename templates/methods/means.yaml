methods:
  t:
    name: t interval
    sentence: Means {{ were }} given with intervals and tests from Student's t distribution.
  t-clustered:
    name: t interval with the cluster variance
    sentence: >-
      To allow for several results per participant, means {{ were }} given with t intervals and tests from the cluster
      (ratio-estimator) variance, with degrees of freedom from the number of participants.
  t-cr2:
    name: t interval with cluster-robust variance
    sentence: >-
      Means {{ were }} given with t intervals and tests from the bias-reduced cluster-robust (CR2) variance, with
      Bell-McCaffrey degrees of freedom [@bell2002].
  z:
    name: z interval with a known SD
    sentence: >-
      The mean {{ was }} given with a normal (z) interval and test, taking the standard deviation as known to be
      {{ analysis.options.sd }}.
  median:
    name: distribution-free interval
    sentence: The median {{ was }} given with the distribution-free interval that inverts the sign test.
  sample-median:
    name: median
    sentence: The values {{ were }} summarized by their medians.
  median-clustered:
    name: distribution-free interval with the cluster variance
    sentence: The median {{ was }} given with the interval that inverts a sign test on the cluster variance.
  check-normality:
    name: check of normality
    sentence: >-
      Normality {{ was }} checked by the Shapiro-Wilk test [@shapiro1965], or by skewness for clustered or very many
      values; the check {{ was }} not used to choose the method.
  why-pearson:
    opens: true
    name: choice of coefficient
    sentence: Both variables being declared numeric, Pearson's coefficient {{ was }} used.
  why-spearman:
    opens: true
    name: choice of coefficient
    sentence: A variable being declared ordinal, with no distances between its levels, ranks {{ were }} correlated.
  pearson:
    name: Pearson correlation
    sentence: Pearson's correlation {{ was }} given with Fisher's z interval.
  spearman:
    name: Spearman correlation
    sentence: >-
      Spearman's rank correlation {{ was }} given with Fisher's z interval, using the variance of Bonett and Wright
      [@bonett2000].
  pearson-bootstrap:
    name: Pearson correlation with a participant bootstrap
    sentence: >-
      Pearson's correlation {{ was }} given with a percentile interval and test from 2000 bootstrap samples of
      participants, widened for their number.
  spearman-bootstrap:
    name: Spearman correlation with a participant bootstrap
    sentence: >-
      Spearman's rank correlation {{ was }} given with a percentile interval and test from 2000 bootstrap samples of
      participants, widened for their number.
  correlation-t:
    name: t test of a correlation
    sentence: A correlation {{ was }} tested against zero by the t test.
  check-linearity:
    name: checks of linearity and normality
    sentence: >-
      Linearity {{ was }} checked by adding a squared term, and normality for each variable; the checks {{ were }} not
      used to choose the method.
references:
  shapiro1965: Shapiro SS, Wilk MB. An analysis of variance test for normality (complete samples). Biometrika 1965;52:591-611.
  bonett2000: Bonett DG, Wright TA. Sample size requirements for estimating Pearson, Kendall and Spearman correlations. Psychometrika 2000;65:23-28.
