# For make.R, three models that no package integrates: their likelihoods, written out.
# The trapezoid rule on a fixed grid shares nothing with tierfit's adaptive quadrature.

STEP <- 0.4
NODES <- seq(-6.4, 6.4, STEP)
MASSES <- STEP * dnorm(NODES)
PLANE <- t(as.matrix(expand.grid(NODES, NODES)))
PLANE_MASSES <- as.vector(outer(MASSES, MASSES))

# `log_densities` has a row for each pupil, and a column for each point of PLANE.
integrate_schools <- function(log_densities) {
  sum(log(exp(rowsum(log_densities, pupils$school)) %*% PLANE_MASSES))
}

logit_density <- function(predictor) plogis((2 * pupils$passed - 1) * predictor, log.p = TRUE)
lower_triangle <- function(entries) matrix(c(entries[1:2], 0, entries[3]), 2)

# The parameters are the coefficients of `terms`, then those from which `blocks` makes covariances.
maximise <- function(log_likelihood, terms, random_start, blocks) {
  fixed <- seq_along(terms)
  objective <- function(parameters) -log_likelihood(parameters[fixed], parameters[-fixed])
  best <- nlminb(c(numeric(length(terms)), random_start), objective)
  stopifnot(best$convergence == 0)
  errors <- sqrt(diag(solve(optimHess(best$par, objective))))
  found(
    "grid.R", NULL, -best$objective, length(best$par),
    fixed = coefficient_rows(setNames(best$par[fixed], terms), errors[fixed]),
    random = blocks(best$par[-fixed])
  )
}

# passed ~ x + (1 + x | school)
logit_slope_on_grid <- function(spec) {
  terms <- c("(Intercept)", "x")
  log_likelihood <- function(beta, root) {
    coefficients <- beta + lower_triangle(root) %*% PLANE
    integrate_schools(logit_density(cbind(1, pupils$x) %*% coefficients))
  }
  maximise(log_likelihood, terms, c(1, 0, 0.5), function(root) {
    list(random_block("school", terms, tcrossprod(lower_triangle(root))))
  })
}

# passed ~ x + (1 | school/room)
logit_nested_on_grid <- function(spec) {
  school_of_room <- pupils$school[!duplicated(pupils$room)]
  # Sums over the rooms' nodes, which vary fastest in PLANE, for each of the schools' nodes.
  over_room_nodes <- kronecker(diag(length(NODES)), MASSES)
  log_likelihood <- function(beta, sds) {
    effects <- sds[2] * PLANE[1, ] + sds[1] * PLANE[2, ]
    densities <- logit_density(outer(beta[1] + beta[2] * pupils$x, effects, "+"))
    rooms <- exp(rowsum(densities, pupils$room)) %*% over_room_nodes
    sum(log(exp(rowsum(log(rooms), school_of_room)) %*% MASSES))
  }
  maximise(log_likelihood, c("(Intercept)", "x"), c(1, 0.5), function(sds) {
    list(
      random_block("school", "(Intercept)", sds[1]^2),
      random_block("school:room", "(Intercept)", sds[2]^2)
    )
  })
}

# choice ~ x + (1 | school), where art is the reference category
multinomial_on_grid <- function(spec) {
  log_likelihood <- function(beta, root) {
    effects <- lower_triangle(root) %*% PLANE
    law <- outer(beta[1] + beta[2] * pupils$x, effects[1, ], "+")
    music <- outer(beta[3] + beta[4] * pupils$x, effects[2, ], "+")
    chosen <- (pupils$choice == "law") * law + (pupils$choice == "music") * music
    integrate_schools(chosen - log(1 + exp(law) + exp(music)))
  }
  terms <- c("law/(Intercept)", "law/x", "music/(Intercept)", "music/x")
  maximise(log_likelihood, terms, c(1, 0, 1), function(root) {
    list(random_block("school", terms[c(1, 3)], tcrossprod(lower_triangle(root))))
  })
}
