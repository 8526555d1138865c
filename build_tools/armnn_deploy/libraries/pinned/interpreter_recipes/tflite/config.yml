versions:
  "2.14.1":
    folder: all
