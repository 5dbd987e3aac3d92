methods:
  superiority-logit:
    name: Brunner-Munzel interval on the logit scale
    sentence: The safeguard for a claim about the size of the effect {{ was }} the same interval on the logit scale.
  auc-effective-df:
    name: logit interval on Satterthwaite's degrees of freedom
    sentence: >-
      An AUC under a hypothesis {{ was }} given with a t interval on the logit scale, from Obuchowski's variance
      [@obuchowski1997] and Satterthwaite's degrees of freedom [@satterthwaite1946], which fall when a few participants
      supply most of the variance.
  mean-auc-effective-df:
    name: logit interval on Satterthwaite's degrees of freedom
    sentence: >-
      A reader-averaged AUC under a hypothesis {{ was }} given with a t interval on the logit scale. Its degrees of
      freedom [@hillis2007] {{ were }} reduced by Satterthwaite's approximation [@satterthwaite1946], to allow for a few
      cases supplying most of the variance.
  two-readers-effective-df:
    name: arcsine interval on Satterthwaite's degrees of freedom
    sentence: >-
      The two readers' average AUC under a hypothesis {{ was }} given with a t interval on the arcsine scale. Its
      degrees of freedom {{ were }} reduced by Satterthwaite's approximation [@satterthwaite1946], to allow for a few
      cases supplying most of the variance.
  ratio-corrected:
    name: score interval with a continuity correction
    sentence: >-
      For a hypothesis that the test performs worse than some value, the interval {{ was }} widened to include the score
      interval of the likelihood ratio [@miettinen1985] with a continuity correction.
  ratio-skewness-corrected:
    name: skewness-corrected score interval
    sentence: >-
      A negative likelihood ratio under a hypothesis, or a predictive value at a stated prevalence, {{ was }} given with
      limits from the skewness-corrected score interval of the likelihood ratio [@gart1988; @laud2017].
  kappa-exact:
    name: Clopper-Pearson interval of the disagreement
    sentence: >-
      For a hypothesis that kappa is below some value, its interval {{ was }} widened to include the limits that follow
      from the Clopper-Pearson interval [@clopper1934] of the observed disagreement, on its effective sample size.
  survival-exact:
    name: Clopper-Pearson interval on the effective sample size
    sentence: >-
      A survival probability under a hypothesis {{ was }} given with the Clopper-Pearson interval on the effective
      sample size that its variance implies [@korn1998].
  median-logit:
    name: Brookmeyer-Crowley interval on the logit scale
    sentence: >-
      A median time under a hypothesis {{ was }} given with the Brookmeyer-Crowley interval [@brookmeyer1982] on the
      logit scale.
  poisson-hc3:
    name: HC3 variance with t
    sentence: The safeguard for a claim about the model {{ was }} an interval from the HC3 variance and the t distribution.
  bivariate-t:
    name: t interval of the bivariate model
    sentence: >-
      A summary estimate under a hypothesis {{ was }} given with a t interval from the bivariate model [@chu2006], on k
      − 1 degrees of freedom for k studies, with its variance multiplied by k / (k − 1).
  cox-cluster-randomized:
    name: Cox regression with a bias-corrected cluster-robust variance
    sentence: >-
      Hazard ratios {{ were }} estimated by Cox regression on all individuals [@cox1972], with Efron's rule for ties
      [@efron1977]. Their variance {{ was }} estimated by the bias-corrected (CR3) sandwich [@mancl2001], allowing for
      each cluster's influence on the baseline hazard, with t on the number of clusters less that of the model's terms.

references:
  satterthwaite1946: Satterthwaite FE. An approximate distribution of estimates of variance components. Biometrics Bull 1946;2:110-114.
  gart1988: "Gart JJ, Nam JM. Approximate interval estimation of the ratio of binomial parameters: a review and corrections for skewness. Biometrics 1988;44:323-338."
  laud2017: Laud PJ. Equal-tailed confidence intervals for comparison of rates. Pharm Stat 2017;16:334-348.
  korn1998: Korn EL, Graubard BI. Confidence intervals for proportions with small expected number of positive counts estimated from survey data. Surv Methodol 1998;24:193-201.
