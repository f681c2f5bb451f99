"""Speed and memory against the product's budgets. Run with `make bench`."""
