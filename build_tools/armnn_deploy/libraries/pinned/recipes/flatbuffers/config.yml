versions:
  "23.5.26":
    folder: all
