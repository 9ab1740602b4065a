"""Do a policy's or a plan's answers depend on its question alone? In doubt, the answer is no.

They do if its source can reach nothing but the question and its own data, and no answer changes that data.
`source` checks the first, and `snapshots` the second. This guards against mistakes: it is no sandbox, and
the code runs with all the rights of its user.
"""
