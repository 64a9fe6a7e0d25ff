"""Tie statements to the committed code that they name, and notice when that code moves on."""
