"""What the cells of a column show together, where no single cell shows it."""
