"""What the product knows and decides, with no screen, SDK or I/O."""
