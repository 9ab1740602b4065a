"""`ladder`: a climb of weighted coin tosses."""
