"""`sapper reopen`: let a stopped game take rounds again."""
