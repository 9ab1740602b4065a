"""`sapper monitor`: what live play has returned."""
