"""What a Python user calls, wherever the work is done. Nothing here needs Numba.

`Session` and `Fit` have the public methods. They check their arguments, and leave the computing to
a few abstract ones: `tierfit.local` does it in this process, and `tierfit.remote` on a server.
"""
