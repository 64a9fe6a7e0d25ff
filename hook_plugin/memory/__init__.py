"""What every surface calls. Kept empty so that a hook loads only the part that it needs."""
