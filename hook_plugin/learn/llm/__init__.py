"""What an LLM is asked, and what is made of its replies."""
