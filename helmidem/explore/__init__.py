"""`--explore`: the search for values that reach the volatile calls which the user's values leave out."""
