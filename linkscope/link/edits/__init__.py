"""Applying what-ifs to a link."""
