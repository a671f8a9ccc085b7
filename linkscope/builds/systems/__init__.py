"""A build folder to its links: one module for each build system."""
