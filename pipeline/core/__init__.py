"""What every stage needs: errors, parameters, paths and stored files."""
