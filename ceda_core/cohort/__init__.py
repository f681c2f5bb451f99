"""From a table and a recipe to a cohort: column roles, bins and responses."""
