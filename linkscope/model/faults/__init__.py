"""Everything that a tool would complain of, one module for each family.

A fault is a type with named fields. Its class also holds all its words: the name in the JSON report, the headline, the
advice, and the message that nvlink prints. To add one, write its class here and yield it from the pass that finds it.
"""
