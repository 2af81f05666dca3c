"""Turn raw scores into final scores."""
