"""Uploads, caches, jobs and access: the part of the package that knows Flask."""
