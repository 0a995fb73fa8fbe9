"""What a structure of a linear model's level-1 residuals provides, and the series of its rows."""
