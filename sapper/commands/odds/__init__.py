"""`sapper odds`: what policies return, without play."""
