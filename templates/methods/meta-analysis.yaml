# Systematic reviews. proportions.yaml describes the format.
methods:
  bivariate:
    name: bivariate binomial mixed model
    sentence: >-
      Sensitivity and specificity {{ were }} pooled by the bivariate binomial mixed model [@chu2006], fitted by maximum
      likelihood with adaptive quadrature and without continuity correction. Wald intervals {{ were }} computed on the logit
      scale, and for the likelihood ratios on the log scale, with t in place of z for fewer than ten studies.
  bivariate-regions:
    name: summary ROC curve and regions
    sentence: >-
      The summary ROC curve and the confidence and prediction regions {{ were }} derived from that model [@harbord2007].
      Single studies {{ were }} given Wilson intervals [@wilson1927].
  deeks:
    name: Deeks' test
    sentence: >-
      Funnel asymmetry {{ was }} assessed by Deeks' test [@deeks2005], for which alone 0.5 {{ was }} added to the cells of a
      table with a zero.
  meta-reml:
    name: random effects by REML, with the Knapp-Hartung interval
    sentence: >-
      Effects {{ were }} pooled by a random-effects model, with the variance between studies from restricted maximum
      likelihood. The Knapp-Hartung interval [@knapp2003] {{ was }} used, with a standard error no smaller than that of a
      common effect.
  meta-dersimonian-laird:
    name: random effects by DerSimonian and Laird
    sentence: Effects {{ were }} pooled by the random-effects method of DerSimonian and Laird [@dersimonian1986].
  meta-common:
    name: common effect by inverse variance
    sentence: Effects {{ were }} pooled by inverse-variance weights, assuming one effect common to all studies.
  meta-prediction:
    name: prediction interval
    sentence: >-
      The effect in a new study {{ was }} given a prediction interval, using t on the number of studies less two
      [@higgins2009].
  meta-heterogeneity:
    name: Cochran's Q and I²
    sentence: Heterogeneity {{ was }} assessed by Cochran's Q and by I² [@higgins2002].
  egger:
    name: Egger's test
    sentence: Funnel asymmetry {{ was }} assessed by Egger's regression test [@egger1997].
  meta-hedges:
    name: Hedges' g
    sentence: Differences of means {{ were }} standardized as Hedges' g, with its large-sample variance.
  meta-log-effects:
    name: ratios as logarithms
    sentence: Each study's effect {{ was }} entered on the scale of natural logarithms.
  meta-ratio-effects:
    name: ratios pooled as logarithms
    sentence: >-
      Each study's published ratio {{ was }} converted to its natural logarithm for pooling.
  meta-limits:
    name: standard errors from confidence limits
    sentence: >-
      Each study's standard error {{ was }} derived from its published 95% confidence interval, as the width on the
      scale of pooling divided by 3.92 [@altman2011].
  meta-zero-stop:
    name: no correction of zero cells
    sentence: >-
      No zero cell {{ was }} filled in. Studies in which all participants had the same outcome {{ were }} left out, as they
      say nothing of a ratio.
  meta-zero-add-half:
    name: half added to zero cells
    sentence: >-
      Where a study's ratio would be zero or infinite, 0.5 {{ was }} added to its four cells. Studies in which all
      participants had the same outcome {{ were }} left out.
  meta-zero-exclude:
    name: studies with zero cells left out
    sentence: Studies whose ratio is zero, infinite or undefined {{ were }} left out, which tends to draw the result towards 1.
references:
  chu2006: "Chu H, Cole SR. Bivariate meta-analysis of sensitivity and specificity with sparse data: a generalized linear mixed model approach. J Clin Epidemiol 2006;59:1331-1332."
  harbord2007: Harbord RM, Deeks JJ, Egger M, Whiting P, Sterne JAC. A unification of models for meta-analysis of diagnostic accuracy studies. Biostatistics 2007;8:239-251.
  deeks2005: Deeks JJ, Macaskill P, Irwig L. The performance of tests of publication bias and other sample size effects in systematic reviews of diagnostic test accuracy was assessed. J Clin Epidemiol 2005;58:882-893.
  knapp2003: Knapp G, Hartung J. Improved tests for a random effects meta-regression with a single covariate. Stat Med 2003;22:2693-2710.
  dersimonian1986: DerSimonian R, Laird N. Meta-analysis in clinical trials. Control Clin Trials 1986;7:177-188.
  higgins2009: Higgins JPT, Thompson SG, Spiegelhalter DJ. A re-evaluation of random-effects meta-analysis. J R Stat Soc Series A 2009;172:137-159.
  higgins2002: Higgins JPT, Thompson SG. Quantifying heterogeneity in a meta-analysis. Stat Med 2002;21:1539-1558.
  egger1997: Egger M, Davey Smith G, Schneider M, Minder C. Bias in meta-analysis detected by a simple, graphical test. BMJ 1997;315:629-634.
  altman2011: Altman DG, Bland JM. How to obtain the P value from a confidence interval. BMJ 2011;343:d2304.
