versions:
  "0.0.20190513":
    folder: all
