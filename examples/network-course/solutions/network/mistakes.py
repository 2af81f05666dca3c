# %% mistake
# db is a sum over the batch, not a mean: the loss has already divided by N.
edit("affine_backward", "dZ.sum(", "dZ.mean(")

# %% mistake
# The loss is a mean over the batch, so its gradient is divided by N too.
edit("cross_entropy", "- is_label) / len(y)", "- is_label)")

# %% mistake
# The gradient has to pass back through the ReLU: it is 0 wherever the hidden unit is not active.
edit("TwoLayerNet", "dhidden * (hidden > 0)", "dhidden")
