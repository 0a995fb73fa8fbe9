# Turns lme4's arguments into the keys of a specification.

UNSUPPORTED_ARGUMENTS <- c(
  weights = paste(
    "For binomial trials, write cbind(successes, failures) as the outcome. For a survey's",
    "weights, use `sampling_weights`; for unequal variances, `variance`."
  ),
  control = "The server chooses its own optimiser and tolerances.",
  start = "The server chooses its own start values.",
  dispformula = "Use `dispersion`, or `variance` in a linear model."
)

# The families that R names otherwise.
FAMILY_NAMES <- c(Gamma = "gamma", nbinom2 = "negative_binomial")

refuse_unsupported <- function(arguments) {
  for (name in intersect(arguments, names(UNSUPPORTED_ARGUMENTS))) {
    refuse("`", name, "` is not supported. ", UNSUPPORTED_ARGUMENTS[[name]])
  }
}

family_keys <- function(family) {
  # In R this name has the inverse link, which must not silently become the logarithm.
  if (identical(family, "Gamma")) family <- stats::Gamma
  if (is_string(family)) return(list(family = family))
  if (is.function(family)) family <- tryCatch(family(), error = function(error) NULL)
  if (!inherits(family, "family")) {
    refuse("`family` must be a name such as \"ordinal\", or a family such as binomial(\"probit\").")
  }
  name <- family$family
  if (name == "Gamma" && family$link != "log") {
    refuse("A gamma model has the log link, not the ", family$link, " link. Write Gamma(\"log\").")
  }
  if (name %in% names(FAMILY_NAMES)) name <- FAMILY_NAMES[[name]]
  list(family = name, link = family$link)
}

quadrature_keys <- function(points) {
  if (is.null(points)) return(list())
  if (!is.numeric(points) || length(points) != 1 || !isTRUE(points >= 1)) {
    refuse("`nAGQ` must be 1 for the Laplace approximation, or a larger number of points.")
  }
  if (points == 1) list(method = "laplace") else list(method = "agq", quadrature_points = points)
}

# Adds the keys that lme4's `argument` stands for.
with_keys <- function(spec, keys, argument) {
  for (key in names(Filter(Negate(is.null), keys))) {
    if (!is.null(spec[[key]]) && !isTRUE(spec[[key]] == keys[[key]])) {
      refuse("`", argument, "` contradicts `", key, "`. Give one of them.")
    }
    spec[[key]] <- keys[[key]]
  }
  spec
}

# Returns whether figures by row leave out the rows that were not fitted.
omits_rows <- function(na.action) {
  is_action <- function(name) {
    identical(na.action, name) || identical(na.action, getExportedValue("stats", name))
  }
  if (!is_action("na.omit") && !is_action("na.exclude")) {
    refuse("`na.action` must be na.exclude or na.omit: incomplete rows are always left out.")
  }
  is_action("na.omit")
}
