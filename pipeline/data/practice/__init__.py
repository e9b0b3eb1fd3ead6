"""Practice questions: numerical questions that rules write about the training passages."""
