"""`sapper audit`: simulate a game offline, judge the result, and say how to get it again.

`pipeline.run_audit` is the way in. `--check` runs it again on what a report's `reproduce` records, and
compares all the other data. So whatever depends on the clock or the machine belongs under `reproduce`.
"""
