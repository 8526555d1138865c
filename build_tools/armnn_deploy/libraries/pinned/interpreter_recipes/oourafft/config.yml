versions:
  "1.0":
    folder: all
