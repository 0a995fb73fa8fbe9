"""The web application, the REST API and the command line."""
