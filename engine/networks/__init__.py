"""What plugins with neural networks share."""
