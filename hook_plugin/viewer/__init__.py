"""`hookmem ui`: pages for reviewing and correcting memory."""
