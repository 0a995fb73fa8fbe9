"""The pages that plan power and run simulation studies."""
