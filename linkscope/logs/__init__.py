"""A build log to problems, causes and advice."""
