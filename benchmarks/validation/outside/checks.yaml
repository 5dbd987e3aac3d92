# By the keys of an analysis: checks of the form [estimate, parts, source, R expression] and optionally
# {within: relative tolerance, also: [ids of Methods sentences that it bears out]}.
# An expression gives one number for each part. A source of "definition" is written out in definitions.R, or in place.
# The data are invented: `independent` takes each row of rows.csv as a participant, and `clustered` as a lesion.
independent:
  "kind: describe, variables: [y]":
    - [q1.y, value, quantile, "quantile(d$y, 0.25, type = 2)"]
  "kind: proportion, variable: hit, subgroups: [site]":
    - [proportion, value lower upper, prop.test, "c(mean(d$hit), prop.test(sum(d$hit), nrow(d), correct = FALSE)$conf.int)"]
    - [interaction of proportion, p, chisq.test, "chisq.test(d$site, d$hit)$p.value"]
  "kind: proportion, variable: hit, method: exact":
    - [proportion, lower upper, binom.test, "binom.test(sum(d$hit), nrow(d))$conf.int"]
  "kind: proportion, variable: hit, method: wald":
    - [proportion, value lower upper, definition, "around(mean(d$hit), sqrt(mean(d$hit) * mean(1 - d$hit) / nrow(d)))"]
  "kind: mean, variable: y, subgroups: [site]":
    - [mean, lower upper, t.test, "t.test(d$y)$conf.int"]
    - [median, lower upper, qbinom, "sort(d$y)[qbinom(c(0.025, 0.975), nrow(d), 0.5) + 0:1]"]
    - [interaction of mean, p, metafor, "rma(c(tapply(d$y, d$site, mean)), c(tapply(d$y, d$site, function(y) var(y) / length(y))), method = 'FE')$QEp"]
  "kind: mean, variable: y, method: z, sd: 2":
    - [mean, value lower upper, definition, "around(mean(d$y), 2 / sqrt(nrow(d)))"]
  "kind: correlation, variables: [x, y]":
    - [correlation, lower upper p, cor.test, "limits(cor.test(d$x, d$y))"]
  "kind: correlation, variables: [x, score1]":
    - [correlation, value p, cor.test, "unlist(cor.test(d$x, d$score1, method = 'spearman', exact = FALSE)[c('estimate', 'p.value')])"]
  "kind: compare-groups, outcome: y, by: arm, groups: [A, B]":
    - [mean_difference, lower upper p, t.test, "limits(t.test(a$y, b$y))"]
    - [hedges_g, value, metafor, "escalc('SMD', m1i = mean(a$y), m2i = mean(b$y), sd1i = sd(a$y), sd2i = sd(b$y), n1i = nrow(a), n2i = nrow(b))$yi"]
  "kind: compare-groups, outcome: y, by: arm, groups: [A, B], method: student":
    - [mean_difference, lower upper p, t.test, "limits(t.test(a$y, b$y, var.equal = TRUE))"]
  "kind: compare-groups, outcome: read1, by: arm, groups: [A, B], method: permutation":
    - [mean_difference, p, coin, "{set.seed(1); coin::pvalue(coin::oneway_test(read1 ~ arm, ab, distribution = coin::approximate(1e5)))}", {within: 0.1}]
  "kind: compare-groups, outcome: y, by: arm, groups: [A, B], method: mann-whitney":
    - [shift, value lower upper p, wilcox.test, "with(wilcox.test(a$y, b$y, conf.int = TRUE), c(estimate, conf.int, p.value))"]
  "kind: compare-groups, outcome: score1, by: arm, groups: [A, B]":
    - [probability_of_superiority, value lower upper, definition, "brunner_munzel(a$score1, b$score1)"]
    - [claim about probability_of_superiority, lower upper, definition, "brunner_munzel(a$score1, b$score1, logit_auc)[2:3]"]
    - [median.A, value, median, "median(a$score1)"]
  "kind: compare-groups, outcome: score1, by: arm, groups: [A, B], strata: [site]":
    - [probability_of_superiority, p, coin, "coin::pvalue(coin::independence_test(ave(score1 + 0, site, FUN = function(s) rank(s) / (length(s) + 1)) ~ arm | site, ab))"]
  "kind: compare-groups, outcome: y, by: arm":
    - [overall, p, oneway.test, "oneway.test(y ~ arm, d)$p.value"]
    - [mean_difference.A.B, p, ptukey, "with(t.test(a$y, b$y), ptukey(sqrt(2) * abs(statistic), 3, parameter, lower.tail = FALSE))"]
  "kind: compare-groups, outcome: y, by: arm, method: anova":
    - [overall, p, oneway.test, "oneway.test(y ~ arm, d, var.equal = TRUE)$p.value"]
    - [mean_difference.A.B, upper lower p, TukeyHSD, "TukeyHSD(aov(y ~ arm, d))$arm['B-A', 2:4] * c(-1, -1, 1)"]
  "kind: compare-groups, outcome: count, by: arm":
    - [overall, p, kruskal.test, "kruskal.test(count ~ arm, d)$p.value"]
    - [probability_of_superiority.A.B, statistic, definition, "-diff(tapply(rank(d$count), d$arm, mean)[1:2]) / sqrt(var(rank(d$count)) * (1 / nrow(a) + 1 / nrow(b)))"]
  "kind: compare-groups, outcome: y, by: arm, groups: [A, B], adjust: [x], variance: classical":
    - [mean_difference, lower upper, lm, "confint(lm(y ~ A + x, ab))['A', ]"]
  "kind: compare-groups, outcome: y, by: arm, adjust: [x], variance: classical":
    - [overall, p, anova, "anova(lm(y ~ x + arm, d))['arm', 'Pr(>F)']"]
  "kind: compare-groups, outcome: hit, by: arm, groups: [A, B]":
    - [risk_difference, value lower upper, definition, "mn_difference(two_by_two[, 1], rowSums(two_by_two))"]
    - [risk_ratio, value lower upper, definition, "mn_ratio(two_by_two[, 1], rowSums(two_by_two))"]
    - [number_needed_to_treat, value, definition, "1 / abs(mean(a$hit) - mean(b$hit))"]
  "kind: compare-groups, outcome: hit, by: arm, groups: [A, B], method: chi-square, interval: wald":
    - [risk_difference, lower upper p, prop.test, "limits(prop.test(two_by_two, correct = FALSE))"]
  "kind: compare-groups, outcome: hit, by: arm, groups: [A, B], method: chi-square-yates":
    - [risk_difference, p, chisq.test, "chisq.test(two_by_two)$p.value"]
  "kind: compare-groups, outcome: hit, by: arm, groups: [A, B], method: fisher":
    - [risk_difference, p, fisher.test, "fisher.test(two_by_two)$p.value"]
  "kind: compare-groups, outcome: site, by: arm":
    - [overall, p, chisq.test, "chisq.test(d$arm, d$site)$p.value"]
  "kind: compare-groups, outcome: site, by: arm, groups: [A, B], method: fisher":
    - [overall, p, fisher.test, "fisher.test(ab$arm, ab$site)$p.value"]
  "kind: compare-groups, outcome: hit, by: arm, groups: [A, B], strata: [site]":
    - [odds_ratio, lower upper p, mantelhaen.test, "limits(mantelhaen.test(by_site, correct = FALSE))"]
    - [risk_difference, value, metafor, "rma.mh(by_site[1, 1, ], by_site[1, 2, ], by_site[2, 1, ], by_site[2, 2, ], measure = 'RD')$b"]
    - [proportion.A, value, definition, "weighted.mean(tapply(a$hit, a$site, mean), 1 / (1 / table(a$site) + 1 / table(b$site)))"]
  "kind: compare-groups, outcome: hit, by: arm, groups: [A, B], adjust: [x]":
    - [risk_difference, value, glm, "diff(sapply(0:1, function(g) mean(predict(glm(hit ~ A + x, binomial, ab), transform(ab, A = g), type = 'response'))))"]
  "kind: compare-paired, variables: [read1, read2]":
    - [mean_difference, lower upper p, t.test, "limits(t.test(d$read1, d$read2, paired = TRUE))"]
  "kind: compare-paired, variables: [read1, read2], method: wilcoxon, where: arm == 'A'":
    - [shift, value lower upper p, wilcox.test, "with(wilcox.test(a$read1 - a$read2, conf.int = TRUE), c(estimate, conf.int, p.value))"]
  "kind: compare-paired, variables: [read1, read2], method: permutation":
    - [mean_difference, p, coin, "{set.seed(1); coin::pvalue(coin::oneway_test(values ~ ind | row, long(c('read1', 'read2')), distribution = coin::approximate(1e5)))}", {within: 0.1}]
  "kind: compare-paired, variables: [score1, score2]":
    - [proportion_higher, lower upper p, binom.test, "limits(binom.test(sum(d$score1 > d$score2), sum(d$score1 != d$score2)))"]
  "kind: compare-paired, variables: [call1, call2]":
    - [proportion_difference, value lower upper, definition, "tango(pairs_of(d)[1, 2], pairs_of(d)[2, 1], nrow(d))"]
    - [proportion_difference, p, mcnemar.test, "mcnemar.test(pairs_of(d), correct = FALSE)$p.value"]
    - [odds_ratio, lower upper, prop.test, "exp(qlogis(prop.test(pairs_of(d)[1, 2], sum(d$call1 != d$call2), correct = FALSE)$conf.int))"]
  "kind: compare-paired, variables: [call1, call2], method: mcnemar-exact":
    - [odds_ratio, lower upper p, binom.test, "with(binom.test(pairs_of(d)[1, 2], sum(d$call1 != d$call2)), c(exp(qlogis(conf.int)), p.value))"]
  "kind: compare-paired, variables: [call1, call2], method: mcnemar-corrected":
    - [proportion_difference, p, mcnemar.test, "mcnemar.test(pairs_of(d))$p.value"]
  "kind: compare-paired, variables: [read1, read2, read3]":
    - [overall, p, anova.mlm, "anova(lm(as.matrix(reads) ~ 1), X = ~1, test = 'Spherical')[1, 'G-G Pr']"]
    - [overall_uncorrected, p, anova, "anova(lm(values ~ row + ind, long(names(reads))))['ind', 'Pr(>F)']"]
    - [mean_difference.read2.read3, p, pairwise.t.test, "with(long(names(reads)), pairwise.t.test(values, ind, paired = TRUE))$p.value[2, 2]"]
  "kind: compare-paired, variables: [score1, score2, score3]":
    - [overall, p, friedman.test, "friedman.test(as.matrix(d[paste0('score', 1:3)]))$p.value"]
  "kind: compare-paired, variables: [call1, call2, call3]":
    - [overall, p, coin, "coin::pvalue(coin::mh_test(factor(values) ~ ind | row, long(paste0('call', 1:3))))"]
  "kind: regression, outcome: y, predictors: [x, site]":
    - [coefficient.x, lower upper, lm, "confint(lm(y ~ x + site, d))['x', ]"]
  "kind: regression, outcome: hit, predictors: [x, site]":
    - [coefficient.x, value lower upper, glm, "term(glm(hit ~ x + site, binomial, d, epsilon = 1e-14), 'x')"]
  "kind: regression, outcome: call1, predictors: [read1]":
    - [coefficient.read1, value se, brglm2, "coef(summary(glm(call1 ~ read1, binomial, d, method = brglm2::brglmFit, type = 'AS_mean', maxit = 5000, epsilon = 1e-10, slowit = 0.2)))[2, 1:2]", {also: [firth]}]
  "kind: compare-groups, outcome: y, by: arm, groups: [A, B], adjust: [x]":
    - [mean_difference, value lower upper, clubSandwich, "cr2(lm(y ~ A + x, ab), 'A', seq_len(nrow(ab)))"]
  "kind: compare-groups, outcome: y, by: arm, adjust: [x]":
    - [overall, p, clubSandwich, "hotelling(lm(y ~ arm + x, d), seq_len(nrow(d)))"]
  "kind: regression, outcome: y, predictors: [x], variance: robust":
    - [coefficient.x, value lower upper, clubSandwich, "cr2(lm(y ~ x, d), 'x', seq_len(nrow(d)))"]
  "kind: regression, outcome: count, predictors: [x]":
    - [coefficient.x, value lower upper, sandwich, "{fit <- glm(count ~ x, poisson, d, epsilon = 1e-14); term(fit, 'x', vcovHC(fit, 'HC3'), qt(0.975, nrow(d) - 2))}"]
  "kind: survival, time: time, event: hit, by: arm, groups: [A, B], at: [10], adjust: [x]":
    - [survival.A.10, value lower upper, survival, "unlist(summary(survfit(Surv(time, hit) ~ 1, a, conf.type = 'log-log'), 10)[c('surv', 'lower', 'upper')])"]
    - [claim about survival.A.10, value lower upper, survival and definition, "with(summary(survfit(Surv(time, hit) ~ 1, a), 10), exact_on_effective_size(surv, std.err))"]
    - [median.A, value lower upper, survival, "unlist(quantile(survfit(Surv(time, hit) ~ 1, a, conf.type = 'log-log'), 0.5))"]
    - [overall, statistic, survival, "survdiff(Surv(time, hit) ~ arm, ab)$chisq"]
    - [hazard_ratio, value lower upper, survival, "exp(term(coxph(Surv(time, hit) ~ A + x, ab), 'A'))"]
  "kind: reference-interval, variable: y, percentiles: [10, 90]":
    - [percentile.90, value lower upper, quantile and qbinom, "c(quantile(d$y, 0.9, type = 6), sort(d$y)[qbinom(c(0.05, 0.95), nrow(d), 0.9) + 0:1])"]
  "kind: reference-interval, variable: y, method: normal":
    - [percentile.97.5, value lower upper, qt, "normal_limit(d$y, z, 0.05)"]
  "kind: reference-interval, variable: y, method: log-normal":
    - [percentile.97.5, value lower upper, qt, "exp(normal_limit(log(d$y), z, 0.05))"]
  "kind: accuracy, test: call1, prevalences: [0.1]":
    - [ppv_at.0.1, value lower upper, metafor, "with(escalc('RR', ai = sum(ill$call1), n1i = nrow(ill), ci = sum(d$call1 > d$disease), n2i = sum(!d$disease)), plogis(qlogis(0.1) + around(c(yi), sqrt(vi))))"]
    - [claim about ppv_at.0.1, value lower upper, definition, "plogis(qlogis(0.1) + log(skewness_corrected_ratio(rev(tapply(d$call1, d$disease, sum)), rev(c(table(d$disease))))))"]
    - [positive_lr, value lower upper, definition, "mn_ratio(rev(tapply(d$call1, d$disease, sum)), rev(c(table(d$disease))))"]
  "kind: compare-accuracy, tests: [call1, call2]":
    - [ppv_difference, p, definition, "with(d, {w <- sum(call2) / sum(call1 + call2); u <- (disease - weighted.mean(disease, call1 + call2)) * (call2 - (call1 + call2) * w); pchisq(sum(u)^2 / sum(u^2), 1, lower.tail = FALSE)})"]
  "kind: roc, tests: [read1, score2]":
    - [auc.read1, value lower upper, pROC and definition, "logit_auc(c(auc(curve('read1'))), var(curve('read1')))"]
    - [auc_difference, value lower upper, pROC and definition, "mover(curve('read1'), curve('score2'))"]
    - [youden_index.read1, value, pROC, "sum(coords(curve('read1'), 'best')[1, 2:3]) - 1"]
  "kind: roc, tests: [read1, score2], method: delong-wald":
    - [auc_difference, lower upper p, pROC, "limits(roc.test(curve('read1'), curve('score2')))"]
  "kind: roc, test: read1, method: bootstrap, replicates: 10000":
    - [auc, lower value upper, pROC, "{set.seed(1); replace(c(ci.auc(curve('read1'), method = 'bootstrap', boot.n = 4000, progress = 'none')), 2, auc(curve('read1')))}", {within: 0.01}]
  "kind: roc, test: read1, partial: [0.8, 1]":
    - [partial_auc, value, pROC, "auc(curve('read1'), partial.auc = c(1, 0.8))"]
  "kind: reader-study, ratings: {new: {a: read1, b: read2, c: read3, d: read4}, old: {a: read5, b: read6, c: read7, d: read8}}":
    - [auc_difference, value lower upper, definition, "reader_difference(TRUE)"]
    - [auc.new, value lower upper, definition, "with(reader_mean(), around(value, sqrt(variance), qt(0.975, df)))"]
    - [claim about auc.new, value lower upper, definition, "with(reader_mean(), logit_auc(value, variance, qt(0.975, 1 / (1 / df + 1 / errors_df))))"]
    - [auc.new.a, value lower upper, definition, "logit_auc(area(d$read1, d$disease), c(jackknife_covariance(function(rows) area(rows$read1, rows$disease))))"]
  "kind: reader-study, ratings: {new: {a: read1, b: read2, c: read3, d: read4}, old: {a: read5, b: read6, c: read7, d: read8}}, readers: fixed":
    - [auc_difference, value lower upper, definition, "reader_difference(FALSE)"]
  "kind: kappa, raters: [call1, call2]":
    - [kappa, value lower upper, psych, "with(psych::cohen.kappa(d[c('call1', 'call2')]), tanh(around(atanh(kappa), sqrt(var.kappa) / (1 - kappa^2))))"]
    - [safeguard of kappa, value upper lower, psych and definition, "with(psych::cohen.kappa(d[c('call1', 'call2')]), {differ <- d$call1 != d$call2; chance <- mean(differ) / (1 - kappa); 1 - exact_on_effective_size(mean(differ), max(chance * sqrt(var.kappa), sd(differ) / sqrt(nrow(d)))) / chance})"]
    - [agreement, lower upper, prop.test, "prop.test(sum(d$call1 == d$call2), nrow(d), correct = FALSE)$conf.int"]
  "kind: reader-study, ratings: {new: {a: read1, b: read2}}":
    - [auc.new, value lower upper, definition, "with(reader_mean(r = 2), arcsine_auc(value, variance, min(df, 4)))"]
    - [claim about auc.new, value lower upper, definition, "with(reader_mean(r = 2), arcsine_auc(value, variance, 1 / (1 / min(df, 4) + 1 / errors_df)))"]
  "kind: kappa, raters: [score1, score2], weights: quadratic, interval: wald":
    - [kappa, value lower upper, vcd, "with(vcd::Kappa(table(d$score1, d$score2), 'Fleiss-Cohen'), around(Weighted[1], Weighted[2]))"]
  "kind: kappa, raters: [call1, call2, call3]":
    - [kappa, value lower upper, definition, "on_atanh(fleiss)"]
    - [gwet_ac, value lower upper, definition, "on_atanh(gwet)"]
  "kind: kappa, raters: [call1, call2, call3], interval: wald":
    - [kappa, value lower upper, definition, "jackknifed(fleiss)"]
    - [gwet_ac, value lower upper, definition, "jackknifed(gwet)"]
  "kind: icc, raters: [read1, read2, read3]":
    - [icc, value p lower upper, psych, "unlist(psych::ICC(reads, lmer = FALSE)$results[2, c(2, 6:8)]) * c(1, 2, 1, 1)"]  # its p is one-sided
  "kind: icc, raters: [read1, read2, read3], readers: fixed":
    - [icc, value lower upper, psych and definition, "fixed_rater_icc()"]
  "kind: icc, raters: [read1, read2, read3], readers: random":
    - [icc, lower upper, definition, "random_rater_icc()"]
  "kind: repeatability, variables: [read1, read2, read3]":
    - [within_subject_sd, value lower upper, lm and qchisq, "with(summary(lm(values ~ row, long(names(reads)))), sd_limits(sigma, df[2]))"]
  "kind: bland-altman, variables: [read1, read2]":
    - [upper_limit, value lower upper, qt, "normal_limit(d$read1 - d$read2, 1.96)"]
    - [sd, value lower upper, qchisq, "sd_limits(sd(d$read1 - d$read2), nrow(d) - 1)"]
    - [proportional_bias, lower upper, lm, "confint(lm(I(read1 - read2) ~ I((read1 + read2) / 2), d))[2, ]"]
  "kind: measurement-error, variables: [read1], reference: x":
    - [mean_absolute_error.read1, value lower upper, glm, "exp(term(glm(abs(read1 - x) ~ 1, gaussian('log'), d, epsilon = 1e-14), '(Intercept)', critical = qt(0.975, nrow(d) - 1)))"]
