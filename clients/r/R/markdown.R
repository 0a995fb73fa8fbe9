# Sets the server's Markdown export for a console, so that every result prints as its page reads.

console_lines <- function(markdown) {
  blocks <- strsplit(strsplit(markdown, "\n\n+")[[1]], "\n")
  is_table_number <- grepl("^[*]{2}Table [0-9]+[*]{2}$", vapply(blocks, `[`, "", 1))
  blocks[is_table_number] <- ""
  unlist(lapply(blocks, function(lines) {
    if (startsWith(lines[1], "| ")) return(aligned_table(lines))
    strwrap(plain_text(sub("^#+ ", "", lines)), getOption("width"), exdent = 2)
  }))
}

aligned_table <- function(lines) {
  # A bar within a cell has a backslash before it, and never a space.
  cells <- do.call(rbind, strsplit(sub("^[|]", "", lines), " |", fixed = TRUE))
  columns <- lapply(seq_len(ncol(cells)), function(k) {
    text <- plain_text(trimws(cells[-2, k]))
    padding <- strrep(" ", max(nchar(text, "width")) - nchar(text, "width"))
    if (endsWith(cells[2, k], ":")) paste0(padding, text) else paste0(text, padding)
  })
  paste0(" ", do.call(paste, c(columns, sep = "  ")))
}

plain_text <- function(markdown) {
  # Drops the marks of emphasis, and the backslashes that escape other characters.
  text <- gsub("\\\\(.)|[*]", "\\1", markdown, perl = TRUE)
  entities <- c("&lt;" = "<", "&gt;" = ">", "&amp;" = "&")
  for (entity in names(entities)) text <- gsub(entity, entities[[entity]], text, fixed = TRUE)
  text
}
