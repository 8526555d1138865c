versions:
  "3.4.0":
    folder: all
