"""NVIDIA's formats: fatbins, cubins and PTX."""
