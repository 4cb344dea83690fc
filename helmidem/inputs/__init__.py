"""Turns the paths that the user names into the releases to check. `discover.find_releases` is the way in.

Each deployer has a folder whose `readings(context)` is its whole interface; `repository.READERS` lists them.
"""
