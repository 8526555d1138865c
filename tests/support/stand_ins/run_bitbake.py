"""Runs tasks of a layer's one recipe with BitBake's own parser, fetcher and task runner.

It stands in for BitBake's server, which is not published as a package. The current folder is the
build folder. An argument is a task, or an expression to print.
"""

import glob
import logging
import os
import sys
from types import SimpleNamespace

import bb.build
import bb.cookerdata
import bb.fetch2
import bb.msg
import bb.parse
import bb.siggen
import bb.utils

bb.msg.logger_create("BitBake", sys.stderr, logging.WARNING)
builder = bb.cookerdata.CookerDataBuilder(bb.cookerdata.CookerConfiguration())
utils = SimpleNamespace(parallel_make_argument=lambda d, form: form % 2)
bb.utils.get_context()["oe"] = SimpleNamespace(utils=utils)
builder.parseBaseConfiguration()
(recipe,) = glob.glob(builder.data.getVar("BBFILES").strip())  # noqa: PTH207
data = builder.parseRecipe(recipe, [], None)

for word in sys.argv[1:]:
    if not word.startswith("do_"):
        print(data.expand(word))
        continue
    if word == "do_compile":
        bb.utils.disable_network(os.getuid(), os.getgid())
    bb.build.exec_func(word, data)
