"""A small neural network library. You write layers.py and model.py."""
