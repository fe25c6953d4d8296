"""Networks that name the class of a picture that they have not stored."""
