"""A command line to a link: one module for each driver."""
