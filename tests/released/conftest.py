# That script runs on the code of the release, and cannot be imported with this one.
collect_ignore = ["make_fixtures.py"]
