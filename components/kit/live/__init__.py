"""Views that follow the recipe, and the edits that change it."""
