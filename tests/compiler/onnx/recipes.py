# SPDX-License-Identifier: MIT
"""Every recipe for random graphs."""

import arithmetic_recipes
import layer_recipes
import movement_recipes
from random_draws import RECIPES, draw

# The families register their recipes when they are imported.
__all__ = ["RECIPES", "arithmetic_recipes", "draw", "layer_recipes", "movement_recipes"]
