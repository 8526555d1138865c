"""The real libraries and the full runner, for tests that call the Python modules."""

from functools import cache

from armnn_deploy.libraries.environment import Environment
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.link.full_runner import full_runner
from armnn_deploy.target.board import load_board
from support.tool import WANDBOARD


@cache
def environment(board=WANDBOARD):
    return Environment(load_board(board))


@cache
def runner_for(board=WANDBOARD, *, stock_kernels=False):
    here = environment(board)
    return full_runner(here, LinkChoices(stock_kernels=stock_kernels))
