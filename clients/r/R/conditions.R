# Errors, and the server's notes, as R conditions.

`%||%` <- function(value, default) if (is.null(value)) default else value

fail <- function(class, message, ...) {
  stop(errorCondition(message, ..., class = c(class, "tierfit_error")))
}

refuse <- function(...) fail("tierfit_input_error", paste0(...))

# A method's `...` would otherwise swallow a misspelt or unsupported argument.
refuse_extras <- function(...) {
  if (...length() == 0) return(invisible())
  name <- c(...names(), "")[1]
  if (is.na(name) || !nzchar(name)) refuse("There is an unnamed argument too many.")
  refuse("The argument `", name, "` is not supported here.")
}

# After these the estimates cannot be trusted.
WARNING_NOTES <- c("not_converged", "separation", "unbounded_part", "unbounded_variance")
# lme4 reports these with a message.
MESSAGE_NOTES <- c("singular", "aliased")

signal_notes <- function(notes, as_messages = MESSAGE_NOTES) {
  for (note in notes) {
    class <- c(paste0("tierfit_", note$code), "tierfit_note")
    if (note$code %in% WARNING_NOTES) {
      warning(warningCondition(note$message, class = class))
    } else if (note$code %in% as_messages) {
      fields <- list(message = paste0(note$message, "\n"), call = NULL)
      message(structure(fields, class = c(class, "message", "condition")))
    }
  }
}

# For a method that returns bare numbers, and so has no other place for the notes.
signal_all_notes <- function(notes) signal_notes(notes, field(notes, "code", "text"))

note_lines <- function(notes) {
  strwrap(sprintf("Note: %s", field(notes, "message", "text")), exdent = 2)
}
