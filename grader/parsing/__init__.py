"""Read scripts and notebooks as cells of text, without parsing them as Python."""
