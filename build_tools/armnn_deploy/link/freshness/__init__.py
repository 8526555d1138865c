"""What each object and binary was made from, so that nothing stale is reused."""
