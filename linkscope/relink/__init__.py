"""The real tools, run on patched copies of the inputs."""
