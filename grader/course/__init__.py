"""A course on disk: its lessons, and the handout that is generated from them."""
