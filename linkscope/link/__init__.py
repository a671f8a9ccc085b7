"""The simulation of nvlink, the registration stub and the host link. Start at `simulator.py`.

Nothing here opens a file or runs a program. All facts come from the store that the simulator is given.
"""
