"""Operating-system isolation of a process: allowed paths, system calls and resource limits."""
