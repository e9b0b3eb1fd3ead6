"""`cnaqanet keep`: checks that an edit of the code leaves results as they are, and notes that."""
