"""Link-time optimisation: nvlink joins all LTO code, optimises it, and merges the result as one input, `lto.cubin`.

The optimiser is not simulated. A problem is an error only if no optimisation could remove it, and a link passes only if
none could bring one about. Whatever lies between is a doubt.
"""
