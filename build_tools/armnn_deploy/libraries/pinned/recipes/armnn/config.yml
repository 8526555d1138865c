versions:
  "23.08":
    folder: all
