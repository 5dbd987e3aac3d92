# How a report words a method whose planned sentence has branches, so that it describes only what ran.
# Keyed by method id. The method is left out unless `when` holds, and `sentence` replaces the planned one.
# Both are Jinja, with the variables of a planned sentence and these, which cover subgroups too:
#   records    the printed estimates that this method gave or tested, as results.json has them
#   estimates  all printed estimates, likewise
#   printed    their names
#   ran        the ids of the methods behind `estimates`
#   result     the analysis's entry in results.json, and `details` its details
methods: {}
reported:
  summary:
    sentence: >-
      {% set numerical = records | rejectattr("count", "defined") | selectattr("total", "defined") | list %}
      {% set categorical = records | selectattr("count", "defined") | list %}
      {% if numerical %}Numerical variables were summarized by mean, standard deviation, median and quartiles
      (definition 2 of Hyndman and Fan [@hyndman1996]).{% endif %}
      {% if categorical %}Categorical variables were summarized by counts and percentages of those with a value.{% endif %}
  interaction-wald:
    sentence: >-
      Whether an estimate differs between subgroups was assessed by a Wald test
      {%- if analysis.kind in ("kappa", "correlation") %}, on the atanh scale for coefficients
      {%- elif analysis.estimands.values() | selectattr("main") | selectattr("scale", "eq", "ratio") | list %}, on the
      log scale for a ratio{% endif %}.

  mantel-haenszel:
    sentence: >-
      Proportions were compared within strata of {{ analysis.wording.covariates }} by the Mantel-Haenszel test without
      continuity correction [@mantel1959].
      {% if not analysis.options.case_control %}Contrasts of risks were given with stratified score
      intervals [@miettinen1985].{% endif %}
  unadjusted:
    when: '"unadjusted_" in printed | join(" ")'
  gwet:
    when: '"gwet" in printed | join(" ")'
  overall-clustered:
    sentence: Three or more means or proportions were compared by an F test on their cluster-robust covariance.

  # Fallbacks
  firth:
    when: '"firth" in ran or details.get("penalized") or details.get("firth")'
    sentence: >-
      Because maximum likelihood had no finite estimate (separation), the logistic regression was fitted by Firth's
      penalized likelihood, as planned [@firth1993].
  superiority-bound:
    when: records
    sentence: >-
      Where the ranks gave no variance, the probability that a value from one group exceeds one from the other was
      given with a score interval on the largest possible variance, as planned.
  fisher-if-sparse:
    when: "false"
  fisher-table:
    when: records
    sentence: >-
      {% if "fisher-if-sparse" in analysis.notes %}Because an expected count was under 5, the{% else %}The{% endif %}
      table of outcome by group was tested by Fisher's test, which sums the tables no more probable than the observed one.
  chi-square-table:
    when: records | selectattr("test", "defined") | selectattr("test", "eq", "chi-square-table") | list
  log-rank-limit:
    when: records
    sentence: >-
      Where a hazard ratio was zero or infinite, its one finite limit was found by inverting the log-rank test.
  kappa-all-agree:
    when: estimates | selectattr("value", "eq", 1) | selectattr("method", "in", ["kappa-cohen-atanh",
      "kappa-cohen-wald", "kappa-fleiss-atanh", "kappa-fleiss-wald", "kappa-all-agree"]) | list
    sentence: >-
      Where all ratings agreed, the lower limit was derived from Wilson's upper limit of the disagreement [@wilson1927].

  # Limits at the edge of a scale
  delong-logit:
    sentence: >-
      {% if records | rejectattr("value", "in", [0, 1]) | list %}An AUC was given with DeLong's variance [@delong1988] and
      an interval on the logit scale.{% endif %}
      {% if records | selectattr("value", "in", [0, 1]) | list %}An AUC of 0 or 1 was given with Newcombe's score
      interval [@newcombe2006].{% endif %}
  obuchowski-logit:
    sentence: >-
      {% if records | rejectattr("value", "in", [0, 1]) | list %}An AUC was given with Obuchowski's variance for clustered
      data [@obuchowski1997] and a t interval on the logit scale.{% endif %}
      {% if records | selectattr("value", "in", [0, 1]) | list %}An AUC of 0 or 1 was given with Newcombe's score
      interval [@newcombe2006] on the number of participants.{% endif %}
  reader-auc-logit:
    sentence: >-
      {% if records | rejectattr("value", "in", [0, 1]) | list %}A single reader's AUC was given with a jackknife interval
      on the logit scale.{% endif %}
      {% if records | selectattr("value", "in", [0, 1]) | list %}A reader's AUC of 0 or 1 was given with Newcombe's score
      interval [@newcombe2006].{% endif %}
  mean-auc:
    sentence: >-
      {% set symmetric = records | select("symmetric") | list %}
      The interval of a reader-averaged AUC was
      {% if symmetric | length == records | length %}symmetric
      {%- elif symmetric %}symmetric, or on the logit scale where a symmetric one would have passed 0 or 1
      {%- else %}on the logit scale, as a symmetric one would have passed 0 or 1{% endif %}.
  mercaldo:
    sentence: >-
      Predictive values at a stated prevalence were derived by Bayes's rule
      {%- if records | rejectattr("value", "in", [0, 1]) | list %}, with the logit interval of Mercaldo et al
      [@mercaldo2007]{% if analysis.clustered %}, never narrower than the score interval of the likelihood ratio{% endif %}
      {%- endif %}.
      {% if records | selectattr("value", "in", [0, 1]) | list %}Where a cell was zero, the interval was derived from the
      score interval of the likelihood ratio.{% endif %}
  mantel-haenszel-odds-ratio:
    sentence: >-
      {% if records | selectattr("value") | list %}The common odds ratio was given with the interval of Robins, Breslow and
      Greenland [@robins1986].{% endif %}
      {% if records | rejectattr("value") | list %}A common odds ratio of zero or infinity was given with a score
      limit.{% endif %}
  kaplan-meier:
    sentence: >-
      Times to an event were summarized by Kaplan-Meier curves [@kaplan1958] with log-log intervals from Greenwood's
      variance, and by medians with Brookmeyer-Crowley intervals [@brookmeyer1982].
      {% if records | selectattr("value", "eq", 1) | selectattr("upper", "eq", 1) | list %}Before its first event, a curve
      was given the exact binomial limit for those still at risk.{% endif %}
      Median follow-up was estimated by the reverse Kaplan-Meier method.

  # Exact or approximate tests. The results do not record ties, so only a form that the sizes settle is named.
  mann-whitney:
    sentence: >-
      Two groups were compared by the Mann-Whitney test [@mann1947]
      {%- if result.groups.values() | max >= 50 and not analysis.subgroups %}, by its normal approximation with
      corrections for ties and continuity{% endif %}.
  wilcoxon:
    sentence: Pairs were compared by Wilcoxon's signed-rank test [@wilcoxon1945], without the zero differences.
  permutation:
    sentence: >-
      The difference of two means was tested by
      {% set smallest = result.groups.values() | min %}
      {% if analysis.subgroups %}permuting the groups
      {%- elif smallest > 500 %}the normal approximation to its permutation distribution
      {%- elif count_combinations(result.n, smallest) <= 10000 %}permuting the groups in all possible ways
      {%- else %}10,000 seeded random permutations of the groups{% endif %}.
  permutation-paired:
    sentence: The mean difference was tested by permuting the signs of participants' differences.

  # Checks of assumptions
  check-normality:
    when: details.get("checks")
    sentence: >-
      Normality was checked by
      {% if details.checks | selectattr("p", "defined") | list %}the Shapiro-Wilk test [@shapiro1965]
      {%- else %}the skewness{% endif %}; the check was not used to choose the method.
  check-ancova:
    when: details.get("checks")
    sentence: &model-checks The model's assumptions were checked, but the checks were not used to choose or change it.
  linear-checks: &checked-model
    when: details.get("checks")
    sentence: *model-checks
  logistic-checks: *checked-model
  poisson-checks: *checked-model
  check-groups: &checked
    when: details.get("checks")
  check-strata: *checked
  check-linearity: *checked
  check-differences: *checked
  cox-checks: *checked
  constant-spread: *checked
  outliers-kept: *checked

  # Systematic reviews
  bivariate:
    sentence: >-
      Sensitivity and specificity were pooled by the bivariate binomial mixed model [@chu2006], fitted by maximum
      likelihood with adaptive quadrature and without continuity correction. Wald intervals were computed on the logit
      scale, and for the likelihood ratios on the log scale
      {%- if records | selectattr("df", "defined") | list %}, with t in place of z for fewer than ten studies{% endif %}.
  deeks:
    sentence: >-
      {% set extremes = details.get("ranges", {}).values() | sum(start=[]) %}
      Funnel asymmetry was assessed by Deeks' test [@deeks2005]
      {%- if 0 in extremes or 1 in extremes %}, for which alone 0.5 was added to the cells of a table with a zero{% endif %}.
  meta-zero-stop:
    when: details.get("uninformative_studies")
    sentence: Studies in which all participants had the same outcome were excluded, as they say nothing of a ratio.
  meta-zero-add-half:
    sentence: >-
      {% if details.get("zero_cell_studies") %}Where a study's ratio would have been zero or infinite, 0.5 was added to its
      four cells.{% endif %}
      {% if details.get("uninformative_studies") %}Studies in which all participants had the same outcome were
      excluded.{% endif %}
  meta-zero-exclude:
    when: details.get("zero_cell_studies") or details.get("uninformative_studies")
