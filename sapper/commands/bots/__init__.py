"""`sapper bots`: play a live server, and hold it to its rules."""
