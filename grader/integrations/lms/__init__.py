"""Download names, gradebook sheets and feedback archives of each learning platform."""
