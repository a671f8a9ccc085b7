"""From a build folder or a command to the links that it describes."""
