versions:
  "24.11":
    folder: all