case-control:
  "kind: compare-groups, outcome: hit, by: arm, groups: [A, B], adjust: [x]":
    - [odds_ratio, value lower upper, glm, "exp(term(glm(hit ~ A + x, binomial, ab, epsilon = 1e-14), 'A'))"]
clustered:
  "kind: icc, raters: [read1, read2, read3], readers: fixed":
    - [icc, value lower upper, psych and definition, "fixed_rater_icc(d$id)"]
  "kind: proportion, variable: hit":
    - [proportion, value lower upper, survey and definition, "wilson_clustered(~hit, d)"]
  "kind: mean, variable: y":
    - [mean, lower upper, survey, "confint(svymean(~y, clustered(d)), df = m(d) - 1)"]
    - [median, value, median, "median(d$y)"]
  "kind: correlation, variables: [x, y]":
    - [correlation, value lower upper, definition, "participant_bootstrap(function(rows) cor(rows$x, rows$y))", {within: 0.03}]
  "kind: correlation, variables: [x, y], method: spearman":
    - [correlation, value lower upper, definition, "participant_bootstrap(function(rows) cor(rows$x, rows$y, method = 'spearman'))", {within: 0.03}]
  "kind: compare-groups, outcome: y, by: arm, groups: [A, B]":
    - [mean_difference, value se, survey, "c(mean(a$y) - mean(b$y), sqrt(vcov(svymean(~y, clustered(a))) + vcov(svymean(~y, clustered(b)))))"]
  "kind: compare-groups, outcome: y, by: arm":
    - [overall, statistic p, clubSandwich and definition, "welch_clustered(d$y)"]
    - [mean_difference.A.B, value se, clubSandwich, "{fit <- lm(y ~ A, ab); c(coef(fit)[2], sqrt(clubSandwich::vcovCR(fit, ab$id, 'CR2')[2, 2]))}"]
  "kind: compare-groups, outcome: score1, by: arm":
    - [overall, statistic p, clubSandwich and definition, "welch_clustered(rank(d$score1))"]
  "kind: compare-groups, outcome: hit, by: arm, groups: [A, B]":
    - [risk_difference, value lower upper, survey and definition, "{n <- rowSums(two_by_two); p <- two_by_two[, 1] / n; effect <- max(1, (vcov(svymean(~hit, clustered(a))) + vcov(svymean(~hit, clustered(b)))) / sum(p * (1 - p) / n)); mn_difference(n * p / effect, n / effect, t_of(ab, 2))}"]
  "kind: compare-groups, outcome: score1, by: arm, groups: [A, B]":
    - [probability_of_superiority, value se, survey and definition, "{won <- wins(a$score1, b$score1); c(mean(won), sqrt(vcov(svymean(~p, clustered(cbind(a, p = rowMeans(won))))) + vcov(svymean(~p, clustered(cbind(b, p = colMeans(won)))))))}"]
  "kind: compare-paired, variables: [read1, read2]":
    - [mean_difference, lower upper, survey, "confint(svymean(~I(read1 - read2), clustered(d)), df = m(d) - 1)"]
  "kind: compare-paired, variables: [call1, call2]":
    - [proportion_difference, value lower upper, survey and definition, "{e <- d$call1 - d$call2; effect <- max(1, vcov(svymean(~I(call1 - call2), clustered(d))) / mean((e - mean(e))^2) * nrow(d)); tango(sum(e > 0) / effect, sum(e < 0) / effect, nrow(d) / effect, t_of(d))}"]
  "kind: compare-paired, variables: [score1, score2]":
    - [proportion_higher, value lower upper, survey and definition, "wilson_clustered(~as.numeric(score1 > score2), subset(d, score1 != score2))"]
  "kind: regression, outcome: y, predictors: [x]":
    - [coefficient.x, value lower upper, clubSandwich, "cr3(lm(y ~ x, d), 'x')", {also: [cr3]}]
  "kind: regression, outcome: hit, predictors: [x]":
    - [coefficient.x, value lower upper, clubSandwich, "cr3(glm(hit ~ x, binomial, d, epsilon = 1e-14), 'x')"]
  "kind: regression, outcome: count, predictors: [x]":
    - [coefficient.x, value lower upper, clubSandwich, "cr3(glm(count ~ x, poisson, d, epsilon = 1e-14), 'x')"]
  "kind: survival, time: time, event: hit, by: arm, groups: [A, B], at: [10]":
    - [survival.A.10, value se, survival, "with(summary(survfit(Surv(time, hit) ~ 1, a, cluster = as.integer(factor(id))), 10), c(surv, std.err * sqrt(m(a) / (m(a) - 1))))"]
    - [claim about median.A, lower upper, survival and definition, "clustered_median_limits(a)"]
    - [hazard_ratio, value, survival, "exp(coef(coxph(Surv(time, hit) ~ A, ab)))"]
    - [overall, statistic, survival, "coxph(Surv(time, hit) ~ A, ab, cluster = id, ties = 'breslow')$rscore", {within: 0.04}]
  "kind: compare-accuracy, tests: [call1, call2]":
    - [ppv_difference, p, definition, "with(d, {w <- sum(call2) / sum(call1 + call2); u <- (disease - weighted.mean(disease, call1 + call2)) * (call2 - (call1 + call2) * w); k <- m(d[call1 | call2, ]); 2 * pt(-abs(sum(u)) / sqrt(sum(tapply(u, id, sum)^2) * k / (k - 1)), k - 1)})"]
  "kind: accuracy, test: call1":
    - [positive_lr, value log_se, survey, "{found <- svyglm(call1 ~ disease, clustered(d), family = quasipoisson); c(exp(coef(found)[2]), SE(found)[2])}", {within: 0.01}]
  "kind: roc, test: read1, partial: [0.8, 1]":
    - [partial_auc, value, pROC, "auc(curve('read1'), partial.auc = c(1, 0.8))"]
  "kind: compare-groups, outcome: site, by: arm":
    - [overall, p, survey, "svychisq(~arm + site, clustered(d))$p.value", {within: 0.04}]
  "kind: roc, test: read1":
    - [auc, value se, definition, "c(area(d$read1, d$disease), sqrt(clustered_auc_variance('read1')))"]
    - [claim about auc, value lower upper, definition, "{shares <- clustered_auc_shares('read1'); logit_auc(area(d$read1, d$disease), sum(shares), qt(0.975, satterthwaite(shares)))}"]
  "kind: reader-study, ratings: {new: {a: read1, b: read2, c: read3, d: read4}}":
    - [auc.new, value lower upper, definition, "with(reader_mean(d$id), logit_auc(value, variance, qt(0.975, df)))"]
  "kind: roc, test: read1, method: delong-wald":
    - [auc, value se, definition, "c(area(d$read1, d$disease), sqrt(clustered_auc_variance('read1')))"]
  "kind: roc, test: read1, method: bootstrap":
    - [auc, value lower upper, definition, "participant_bootstrap(function(rows) area(rows$read1, rows$disease))", {within: 0.02}]
  "kind: kappa, raters: [call1, call2]":
    - [agreement, value lower upper, survey and definition, "wilson_clustered(~as.numeric(call1 == call2), d)"]
    - [kappa, value, psych, "psych::cohen.kappa(d[c('call1', 'call2')])$kappa"]
  "kind: bland-altman, variables: [read1, read2]":
    - [sd, value, anova and definition, "{k <- table(d$id); s <- anova(lm(I(read1 - read2) ~ id, d))[, 'Mean Sq']; sqrt(s[2] + (s[1] - s[2]) * (m(d) - 1) * sum(k) / (sum(k)^2 - sum(k^2)))}"]
    - [upper_limit, value, lme4, "mean(d$read1 - d$read2) + 1.96 * sqrt(sum(as.data.frame(VarCorr(lmer(I(read1 - read2) ~ (1 | id), d)))$vcov))", {within: 0.02}]
    - [proportional_bias, value lower upper, clubSandwich, "cr3(lm(e ~ size, transform(d, e = read1 - read2, size = (read1 + read2) / 2)), 'size')"]
