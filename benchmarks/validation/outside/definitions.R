# What the expressions in checks.yaml can use. Methods that no package of Debian's R provides are written here from
# their definitions, by numerical search and leaving out, so that they share no closed form with the product.
suppressMessages(for (name in c("pROC", "survival", "survey", "sandwich", "metafor", "lme4"))
  library(name, character.only = TRUE))

d <- read.csv("rows.csv", stringsAsFactors = TRUE)
studies <- read.csv("studies.csv")
ab <- droplevels(subset(d, arm != "C"))
ab$A <- as.numeric(ab$arm == "A")
a <- subset(d, arm == "A")
b <- subset(d, arm == "B")
ill <- subset(d, disease == 1)
z <- qnorm(0.975)
reads <- d[c("read1", "read2", "read3")]
long <- function(columns) cbind(stack(d[columns]), row = factor(seq_len(nrow(d))))
m <- function(rows) length(unique(rows$id))
t_of <- function(rows, less = 1) qt(0.975, m(rows) - less)
clustered <- function(rows) svydesign(~id, weights = ~1, data = rows)
limits <- function(test) c(test$conf.int, test$p.value)
around <- function(value, se, critical = z) unname(c(value, value - critical * se, value + critical * se))
term <- function(fit, name, variance = vcov(fit), critical = z) around(coef(fit)[name], sqrt(variance[name, name]), critical)
curve <- function(score, rows = d) roc(rows$disease, rows[[score]], direction = "<", levels = 0:1)
pairs_of <- function(rows) table(factor(rows$call1, 1:0), factor(rows$call2, 1:0))
two_by_two <- table(ab$arm, factor(ab$hit, 1:0))
by_site <- table(ab$arm, factor(ab$hit, 1:0), ab$site)

roots <- function(f, value, low, high, critical) {
  c(value, uniroot(function(x) f(x) - critical, c(low, value), tol = 1e-12)$root,
    uniroot(function(x) f(x) + critical, c(value, high), tol = 1e-12)$root)
}
likeliest <- function(f, low, high) optimize(f, c(low, high), maximum = TRUE, tol = 1e-12)$maximum

wilson <- function(p, n, critical = z) roots(function(x) (p - x) / sqrt(x * (1 - x) / n), p, 1e-9, 1 - 1e-9, critical)

wilson_clustered <- function(formula, rows) {
  found <- svymean(formula, clustered(rows))
  p <- unname(coef(found))
  wilson(p, min(nrow(rows), p * (1 - p) / c(vcov(found))), t_of(rows))
}

# `first` gives the first group's risk from the second's and the contrast. Miettinen and Nurminen (1985).
restricted <- function(x, n, first, contrast, low = 0, high = 1) {
  risks <- function(p) c(first(p, contrast), p)
  risks(likeliest(function(p) sum(x * log(risks(p)) + (n - x) * log(1 - risks(p))), low, high))
}
mn_difference <- function(x, n, critical = z) {
  roots(function(delta) {
    q <- restricted(x, n, `+`, delta, max(0, -delta), min(1, 1 - delta))
    (-diff(x / n) - delta) / sqrt(sum(q * (1 - q) / n) * sum(n) / (sum(n) - 1))
  }, -diff(x / n), -0.99, 0.99, critical)
}
mn_ratio <- function(x, n) {
  roots(function(ratio) {
    q <- restricted(x, n, `*`, ratio, 0, min(1, 1 / ratio))
    sum(c(1, -ratio) * x / n) / sqrt(sum(c(1, ratio^2) * q * (1 - q) / n) * sum(n) / (sum(n) - 1))
  }, x[1] / n[1] / (x[2] / n[2]), 0.01, 100, z)
}

# Laud (2017): the ratios at which the score, less its skewness term, equals each critical value.
skewness_corrected_ratio <- function(x, n) {
  value <- x[1] / n[1] / (x[2] / n[2])
  roots(function(ratio) {
    q <- restricted(x, n, `*`, ratio, 0, min(1, 1 / ratio))
    variance <- sum(c(1, ratio^2) * q * (1 - q) / n) * sum(n) / (sum(n) - 1)
    third_moment <- sum(c(1, -ratio^3) * q * (1 - q) * (1 - 2 * q) / n^2)
    sum(c(1, -ratio) * x / n) / sqrt(variance) - (z^2 - 1) * third_moment / (6 * variance^1.5)
  }, value, value / 4, value * 4, z)
}

