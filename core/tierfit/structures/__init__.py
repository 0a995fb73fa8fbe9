"""The structures of level-1 residuals, one a file. `model.structure_registry` names them."""
