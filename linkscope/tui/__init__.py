"""The explorer: views and keys, with no link logic.

It has two threads. The link thread owns the `Session`, and does all simulating and reading. The screen's thread reads
only the frozen `Snapshot` that the session hands it.
"""
