"""What is installed on this machine, and how CUDA releases differ."""
