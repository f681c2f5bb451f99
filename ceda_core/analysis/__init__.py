"""From a cohort to a frozen result; one module a question."""
