# For each run in a CSV: whether partykit::ctree splits, and who is in its leaf of highest risk.
suppressMessages({
  library(partykit)
  library(survival)
})
paths <- commandArgs(trailingOnly = TRUE)
table <- read.csv(paths[1])
timed <- "years" %in% names(table)
features <- paste(grep("^[xb][0-9]$", names(table), value = TRUE), collapse = " + ")
model <- as.formula(paste(if (timed) "Surv(years, y)" else "factor(y)", "~", features))
top <- lapply(split(table, table$run), function(run) {
  leaf <- predict(ctree(model, run), type = "node")
  risk <- tapply(run$y, leaf, sum) / tapply(if (timed) run$years else rep(1, nrow(run)), leaf, sum)
  length(risk) > 1 & leaf == as.integer(names(which.max(risk)))
})
writeLines(as.character(as.integer(unlist(top))), paths[2])
