"""The checks for what differs between two renders or two revisions of a release."""
