"""Trying a fix on a throwaway API server, from the install to the second upgrade."""
