"""Read and write the states of the global random generators, so that a seed set on one side applies on the other."""

import random
import sys
from typing import Any

import numpy as np

from grader.checks.adapters import validate_generator_state


def seed_generators() -> None:
    random.seed(0)
    np.random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(0)


def get_random_states() -> dict[str, Any]:
    """Return a comparable, encodable state for each library that is loaded."""
    _, key, *fields = np.random.get_state()
    states: dict[str, Any] = {"random": random.getstate(), "numpy": (np.asarray(key).tobytes(), *fields)}
    if torch := sys.modules.get("torch"):
        states["torch"] = torch.get_rng_state().numpy().tobytes()
    return states


def set_random_state(library: str, state: Any) -> None:
    """Apply one untrusted state that `get_random_states` returned. A library that is not loaded is skipped."""
    if library == "random":
        random.setstate(state)
    elif library == "numpy":
        key, position, has_gauss, cached_gaussian = state
        validate_generator_state({"state": {"pos": position}})
        np.random.set_state(("MT19937", np.frombuffer(key, np.uint32), position, has_gauss, cached_gaussian))
    elif torch := sys.modules.get("torch"):
        torch.set_rng_state(torch.tensor(np.frombuffer(state, np.uint8).copy()))
