"""Running a program built for a board."""
