"""What all tactics share."""
