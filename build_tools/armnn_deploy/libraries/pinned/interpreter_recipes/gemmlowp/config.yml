versions:
  "0.0.20211220":
    folder: all
