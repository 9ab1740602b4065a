"""`cascade`: a cascading slot. It has no choices, so a round is decided and paid at its start."""
