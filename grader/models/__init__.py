"""Records that the layers share."""
