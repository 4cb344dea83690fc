"""What moves in a release, which call moves it, and what that does under each deployer."""