# Tango (1998).
tango <- function(gained, lost, n, critical = z) {
  roots(function(delta) {
    q <- likeliest(function(q) gained * log(q + delta) + lost * log(q) + (n - gained - lost) * log(1 - 2 * q - delta),
                   max(0, -delta), (1 - delta) / 2)
    (gained - lost - n * delta) / sqrt(n * (2 * q + delta * (1 - delta)))
  }, (gained - lost) / n, -0.99, 0.99, critical)
}

logit_auc <- function(area, variance, critical = z) plogis(around(qlogis(area), sqrt(variance) / (area * (1 - area)), critical))
arcsine_auc <- function(area, variance, df) sin(around(asin(sqrt(area)), sqrt(variance / (4 * area * (1 - area))), qt(0.975, df)))^2

# Zou and Donner (2008).
mover <- function(one, two) {
  first <- logit_auc(c(auc(one)), var(one))
  second <- logit_auc(c(auc(two)), var(two))
  r <- cov(one, two) / sqrt(var(one) * var(two))
  reach <- function(u, v) sqrt(u^2 + v^2 - 2 * r * u * v)
  first[1] - second[1] + c(0, -reach(first[1] - first[2], second[3] - second[1]), reach(first[3] - first[1], second[1] - second[2]))
}

wins <- function(x, y) outer(x, y, ">") + outer(x, y, "==") / 2
area <- function(score, disease) mean(wins(score[disease == 1], score[disease == 0]))

# The df of a sum of independent squares, from their own spread.
satterthwaite <- function(squares) min(length(squares) - 1, 2 * sum(squares)^2 / (length(squares) * var(squares)))
exact_on_effective_size <- function(p, se) {
  n <- p * (1 - p) / se^2
  c(p, qbeta(0.025, n * p, n * (1 - p) + 1), qbeta(0.975, n * p + 1, n * (1 - p)))
}

# Obuchowski (1997): each participant's share of the variance.
clustered_auc_shares <- function(score) {
  won <- wins(d[[score]][d$disease == 1], d[[score]][d$disease == 0])
  parts <- list(tapply(rowMeans(won) - mean(won), d$id[d$disease == 1], sum) / nrow(won),
                tapply(colMeans(won) - mean(won), d$id[d$disease == 0], sum) / ncol(won))
  own <- sapply(parts, function(part) part^2 / (1 - 1 / sum(!is.na(part))))
  rowSums(cbind(own, 2 * parts[[1]] * parts[[2]] / (1 - 1 / m(d))), na.rm = TRUE)
}
clustered_auc_variance <- function(score) sum(clustered_auc_shares(score))

jackknife_covariance <- function(statistic, rows = d) {
  n <- nrow(rows)
  cov(matrix(t(sapply(seq_len(n), function(i) statistic(rows[-i, ]))), n)) * (n - 1)^2 / n
}
jackknifed <- function(statistic, link = identity, back = identity, slope = function(x) 1) {
  value <- statistic(d)
  back(around(link(value), sqrt(c(jackknife_covariance(statistic))) * slope(value), qt(0.975, nrow(d) - 1)))
}
on_atanh <- function(statistic) jackknifed(statistic, atanh, tanh, function(x) 1 / (1 - x^2))
fleiss <- function(rows, chance = function(p) 1 - 2 * p * (1 - p)) {
  positive <- rows$call1 + rows$call2 + rows$call3
  1 - mean(positive * (3 - positive) / 3) / (1 - chance(mean(positive) / 3))
}
gwet <- function(rows) fleiss(rows, function(p) 2 * p * (1 - p))

# Percentiles of participants, with Hesterberg's widening.
participant_bootstrap <- function(statistic) {
  set.seed(1)
  own <- split(seq_len(nrow(d)), d$id)
  draws <- replicate(4000, statistic(d[unlist(sample(own, replace = TRUE)), ]))
  tail <- pnorm(-t_of(d) * sqrt(m(d) / (m(d) - 1)))
  c(statistic(d), quantile(draws, c(tail, 1 - tail)))
}

