"""What `load` and `refresh` share."""
