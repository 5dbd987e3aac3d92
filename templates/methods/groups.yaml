methods:
  why-groups-means:
    opens: true
    name: choice of test
    sentence: >-
      For a continuous outcome in independent groups, means {{ were }} compared without assuming equal variances.
  why-groups-ranks:
    opens: true
    name: choice of test
    sentence: >-
      For an ordinal score or a count in independent groups, ranks {{ were }} compared, since they need neither equal
      distances between values nor a normal distribution.
  why-groups-binary:
    opens: true
    name: choice of test
    sentence: >-
      For a binary outcome in two independent groups a score test {{ was }} used, since it keeps its level at a margin
      and agrees with its interval.
  why-groups-table:
    opens: true
    name: choice of test
    sentence: >-
      For a categorical outcome in independent groups, the whole table of counts {{ was }} tested for association.
  welch:
    name: Welch t test
    sentence: The difference of two means {{ was }} given with Welch's t interval and test.
  welch-clustered:
    name: t test with the cluster variance
    sentence: >-
      Differences of means {{ were }} given with t intervals and tests from the cluster variance, which allows for
      participants in one group or in both.
  student:
    name: Student t test
    sentence: The difference of two means {{ was }} given with Student's t interval and test, on the pooled variance.
  permutation:
    name: permutation test
    sentence: >-
      The difference of two means {{ was }} tested by permuting the groups, over all arrangements or 10,000 seeded ones
      (by their normal approximation if both groups exceed 500).
  hedges-g:
    name: Hedges' g
    sentence: >-
      The difference {{ was }} also given in pooled standard deviations, as Hedges' g [@hedges1981] with a large-sample
      interval.
  welch-anova:
    name: Welch analysis of variance
    sentence: Three or more means {{ were }} compared by Welch's analysis of variance.
  games-howell:
    name: Games-Howell comparisons
    sentence: >-
      Pairs of groups {{ were }} compared by the method of Games and Howell [@games1976], with adjusted p values and
      simultaneous intervals.
  anova:
    name: one-way analysis of variance
    sentence: Three or more means {{ were }} compared by one-way analysis of variance.
  tukey:
    name: Tukey-Kramer comparisons
    sentence: >-
      Pairs of groups {{ were }} compared by the Tukey-Kramer method [@kramer1956], with adjusted p values and
      simultaneous intervals.
  welch-cr2:
    name: t test with the CR2 cluster variance
    sentence: >-
      Differences of means {{ were }} given with t intervals and tests from the cluster variance, corrected for unequal
      clusters (CR2), with degrees of freedom from the effective number of participants.
  overall-clustered:
    name: F test with the cluster covariance
    sentence: >-
      Three or more means or proportions {{ were }} compared by an F test on their cluster covariance (Hotelling's where
      they share participants, else Welch's).
  overall-ranks-clustered:
    name: F test of ranks with the cluster covariance
    sentence: Three or more mean ranks {{ were }} compared by an F test on their cluster covariance.
  holm-pairs:
    name: Holm comparisons
    sentence: >-
      Each pair {{ was }} then compared, with p values adjusted by Holm's method [@holm1979] and intervals made
      simultaneous by Bonferroni's.
  check-groups:
    name: checks of normality and equal variance
    sentence: >-
      Normality {{ was }} checked in each group{% if not analysis.clustered %}, and equal variances by the
      Brown-Forsythe test{% endif %}; the checks {{ were }} not used to choose the method.
  brunner-munzel:
    name: Brunner-Munzel test
    sentence: >-
      The probability that a value from one group exceeds one from the other, ties counting half, {{ was }} given with
      the interval and test of Brunner and Munzel [@brunner2000].
  brunner-munzel-logit:
    name: Brunner-Munzel interval on the logit scale
    sentence: >-
      The probability that a value from one group exceeds one from the other {{ was }} given with Brunner and Munzel's t
      interval [@brunner2000] on the logit scale [@pauly2016].
  brunner-munzel-clustered:
    name: Brunner-Munzel test with the cluster variance
    sentence: >-
      The probability that a value from one group exceeds one from the other, ties counting half, {{ was }} given with
      Brunner and Munzel's interval and test [@brunner2000], on the logit scale and with the cluster variance.
  brunner-munzel-cr2:
    name: Brunner-Munzel test with cluster-robust variance
    sentence: >-
      The probability that a value from one group exceeds one from the other, ties counting half, {{ was }} given with
      Brunner and Munzel's interval and test [@brunner2000] on the logit scale, with the bias-reduced cluster-robust (CR2)
      variance of the placements and Bell-McCaffrey degrees of freedom [@bell2002].
  superiority-bound:
    name: score interval on the largest variance
    sentence: >-
      Where ranks give no variance, as when groups do not overlap, a score interval on the largest possible variance
      {{ was }} the planned alternative.
  mann-whitney:
    name: Mann-Whitney test
    sentence: >-
      Two groups {{ were }} compared by the Mann-Whitney test [@mann1947], exact for groups under 50 without ties and
      otherwise corrected for ties and continuity.
  hodges-lehmann:
    name: Hodges-Lehmann shift
    sentence: >-
      The shift between groups {{ was }} estimated by the median of all differences [@hodges1963], with the interval
      that inverts the Mann-Whitney test.
  kruskal-wallis:
    name: Kruskal-Wallis test
    sentence: Three or more groups {{ were }} compared by the Kruskal-Wallis test [@kruskal1952], corrected for ties.
  dunn:
    name: Dunn test
    sentence: >-
      Pairs of groups {{ were }} compared by Dunn's test [@dunn1964], with p values adjusted by Holm's method
      [@holm1979] and intervals made simultaneous by Bonferroni's.
  van-elteren:
    opens: true
    name: van Elteren test
    sentence: >-
      Ranks {{ were }} compared within strata of {{ analysis.wording.covariates }} by van Elteren's test. The
      probability that a value from one group exceeds one from the other {{ was }} averaged with that test's weights,
      and given with a t interval on the logit scale.
  nnt:
    name: number needed to treat
    sentence: >-
      The number needed to treat for one more or one fewer event (to benefit, NNTB, or to harm, NNTH) {{ was }} the
      reciprocal of the risk difference and of its limits [@altman1998].
  only-odds:
    opens: true
    name: case-control sampling
    sentence: As case-control sampling fixes how many have the outcome, only odds ratios {{ were }} estimated.
  chi-square-table:
    name: Pearson chi-square test
    sentence: The table of outcome by group {{ was }} tested by Pearson's chi-square test.
  fisher-if-sparse:
    name: rule for small counts
    sentence: For a table with an expected count under 5, Fisher's test {{ was }} the planned alternative.
  fisher-table:
    name: Fisher exact test
    sentence: >-
      Fisher's test of a larger table sums the tables no more probable than the observed one: all of them, or where they
      are too many, 50,000 seeded ones.
  rao-scott:
    name: chi-square test corrected for clustering
    sentence: >-
      The table of outcome by group {{ was }} tested by Pearson's chi-square with a second-order (Rao-Scott) correction
      for clustering.
  mantel-haenszel:
    opens: true
    name: Mantel-Haenszel test and stratified score interval
    sentence: >-
      Proportions {{ were }} compared within strata of {{ analysis.wording.covariates }} by the Mantel-Haenszel test
      without continuity correction [@mantel1959]. The risk difference and risk ratio {{ were }} given with stratified
      score intervals [@miettinen1985].
  mantel-haenszel-odds-ratio:
    name: Mantel-Haenszel odds ratio
    sentence: >-
      The common odds ratio {{ was }} given with the interval of Robins, Breslow and Greenland [@robins1986], or with a
      score limit if zero or infinite.
  mantel-haenszel-proportion:
    name: proportion standardized over strata
    sentence: >-
      Each group's proportion {{ was }} standardized to the Mantel-Haenszel weights, with a Wilson interval on its
      effective size.
  check-strata:
    name: check of homogeneity
    sentence: >-
      Whether the strata share one odds ratio {{ was }} checked by the Breslow-Day test; the check {{ was }} not used to
      choose the method.
  ancova:
    opens: true
    name: analysis of covariance
    sentence: >-
      Means {{ were }} compared by analysis of covariance on {{ analysis.wording.covariates }}, and given at the
      covariates' means.
  ancova-hc2:
    opens: true
    name: analysis of covariance with robust variance
    sentence: >-
      Means {{ were }} compared by analysis of covariance on {{ analysis.wording.covariates }}, and given at the
      covariates' means. Intervals and tests {{ were }} based on the heteroscedasticity-consistent (HC2) variance
      [@mackinnon1985] with Bell-McCaffrey degrees of freedom [@bell2002].
  cluster-difference:
    opens: true
    name: linear model with cluster-robust variance
    sentence: >-
      Unadjusted differences between groups {{ were }} estimated by a linear model that weights all observations equally,
      with the bias-reduced cluster-robust (CR2) variance and Bell-McCaffrey degrees of freedom [@bell2002].
  cluster-linear:
    opens: true
    name: adjusted linear model with cluster-robust variance
    sentence: >-
      Differences between groups {{ were }} adjusted for {{ analysis.wording.covariates }} by a linear model that weights
      all observations equally, with the bias-reduced cluster-robust (CR2) variance and Bell-McCaffrey degrees of freedom
      [@bell2002]. Each group's adjusted result {{ was }} given at the covariates' means.
  cluster-ratio:
    name: Fieller interval with cluster-robust variance
    sentence: >-
      The risk ratio and odds ratio {{ were }} derived from the model's risks, with Fieller's intervals [@fieller1954] on
      the same covariance and degrees of freedom, so that they share the test of the risk difference.
  cluster-icc:
    name: intracluster correlation by analysis of variance
    sentence: >-
      The intracluster correlation coefficient {{ was }} estimated by analysis of variance of clusters within arms,
      without covariates [@donner2000].
  robust-overall:
    name: approximate Hotelling test on the robust covariance
    sentence: >-
      Three or more groups {{ were }} compared by the approximate Hotelling test of their terms in the model, on its robust
      covariance [@pustejovsky2018].
  check-ancova:
    name: checks of the linear model
    sentence: >-
      The residuals {{ were }} checked for normality and equal variance, and numeric covariates for linearity and
      parallel slopes; the checks {{ were }} not used to choose the method.
  standardization:
    opens: true
    name: logistic standardization
    sentence: >-
      Risks {{ were }} adjusted for {{ analysis.wording.covariates }} by averaging the predictions of a logistic
      regression over everyone analysed. Their marginal contrasts {{ were }} given with score intervals [@miettinen1985]
      on the effective sample sizes that their delta-method variances imply, using the t distribution.
  conditional-odds:
    opens: true
    name: logistic regression
    sentence: >-
      The odds ratio {{ was }} adjusted for {{ analysis.wording.covariates }} by logistic regression, with Wald's
      interval and test.
  unadjusted:
    name: unadjusted comparison
    sentence: Unadjusted estimates {{ were }} given beside the adjusted ones, by the methods for a plain comparison.
  adjusted-overall:
    name: joint test in the adjusted model
    sentence: Three or more groups {{ were }} compared by the joint Wald test of their terms in the model.
references:
  mackinnon1985: MacKinnon JG, White H. Some heteroskedasticity-consistent covariance matrix estimators with improved finite sample properties. J Econom 1985;29:305-325.
  bell2002: Bell RM, McCaffrey DF. Bias reduction in standard errors for linear regression with multi-stage samples. Surv Methodol 2002;28:169-181.
  pustejovsky2018: Pustejovsky JE, Tipton E. Small-sample methods for cluster-robust variance estimation and hypothesis testing in fixed effects models. J Bus Econ Stat 2018;36:672-683.
  fieller1954: Fieller EC. Some problems in interval estimation. J R Stat Soc Series B 1954;16:175-185.
  donner2000: "Donner A, Klar N. Design and analysis of cluster randomization trials in health research. London: Arnold; 2000."
  pauly2016: "Pauly M, Asendorf T, Konietschke F. Permutation-based inference for the AUC: a unified approach for continuous and discontinuous data. Biom J 2016;58:1319-1337."
  hedges1981: Hedges LV. Distribution theory for Glass's estimator of effect size and related estimators. J Educ Stat 1981;6:107-128.
  games1976: "Games PA, Howell JF. Pairwise multiple comparison procedures with unequal n's and/or variances: a Monte Carlo study. J Educ Stat 1976;1:113-125."
  kramer1956: Kramer CY. Extension of multiple range tests to group means with unequal numbers of replications. Biometrics 1956;12:307-310.
  holm1979: Holm S. A simple sequentially rejective multiple test procedure. Scand J Stat 1979;6:65-70.
  brunner2000: "Brunner E, Munzel U. The nonparametric Behrens-Fisher problem: asymptotic theory and a small-sample approximation. Biom J 2000;42:17-25."
  mann1947: Mann HB, Whitney DR. On a test of whether one of two random variables is stochastically larger than the other. Ann Math Stat 1947;18:50-60.
  hodges1963: Hodges JL, Lehmann EL. Estimates of location based on rank tests. Ann Math Stat 1963;34:598-611.
  kruskal1952: Kruskal WH, Wallis WA. Use of ranks in one-criterion variance analysis. J Am Stat Assoc 1952;47:583-621.
  dunn1964: Dunn OJ. Multiple comparisons using rank sums. Technometrics 1964;6:241-252.
  altman1998: Altman DG. Confidence intervals for the number needed to treat. BMJ 1998;317:1309-1312.
  mantel1959: Mantel N, Haenszel W. Statistical aspects of the analysis of data from retrospective studies of disease. J Natl Cancer Inst 1959;22:719-748.
  robins1986: Robins J, Breslow N, Greenland S. Estimators of the Mantel-Haenszel variance consistent in both sparse data and large-strata limiting models. Biometrics 1986;42:311-323.
