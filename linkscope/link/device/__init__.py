"""nvlink, pass by pass. `nvlink.py` lists the passes for one target."""
