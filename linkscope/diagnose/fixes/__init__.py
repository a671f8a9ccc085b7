"""Edits that might mend a finding, and the search for those that do."""
