# Regression, survival and reference intervals. proportions.yaml describes the format.
methods:
  linear-regression:
    name: linear regression
    sentence: Linear regression {{ was }} fitted by least squares, with t intervals for coefficients and predicted means.
  linear-regression-hc2:
    name: linear regression with robust variance
    sentence: >-
      Linear regression {{ was }} fitted by least squares, with t intervals from the heteroscedasticity-consistent (HC2)
      variance [@mackinnon1985] on Bell-McCaffrey degrees of freedom [@bell2002].
  linear-regression-cr2:
    name: linear regression with cluster-robust variance
    sentence: Linear regression {{ was }} fitted by least squares to all observations.
  logistic-regression-cr2:
    name: logistic regression with cluster-robust variance
    sentence: Logistic regression {{ was }} fitted to all observations, with t intervals on the scale of log odds.
  poisson-regression-cr2:
    name: Poisson regression with cluster-robust variance
    sentence: Counts {{ were }} modelled by Poisson regression on all observations, with t intervals on the log scale.
  cr2:
    name: CR2 cluster-robust variance
    sentence: >-
      To allow for the randomization of clusters, the model's variance {{ was }} estimated by the bias-reduced (CR2)
      sandwich, with Bell-McCaffrey degrees of freedom [@bell2002].
  poisson-regression-hc3:
    name: Poisson regression with robust variance
    sentence: >-
      Counts {{ were }} modelled by Poisson regression, with t intervals on the residual degrees of freedom from the robust
      (HC3) variance [@mackinnon1985], which allows for overdispersion.
  linear-regression-clustered:
    name: linear regression with cluster-robust variance
    sentence: Linear regression {{ was }} fitted by least squares to all rows.
  logistic-regression:
    name: logistic regression
    sentence: Logistic regression {{ was }} fitted by maximum likelihood, with Wald intervals on the scale of log odds.
  logistic-regression-clustered:
    name: logistic regression with cluster-robust variance
    sentence: Logistic regression {{ was }} fitted to all rows, with Wald intervals on the scale of log odds.
  poisson-regression:
    name: Poisson regression with robust variance
    sentence: >-
      Counts {{ were }} modelled by Poisson regression, with Wald intervals from the robust (HC0) variance, which allows
      for overdispersion.
  poisson-regression-clustered:
    name: Poisson regression with cluster-robust variance
    sentence: Counts {{ were }} modelled by Poisson regression on all rows, with Wald intervals on the log scale.
  firth:
    name: Firth's penalized logistic regression
    sentence: >-
      In case of separation, where maximum likelihood has no finite estimate, Firth's penalized likelihood {{ was }} the
      planned alternative [@firth1993].
  cr3:
    name: CR3 cluster-robust variance
    sentence: >-
      To allow for several rows per participant, the model's variance {{ was }} estimated by the bias-corrected (CR3)
      sandwich [@mancl2001], using t on the number of participants less that of coefficients.
  linear-checks:
    name: checks of a linear model
    sentence: >-
      Linearity {{ was }} checked by adding the square of each numeric predictor{% if not analysis.clustered %}, and the
      residuals by the Shapiro-Wilk and Breusch-Pagan tests{% endif %}; no check {{ was }} allowed to change the model.
  logistic-checks:
    name: checks of a logistic model
    sentence: >-
      The events per coefficient {{ were }} counted, and linearity of the log odds {{ was }} checked by adding the square
      of each numeric predictor; no check {{ was }} allowed to change the model.
  poisson-checks:
    name: checks of a Poisson model
    sentence: >-
      Dispersion {{ was }} estimated, and linearity of the log mean {{ was }} checked by adding the square of each numeric
      predictor; no check {{ was }} allowed to change the model.
  kaplan-meier:
    name: Kaplan-Meier estimate
    sentence: >-
      Times to an event {{ were }} summarized by Kaplan-Meier curves [@kaplan1958] with log-log intervals from Greenwood's
      variance, and by medians with Brookmeyer-Crowley intervals [@brookmeyer1982]. Before its first event, a curve
      {{ was }} given the exact binomial limit for those still at risk. Median follow-up {{ was }} estimated by the reverse
      Kaplan-Meier method.
  kaplan-meier-clustered:
    name: Kaplan-Meier estimate with cluster-robust variance
    sentence: >-
      Times to an event {{ were }} summarized by Kaplan-Meier curves [@kaplan1958] with log-log intervals, and by medians
      with Brookmeyer-Crowley intervals [@brookmeyer1982]. Their variance {{ was }} estimated by the infinitesimal jackknife
      of participants, with Greenwood's as its floor and the t distribution. Median follow-up {{ was }} estimated by the reverse Kaplan-Meier method.
  log-rank:
    name: log-rank test
    sentence: The curves {{ were }} compared by the log-rank test.
  log-rank-clustered:
    name: cluster-robust log-rank test
    sentence: The curves {{ were }} compared by the log-rank score test, with a variance that treats each participant as one independent unit, and the F distribution.
  cox:
    name: Cox regression
    sentence: >-
      Hazard ratios {{ were }} estimated by Cox regression [@cox1972], with Efron's rule for ties [@efron1977] and Wald
      intervals.
  cox-clustered:
    name: Cox regression with cluster-robust variance
    sentence: Hazard ratios {{ were }} estimated by Cox regression on all rows [@cox1972], with Efron's rule for ties [@efron1977].
  cox-adjusted:
    name: adjusted Cox regression
    sentence: >-
      The Cox model, but not the curves or the log-rank test, {{ was }} adjusted for {{ analysis.wording.covariates }}.
  log-rank-limit:
    name: log-rank confidence limit
    sentence: For a hazard ratio of zero or infinity, the one finite limit {{ was }} found by inverting the log-rank test.
  cox-checks:
    name: check of proportional hazards
    sentence: >-
      Proportional hazards {{ were }} checked by the score test for a trend with time [@grambsch1994], which {{ was }} not
      allowed to change the model.
  nonparametric-limits:
    name: nonparametric reference limits
    sentence: >-
      Reference limits {{ were }} estimated without assuming a distribution, at rank p(n + 1), each with a 90% confidence
      interval from the binomial distribution of ranks [@clsi_ep28].
  normal-limits:
    name: normal reference limits
    sentence: >-
      Reference limits {{ were }} estimated from the mean and standard deviation of a normal distribution, each with a 90%
      confidence interval from the noncentral t distribution.
  log-normal-limits:
    name: log-normal reference limits
    sentence: >-
      Reference limits {{ were }} estimated from the mean and standard deviation of the logarithms and transformed back,
      each with a 90% confidence interval from the noncentral t distribution.
  nonparametric-limits-clustered:
    name: ranks on the effective sample size
    sentence: >-
      To allow for several values per participant, the binomial counts {{ were }} divided by the design effect of
      clustering [@rao1992].
  normal-limits-clustered:
    name: variance components for reference limits
    sentence: >-
      To allow for several values per participant, the variance {{ was }} taken as the sum of its parts between and within
      participants, with Satterthwaite's degrees of freedom.
  outliers-kept:
    name: outliers kept
    sentence: Values beyond Tukey's fences {{ were }} counted, and none {{ was }} removed.
references:
  firth1993: Firth D. Bias reduction of maximum likelihood estimates. Biometrika 1993;80:27-38.
  mancl2001: Mancl LA, DeRouen TA. A covariance estimator for GEE with improved small-sample properties. Biometrics 2001;57:126-134.
  kaplan1958: Kaplan EL, Meier P. Nonparametric estimation from incomplete observations. J Am Stat Assoc 1958;53:457-481.
  brookmeyer1982: Brookmeyer R, Crowley J. A confidence interval for the median survival time. Biometrics 1982;38:29-41.
  cox1972: Cox DR. Regression models and life-tables. J R Stat Soc Series B 1972;34:187-220.
  efron1977: Efron B. The efficiency of Cox's likelihood function for censored data. J Am Stat Assoc 1977;72:557-565.
  grambsch1994: Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted residuals. Biometrika 1994;81:515-526.
  clsi_ep28: Clinical and Laboratory Standards Institute. Defining, establishing, and verifying reference intervals in the clinical laboratory. CLSI guideline EP28-A3c.
