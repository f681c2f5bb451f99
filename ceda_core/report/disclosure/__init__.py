"""Keeping small counts out of exports. A `limit` is the largest hidden count; 0 hides none."""
