"""The model builder: from choices made with the mouse to a specification, and back."""
