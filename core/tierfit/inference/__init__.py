"""From estimates to tests, intervals and fit measures."""