# Obuchowski and Rockette (1995) with Hillis's (2007) df, for the difference of two modalities.
reader_difference <- function(random) {
  differences <- function(rows) sapply(1:4, function(i) area(rows[[paste0("read", i)]], rows$disease) -
                                                        area(rows[[paste0("read", i + 4)]], rows$disease))
  found <- differences(d)
  covariance <- jackknife_covariance(differences)
  if (!random) return(around(mean(found), sqrt(mean(covariance))))
  total <- var(found) + 4 * max(mean(covariance[upper.tri(covariance)]), 0)
  around(mean(found), sqrt(total / 4), qt(0.975, 3 * (total / var(found))^2))
}

# The same for one modality's mean, leaving out each `unit`. `errors_df` is that of the cases' share of the variance.
reader_mean <- function(unit = seq_len(nrow(d)), r = 4) {
  areas <- function(rows) sapply(1:r, function(i) area(rows[[paste0("read", i)]], rows$disease))
  left_out <- t(sapply(unique(unit), function(one) areas(d[unit != one, ])))
  covariance <- cov(left_out) * (nrow(left_out) - 1)^2 / nrow(left_out)
  total <- var(areas(d)) + r * max(mean(covariance[upper.tri(covariance)]), 0)
  list(value = mean(areas(d)), variance = total / r, df = (r - 1) * (total / var(areas(d)))^2,
       errors_df = satterthwaite((rowSums(left_out) - mean(rowSums(left_out)))^2))
}

# The modified large-sample limits of an ICC for random raters, each a root of a quadratic in the odds of the ICC.
random_rater_icc <- function() {
  table <- anova(lm(values ~ row + ind, long(names(reads))))
  s <- table[["Mean Sq"]]
  df <- table$Df
  n <- df[1] + 1
  k <- df[2] + 1
  limit <- function(p) {
    g <- 1 - df / qchisq(c(p, 1 - p, 1 - p), df)
    f <- qf(p, df[1], df[2:3])
    cross <- ((f - 1)^2 - g[1]^2 * f^2 - g[2:3]^2) / f
    form <- rbind(c(1 - g[1]^2, -1 - cross / 2), c(-1 - cross[1] / 2, 1 - g[2]^2, 1), c(-1 - cross[2] / 2, 1, 1 - g[3]^2))
    fixed <- s * c(1, 0, 1)
    slope <- s * c(0, k, k * (n - 1)) / n
    odds <- Re(polyroot(c(fixed %*% form %*% fixed, 2 * fixed %*% form %*% slope, slope %*% form %*% slope)))
    estimate <- (s[1] - s[3]) / sum(slope)
    odds <- if (p > 0.5) max(odds[odds < estimate]) else min(odds[odds > estimate])
    odds / (1 + odds)
  }
  c(limit(0.975), limit(0.025))
}

# The absolute ICC on Fisher's z, leaving out each case, or each `cluster`.
fixed_rater_icc <- function(cluster = NULL) {
  compute_z <- function(rows) with(psych::ICC(rows, lmer = FALSE)$results[2, ], log((1 + 2 * ICC) / (1 - ICC)) / 2)
  compute_pseudovalues <- function(unit) {
    count <- length(unique(unit))
    count * compute_z(reads) - (count - 1) * sapply(unique(unit), function(one) compute_z(reads[unit != one, ]))
  }
  variance <- var(compute_pseudovalues(seq_len(nrow(reads)))) / nrow(reads)
  limits <- around(compute_z(reads), sqrt(variance), qt(0.975, nrow(reads) - 1))
  if (!is.null(cluster)) {
    values <- compute_pseudovalues(cluster)
    df <- satterthwaite((values - mean(values))^2)
    limits[2:3] <- around(mean(values), sqrt(max(variance, var(values) / length(values))), qt(0.975, df))[2:3]
  }
  f <- exp(2 * limits)
  (f - 1) / (f + 2)
}

