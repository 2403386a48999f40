"""The measurements that the docs quote. Each module here has a `report()` that returns tables."""
