"""All that `libraries/pinned/` knows by name is really in the libraries.

A rule that matches nothing cuts nothing, and no other test would notice but for the size.
"""

import re
from collections import defaultdict
from functools import cache

import pytest

from armnn_deploy.build.pruning.pruner import Pruner
from armnn_deploy.elf.file import Elf
from armnn_deploy.libraries.pinned import (
    assembly_cuts,
    cuts,
    interpreter_cuts,
    optimised,
    owners,
    runner_cuts,
    runtime_cuts,
    symbols,
)
from support.libraries import environment, runner_for
from support.tool import MUSL, PI4, WANDBOARD

pytestmark = pytest.mark.aarch64

READS_NUMBER = "_ZNSi10_M_extractI"  # std::istream::_M_extract<
_TOKEN = re.compile(r"\\.|\[.*?\]|\(\?!.*?\)|\(\?:|\)\??|.")


@cache
def functions():
    """By mangled name, the names that the rules see, on both architectures and in libc++."""
    ours = ("libarmnn_kernels.a", "libarmnn_model.a")
    archives = [runner_for().with_interpreter().program.with_name(name) for name in ours]
    armv7, aarch64 = map(environment, (WANDBOARD, PI4))
    archives += [*armv7.libraries_with_interpreter.archives, *aarch64.libraries.archives]
    for target in (armv7.target, aarch64.target, environment(MUSL).target):
        archives += [target.library(f"lib{it}.a") for it in target.runtime_libraries]
    return Pruner(archives).names


def patterns_in(value):
    if isinstance(value, re.Pattern):
        yield value.pattern
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from patterns_in(each)


def branches(pattern):
    """Each alternative in a pattern, with the pattern narrowed to go through it."""
    depth, start, groups = 0, 0, []
    for token in _TOKEN.finditer(f"{pattern}|"):
        if token[0] in ("(", "(?:") and (depth := depth + 1) == 1:
            opening = token
        elif token[0][0] == ")" and (depth := depth - 1) == 0:
            groups.append((opening, token))
        elif token[0] == "|" and not depth:
            whole = pattern[start : token.start()]
            if not groups:
                yield whole, whole
            for opening, closing in groups:
                before = pattern[start : opening.start()]
                after = pattern[closing.end() : token.start()]
                for name, narrowed in branches(pattern[opening.end() : closing.start()]):
                    yield name, f"{before}(?:{narrowed}){after}"
            start, groups = token.end(), []


def dead_branches(table):
    """An alternative that several patterns of a table share need match in only one."""
    names = "\n".join([*{*functions().values()}, *functions()])
    ways = defaultdict(list)
    for pattern in patterns_in(table):
        # The kernels' patterns differ in their tags. In any other table each stands alone.
        owner = "" if table is cuts._ACL_KERNELS else pattern
        for name, narrowed in branches(pattern):
            ways[owner, name].append(f"^(?:{narrowed})")
    return [key for key in ways if not any(re.search(it, names, re.M) for it in ways[key])]


MODULES = (assembly_cuts, cuts, interpreter_cuts, owners, runner_cuts, runtime_cuts, symbols)
TABLES = {
    f"{module.__name__.rpartition('.')[2]}.{name}": value
    for module in MODULES
    for name, value in vars(module).items()
    if name.isupper() and any(patterns_in(value))
}


def in_other_glibcs():
    """The rules serve Debian 12's glibc 2.36 and Debian 13's 2.41, and a host has one of them."""
    is_new = environment(WANDBOARD).target.glibc > (2, 36)
    return {"fphex", "profile_fixup", "mcount"} if is_new else {"fphex_l_buffer"}


@pytest.mark.parametrize("table", TABLES)
def test_each_alternative_of_each_rule_matches_a_function(table):
    dead = {name for _, name in dead_branches(TABLES[table])}
    assert dead == (in_other_glibcs() if TABLES[table] is runtime_cuts._UNREACHABLE else set())


def test_a_rule_with_a_renamed_function_is_noticed():
    rule = re.compile(r"^armnn::(Graph|Graf)::(?:Print|Infer(Nothing|TensorInfos))$")
    assert [name for _, name in dead_branches(rule)] == ["Graf", "Nothing"]


def test_the_tables_name_real_layers_workloads_and_handlers():
    def captured(*patterns):
        return {m[1] for name in functions().values() for it in patterns if (m := it.match(name))}

    layers = captured(symbols.LAYER_CLASS)
    subjects = captured(*(pattern for _, pattern in owners._PATTERNS))
    named = {*cuts._PASSING_LAYERS, *optimised.PLUMBING, *owners._ALIASES.values()}
    named.update(cuts._LAYERS_WITH_VIEWS)
    named.update(layer for _, users in assembly_cuts._TABLES.values() for layer in users)
    assert {*named, *owners._ELEMENTWISE} - layers == set()
    assert {*owners._ALIASES}.union(*owners._ELEMENTWISE.values()) - subjects == set()
    assert {*owners._HANDLERS.values()} - captured(symbols.HANDLER) == set()


def test_the_runner_reads_no_number_from_a_stream_whose_parser_is_cut():
    """Streams reach their parsers through a virtual call, which an executed path may not show."""
    for runner in (runner_for().with_interpreter(), runner_for(PI4)):
        linked = Elf.open(runner.program.with_suffix(".debug")).symbols
        readers = (it.name for it in linked if it.name.startswith(READS_NUMBER))
        read = {owners.qualified_name(it).rpartition("<")[2].removesuffix(">") for it in readers}
        assert "unsigned int" in read and read <= {"unsigned int", "unsigned long"}


def test_the_symbols_that_links_ask_for_are_defined():
    linked = Elf.open(runner_for().program.with_suffix(".debug")).symbols
    ways_in = (name for names in symbols.WAYS_INTO_BACKEND.values() for name in names)
    wanted = {symbols.CONFIGURE_LOGGING, symbols.CREATE_RUNTIME, *ways_in}
    assert wanted - {it.name for it in linked if it.section} - {*functions()} == set()
