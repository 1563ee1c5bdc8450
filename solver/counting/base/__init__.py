"""What all counts share."""
