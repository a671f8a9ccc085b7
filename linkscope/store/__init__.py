"""Files on disk to facts: reading ahead, workers and the cache."""
