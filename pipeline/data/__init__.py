"""DROP files, tokens, numbers and labels."""
