"""The trusted side of the sandbox: start confined processes, enforce their limits and validate their replies."""
