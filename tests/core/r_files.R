# Writes the files that test_r_files.py reads, into the working directory.
classed <- function(values, class, ...) structure(values, class = class, ...)
as_integer64 <- function(high, low) {
  bytes <- writeBin(as.integer(rbind(low, high)), raw(), endian = "little")
  classed(readBin(bytes, "double", length(high), endian = "little"), "integer64")
}

kinds <- data.frame(
  sequence = 1:4,
  real = c(0.1, NA, NaN, -2.5),
  whole = c(7L, NA, -3L, 0L),
  truth = c(TRUE, NA, FALSE, TRUE),
  text = c("b", NA, "a", "b"),
  factor = factor(c("low", "high", NA, "low"), c("low", "unused", "high")),
  ordered = ordered(c(10, 2, 2, NA), c(10, 2)),
  date = as.Date(c("2020-02-29", NA, "1969-12-31", "2021-01-01")),
  moment = as.POSIXct(c("2020-06-01 12:30:00", NA, NA, NA), tz = "Etc/GMT-2"),
  hours = as.difftime(c(36, NA, 0.5, -1), units = "hours"),
  weeks = as.difftime(c(1, 2, NA, 0), units = "weeks"),
  accents = c("caf\u00e9", iconv("caf\u00e9", "UTF-8", "latin1"), "\u5b66\u6821", NA)
)
kinds$whole_date <- classed(c(18321L, NA, 0L, 1L), c("IDate", "Date"))
kinds$scaled <- scale(c(1, 2, 3, NA))
kinds$deferred <- as.character(c(100000L, NA, 3L, 4L))
kinds$deferred_levels <- factor(1:4)
attr(kinds$deferred_levels, "levels") <- as.character(c(1e5, 0.1 + 0.2, 123456, 1e-4))
kinds$sorted <- sort(c(4, 2, 3, 1))
kinds$long_id <- as_integer64(c(2^21, 2^21, NA, 0), c(1, 2, 0, 5))
kinds$sex <- classed(
  c(2, 1, 9, 2), c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", "double"),
  labels = c(girl = 1, boy = 2, refused = 9), na_values = 9, label = "Sex of the pupil"
)
kinds$town <- classed(c("n", "s", "n", NA), "haven_labelled", labels = c(North = "n", South = "s"))
kinds$list <- list(1, "a", NULL, 1:3)
kinds$matrix <- matrix(1:8, 4)
kinds$complex <- c(1i, 2i, 3i, 4i)
kinds$raw <- as.raw(1:4)
for (method in c("gzip", "bzip2", "xz", "zstd")) {
  saveRDS(kinds, paste0(method, ".rds"), compress = method)
}
saveRDS(kinds, "plain.rds", compress = FALSE)
saveRDS(kinds, "version2.rds", version = 2)
save(kinds, file = "one.RData")
writeLines(levels(kinds$deferred_levels), "levels.txt")

odd <- classed(list(x = c(1.5, 2)), c("data.table", "tbl_df", "data.frame"), row.names = c(NA, -2L))
attr(odd, ".internal.selfref") <- new("externalptr")
attr(odd, "formula") <- local(y ~ x | g)
attr(odd, "functions") <- list(sum, lapply, sd, compiler::cmpfun(function(x) stop("run")))
attr(odd, "places") <- list(as.environment("package:stats"), (function(x) environment())(1 + 2))
# A fit of lme4 holds such objects, whose compiled code has further compiled functions within it.
attr(odd, "fit") <- setRefClass("Fit", fields = list(theta = "numeric"))$new()
suppressWarnings(saveRDS(odd, "odd.rds"))

saveRDS(nlme::Orthodont, "orthodont.rds")
writeLines(levels(nlme::Orthodont$Subject), "subjects.txt")
saveRDS(mtcars, "named_rows.rds")
saveRDS(iris[c(9, 3), ], "numbered_rows.rds")

model <- lm(mpg ~ wt, mtcars)
for (number in 1:1500) assign(paste0("value", number), number)
save(list = c("model", "cars", ls(pattern = "^value"), "women"), file = "several.RData")
saveRDS(list(cars = cars, note = "a", women = women), "several.rds")
formula <- reformulate(paste0("x", 1:1000))
save(formula, cars, file = "deep.RData")
saveRDS(model$qr, "no_frame.rds")
saveRDS(cars[0, ], "no_rows.rds")
saveRDS(cars, "ascii.rds", ascii = TRUE)
saveRDS(data.frame(x = rawToChar(as.raw(c(0xe4, 0xe0)))), "cyrillic.rds", version = 2)
saveRDS(classed(list(x = 1:2e9), "data.frame", row.names = c(NA, -2e9L)), "long.rds")
saveRDS(lapply(1:8, function(column) 1:2e7), "sequences.rds")
saveRDS(vector("list", 600000), "many_objects.rds")
