"""One table's choices applied to another: a later export, or a second file of other patients."""
