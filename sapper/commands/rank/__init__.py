"""`sapper rank`: many policies and plans, each scored in a process of its own."""
