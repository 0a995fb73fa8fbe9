"""`tierfit.connect`: the library's calls, computed by a server through its REST API.

`api` makes one call, `jobs` waits for a job, and `uploads` sends a table. `connection` and `fit`
join them to the methods in `tierfit.library`.
"""
