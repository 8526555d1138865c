versions:
  "0.0.20230215":
    folder: all
