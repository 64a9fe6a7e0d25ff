"""`hookmem sync`: receive what other machines wrote, put ours on top of it, and send that."""
