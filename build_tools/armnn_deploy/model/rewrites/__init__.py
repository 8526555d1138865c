"""Equivalents for operators that Arm NN or the pinned TFLite lacks, or runs slowly."""