clustered-trial:
  "kind: mean, variable: y, subgroups: [arm]":
    - [mean, value lower upper, clubSandwich, "cr2(lm(y ~ 1, d), 1, d$id)"]
  "kind: bland-altman, variables: [read1, read2], subgroups: [arm]":
    - [bias, value lower upper, clubSandwich, "cr2(lm(I(read1 - read2) ~ 1, d), 1, d$id)"]
  "kind: compare-groups, outcome: y, by: arm, groups: [A, B], adjust: [x]":
    - [mean_difference, value lower upper, clubSandwich, "cr2(lm(y ~ A + x, ab), 'A', ab$id)"]
    - [unadjusted_mean_difference, value lower upper, clubSandwich, "cr2(lm(y ~ A, ab), 'A', ab$id)"]
    - [icc, value, anova, "{squares <- anova(lm(y ~ A + id, ab))[2:3, 3]; n <- table(ab$id, ab$A); size <- (nrow(ab) - sum(colSums(n^2) / colSums(n))) / (m(ab) - 2); (squares[1] - squares[2]) / (squares[1] + (size - 1) * squares[2])}"]
  "kind: compare-groups, outcome: hit, by: arm, groups: [A, B]":
    - [risk_difference, value lower upper, clubSandwich, "cr2(lm(hit ~ A, ab), 'A', ab$id)"]
    - [risk_ratio, value lower upper, clubSandwich and definition, "{fit <- lm(hit ~ 0 + arm, ab); v <- as.matrix(clubSandwich::vcovCR(fit, ab$id, 'CR2')); df <- clubSandwich::coef_test(lm(hit ~ A, ab), 'CR2', cluster = ab$id)$df_Satt[2]; roots(function(r) sum(c(1, -r) * coef(fit)) / sqrt(drop(c(1, -r) %*% v %*% c(1, -r))), unname(coef(fit)[1] / coef(fit)[2]), 0.001, 1000, qt(0.975, df))}"]
  "kind: compare-groups, outcome: score1, by: arm, groups: [A, B]":
    - [probability_of_superiority, se df, clubSandwich and definition, "{won <- wins(a$score1, b$score1); rows <- rbind(a, b); rows$placement <- c(rowMeans(won), -colMeans(won)); unlist(clubSandwich::coef_test(lm(placement ~ I(arm == 'A'), rows), 'CR2', cluster = droplevels(rows$id))[2, c('SE', 'df_Satt')])}"]
  "kind: regression, outcome: y, predictors: [x, arm]":
    - [coefficient.x, value lower upper, clubSandwich, "cr2(lm(y ~ x + arm, d), 'x', d$id)", {also: [cr2]}]
  "kind: regression, outcome: hit, predictors: [x, arm]":
    - [coefficient.x, value lower upper, clubSandwich, "cr2(refit_last_iteration(glm(hit ~ x + arm, binomial, d, epsilon = 1e-14)), 2, d$id)"]
  "kind: regression, outcome: count, predictors: [x, arm]":
    - [coefficient.x, value lower upper, clubSandwich, "cr2(refit_last_iteration(glm(count ~ x + arm, poisson, d, epsilon = 1e-14)), 2, d$id)"]
  "kind: survival, time: time, event: hit, by: arm, groups: [A, B], adjust: [x]":
    - [hazard_ratio, value lower upper, survival and definition, "jackknife_hazard_ratio()", {within: 0.05}]

