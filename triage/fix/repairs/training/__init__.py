"""How a model is loaded, called, trained and evaluated."""
