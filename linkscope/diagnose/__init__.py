"""From faults to findings, with causes, source lines and fixes. There is one module for each family of problems."""
