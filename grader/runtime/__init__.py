"""The untrusted side of the sandbox. It runs beside student code, so it holds no secret and decides no grade."""
