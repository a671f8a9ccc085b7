"""The host link, pass by pass. `linker.py` lists the passes."""
