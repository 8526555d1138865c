"""A user's project, as `init` starts it, and small models for it."""

import shutil
from pathlib import Path

import numpy as np

from support.models import Net, reference_outputs
from support.tool import deploy

RELU_OUTPUT = "backend CpuAcc\nbackend CpuRef\nrelu(-1, 2) = (0, 2)\n"


def new_project(folder, *further_lines):
    """Its program calls Arm NN itself, as those of the first release did."""
    deploy("init", folder)
    shutil.copy(Path(__file__).with_name("armnn_application.cpp"), folder / "src/main.cpp")
    add_lines(folder, *further_lines)
    return folder


def add_lines(project, *lines):
    with (project / "armnn-deploy.toml").open("a") as file:
        file.writelines(f"{line}\n" for line in lines)


def dense_model(then=None):
    net = Net("int8", seed=3)
    x = net.dense(net.input(1, 16), 8)
    return net.finish(net.unary(then, x) if then else x)


def printed_for(model):
    """The line that that program must print for a `dense_model`."""
    (output,) = reference_outputs(model, [np.zeros((1, 16), np.int8)])
    assert len(set(output.flat)) > 1
    return f"output of 8 bytes: {output.tobytes().hex(' ')}\n"
