"""From a symbol to its line in the source, and from a what-if to a patch."""
