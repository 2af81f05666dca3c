"""Find pairs of submissions that are more alike than the rest of the class explains."""
