"""Finding spots and measuring them."""