# Cox's model fitted again without each cluster. The product approximates each fit by one Newton step.
jackknife_hazard_ratio <- function() {
  compute_log_ratio <- function(rows) coef(coxph(Surv(time, hit) ~ A + x, rows))[["A"]]
  changes <- sapply(unique(ab$id), function(one) compute_log_ratio(ab[ab$id != one, ])) - compute_log_ratio(ab)
  exp(around(compute_log_ratio(ab), sqrt(sum(changes^2)), t_of(ab, 3)))
}

# Welch's (1951) F on groups of different participants, with CR2 variances and Kish's effective numbers of participants.
welch_clustered <- function(values) {
  groups <- split(cbind(d, values), d$arm)
  means <- sapply(groups, function(rows) mean(rows$values))
  w <- 1 / sapply(groups, function(rows) c(clubSandwich::vcovCR(lm(values ~ 1, rows), droplevels(rows$id), "CR2")))
  df <- sapply(groups, function(rows) nrow(rows)^2 / sum(table(rows$id)^2) - 1)
  k <- length(groups)
  h <- sum((1 - w / sum(w))^2 / df) / (k^2 - 1)
  f <- sum(w * (means - weighted.mean(means, w))^2) / (k - 1) / (1 + 2 * (k - 2) * h)
  c(f, pf(f, k - 1, 1 / (3 * h), lower.tail = FALSE))
}

# Brunner and Munzel (2000).
brunner_munzel <- function(x, y, interval = function(value, variance, critical) around(value, sqrt(variance), critical)) {
  won <- wins(x, y)
  parts <- c(var(rowMeans(won)) / length(x), var(colMeans(won)) / length(y))
  interval(mean(won), sum(parts), qt(0.975, sum(parts)^2 / sum(parts^2 / (dim(won) - 1))))
}

# Where the logit band first reaches one half. Its variance is that of participants, or Greenwood's if that is larger.
clustered_median_limits <- function(rows) {
  own <- survfit(Surv(time, hit) ~ 1, rows, cluster = as.integer(factor(id)))
  s <- own$surv
  se <- pmax(own$std.err * sqrt(m(rows) / (m(rows) - 1)), s * survfit(Surv(time, hit) ~ 1, rows)$std.err)
  sapply(c(-1, 1), function(side) own$time[which(qlogis(s) + side * t_of(rows) * se / (s * (1 - s)) <= 0)[1]])
}

cr3 <- function(fit, name) term(fit, name, as.matrix(clubSandwich::vcovCR(fit, d$id, "CR3")), t_of(d, length(coef(fit))))
cr2 <- function(fit, name, cluster) unlist(clubSandwich::conf_int(fit, "CR2", cluster = cluster)[name, c("beta", "CI_L", "CI_U")])
hotelling <- function(fit, cluster) clubSandwich::Wald_test(fit, clubSandwich::constrain_zero(2:3), "CR2", cluster = cluster, test = "HTZ")$p_val
# The weighted least squares problem that a generalized linear model solves last.
refit_last_iteration <- function(fit) {
  root <- sqrt(fit$weights)
  lm(I(root * (fit$linear.predictors + fit$residuals)) ~ 0 + I(root * model.matrix(fit)))
}
sd_limits <- function(sd, df) sd * sqrt(c(1, df / qchisq(c(0.975, 0.025), df)))
normal_limit <- function(x, k, tail = 0.025) {
  n <- length(x)
  mean(x) + sd(x) * c(k, suppressWarnings(qt(c(tail, 1 - tail), n - 1, k * sqrt(n))) / sqrt(n))
}
pooled <- function(fit, back = identity) back(c(fit$b, fit$ci.lb, fit$ci.ub))
bivariate <- function() {
  sides <- with(studies, data.frame(id, side = rep(c("ill", "well"), each = 12), right = c(tp, tn), wrong = c(fn, fp)))
  glmer(cbind(right, wrong) ~ 0 + side + (0 + side | id), sides, binomial)
}
trials <- escalc("OR", ai = events1, n1i = n1, ci = events2, n2i = n2, data = studies)
verified_weight <- d$verified / ave(d$verified, d$call1)
boundary <- function(type) rpact::getDesignGroupSequential(kMax = 3, alpha = 0.025, typeOfDesign = type)$criticalValues