partly-verified:
  "kind: accuracy, test: call1":
    - [sensitivity, value lower upper, definition, "{set.seed(1); v <- subset(d, verified == 1); draw <- function(r) rgamma(1e5, sum(d$call1 == r) + 1) * rbeta(1e5, sum(v$disease[v$call1 == r]) + 0.5, sum(!v$disease[v$call1 == r]) + 0.5); c(weighted.mean(d$call1, verified_weight * d$disease), quantile(1 / (1 + draw(0) / draw(1)), c(0.025, 0.975)))}", {within: 0.01}]
  "kind: roc, test: read2":
    - [auc, value, definition, "weighted.mean(wins(d$read2, d$read2), outer(verified_weight * d$disease, verified_weight * !d$disease))"]
clustered-partly-verified:
  "kind: accuracy, test: call1":
    - [sensitivity, value, definition, "weighted.mean(d$call1, verified_weight * d$disease)"]
  "kind: roc, test: read2":
    - [auc, value, definition, "weighted.mean(wins(d$read2, d$read2), outer(verified_weight * d$disease, verified_weight * !d$disease))"]
studies:
  "kind: meta-effect, study: id, measure: odds_ratio, events: [events1, events2], totals: [n1, n2]":
    - [pooled, value lower upper, metafor, "pooled(rma(trials, test = 'knha', control = list(threshold = 1e-12)), exp)"]
    - [heterogeneity, p, metafor, "rma(trials)$QEp"]
    - [funnel_asymmetry, p, metafor, "regtest(rma(trials), model = 'lm')$pval"]
    - [prediction_interval, value lower upper, metafor and definition, "with(rma(trials, test = 'knha', control = list(threshold = 1e-12)), exp(around(c(b), sqrt(se^2 + tau2), qt(0.975, k - 2))))"]
  "kind: meta-effect, study: id, measure: odds_ratio, events: [events1, events2], totals: [n1, n2], method: dersimonian-laird":
    - [pooled, value lower upper, metafor, "pooled(rma(trials, method = 'DL'), exp)"]
  "kind: meta-effect, study: id, measure: hedges_g, means: [read1, read2], sds: [read3, read4], totals: [n1, n2], method: common":
    - [pooled, value lower upper, metafor, "pooled(rma(measure = 'SMD', m1i = read1, m2i = read2, sd1i = read3, sd2i = read4, n1i = n1, n2i = n2, data = studies, method = 'FE'))"]
  "kind: meta-effect, study: id, measure: risk_ratio, effect: read5, effect_scale: ratio, lower: read6, upper: read7, method: dersimonian-laird":
    - [pooled, value lower upper, metafor, "pooled(rma(log(read5), sei = log(read7 / read6) / (2 * z), data = studies, method = 'DL'), exp)", {also: [meta-limits]}]
  "kind: meta-accuracy, study: id, tp: tp, fp: fp, fn: fn, tn: tn":
    - [sensitivity, value lower upper, lme4, "{fit <- bivariate(); plogis(around(fixef(fit)[1], sqrt(vcov(fit)[1, 1])))}", {within: 0.003}]
    - [claim about sensitivity, value lower upper, lme4, "{fit <- bivariate(); plogis(around(fixef(fit)[1], sqrt(vcov(fit)[1, 1] * 12 / 11), qt(0.975, 11)))}", {within: 0.003}]
    - [funnel_asymmetry, p, lm, "with(studies, {size <- 4 / (1 / (tp + fn) + 1 / (fp + tn)); coef(summary(lm(log(tp * tn / (fp * fn)) ~ I(size^-0.5), weights = size)))[2, 4]})"]
boundaries:  # for three equally spaced looks and a one-sided claim
  obrien-fleming: [[z, first second last, rpact, "boundary('OF')"]]
  pocock: [[z, first second last, rpact, "boundary('P')"]]
  haybittle-peto: [[z, first second last, rpact, "boundary('HP')"]]
  spending-obrien-fleming: [[z, first second last, rpact, "boundary('asOF')"]]
  spending-pocock: [[z, first second last, rpact, "boundary('asP')"]]
