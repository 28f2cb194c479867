"""What a face is: its landmarks and frame of reference, upright crops, and the shape of a head."""
