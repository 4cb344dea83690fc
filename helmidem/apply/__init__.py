"""`helmidem fix`: edits to the user's own files, proven on a copy."""
