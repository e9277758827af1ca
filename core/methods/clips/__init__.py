"""What the methods that learn from rewarded clips have in common."""
