# Each script prints its answers as JSON, named by their paths in what protocolkit gives.
suppressMessages(library(pROC))
# Left to guess the types, read.csv takes five times as long. No analysis needs the ids.
d <- read.csv("data.csv", colClasses = c("NULL", "numeric", "factor", "integer", "numeric", "numeric"))
answers <- list()
give <- function(analysis, estimate, value, field = "value") {
  answers[[paste("analyses", analysis, "estimates", estimate, field, sep = "/")]] <<- unname(value)
}

for (state in c("positive", "negative")) {
  group <- d[d$disease == (state == "positive"), ]
  age <- c(mean = mean(group$age), sd = sd(group$age),
           setNames(quantile(group$age, type = 2), c("min", "q1", "median", "q3", "max")))
  for (name in names(age)) give("baseline", paste(name, "age", state, sep = "."), age[name])
  give("baseline", paste0("proportion.sex.female.", state), mean(group$sex == "female"))

  measure <- if (state == "positive") "sensitivity" else "specificity"
  right <- lapply(group[c("new", "old")], function(score) (score >= 0.7) == (state == "positive"))
  for (test in names(right)) {
    wilson <- prop.test(sum(right[[test]]), nrow(group), correct = FALSE)
    give("accuracy", paste0(measure, ".", test, "_positive"), wilson$estimate)
    give("accuracy", paste0(measure, ".", test, "_positive"), wilson$conf.int[1], "lower")
  }
  give("accuracy", paste0(measure, "_difference"), mean(right$new - right$old))
  give("accuracy", paste0(measure, "_difference"), mcnemar.test(right$new, right$old, correct = FALSE)$p.value, "p")
}

curves <- lapply(d[c("new", "old")], function(score) roc(d$disease, score, levels = 0:1, direction = "<"))
for (test in names(curves)) {
  give("curves", paste0("auc.", test), as.numeric(auc(curves[[test]])))
  give("curves", paste0("auc.", test), sqrt(var(curves[[test]])), "se")
}
delong <- roc.test(curves$new, curves$old, method = "delong")
give("curves", "auc_difference", -diff(delong$estimate))
give("curves", "auc_difference", -diff(delong$estimate) / delong$statistic, "se")
cat(jsonlite::toJSON(answers, auto_unbox = TRUE, digits = NA))
