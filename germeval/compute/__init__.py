"""Compiled kernels, and the spreading of work over threads, processes or a cluster."""
