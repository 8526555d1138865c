"""The real package of TFLite's interpreter holds what `interpreter.json` promises, and no more."""

import re
import tarfile

import pytest

from armnn_deploy.base import process
from armnn_deploy.libraries.library_cache import LibraryCache
from armnn_deploy.libraries.pinned.interpreter import FILES_READ, derive, interpreter_support
from armnn_deploy.libraries.recipes import all_recipes
from support.libraries import environment
from support.tool import WANDBOARD

HEADERS_FOR_USERS = (
    "flatbuffers/flexbuffers.h",
    "ruy/thread_pool.h",
    "tensorflow/lite/context.h",
    "tensorflow/lite/interpreter_builder.h",
    "tensorflow/lite/kernels/builtin_op_kernels.h",
    "tensorflow/lite/kernels/cpu_backend_threadpool.h",
    "tensorflow/lite/kernels/internal/optimized/optimized_ops.h",
    "tensorflow/lite/kernels/kernel_util.h",
)


@pytest.fixture(scope="module")
def here():
    return environment(WANDBOARD)


def test_it_defines_every_kernel_and_needs_only_threads_from_the_program(here):
    archive = here.libraries_with_interpreter.package("tflite").folder / "lib/libtflite.a"
    listing = process.run([here.target.binutil("nm"), "--demangle", archive]).require().stdout
    defined = set(re.findall(r"^\w+ [A-Za-z] (.*)", listing, re.M))
    needed = set(re.findall(r"^ +U (.*)", listing, re.M)) - defined
    assert {f"{it.function}()" for it in interpreter_support().kernels.values()} <= defined
    foreign = "tflite|TfLite|ruy|flatbuffers|util::|rdft|pthread_create|std::thread|^dl|armnn"
    assert [name for name in needed if re.search(foreign, name)] == ["armnn_deploy_run_tasks"]
    assert bytes(LibraryCache().home) not in archive.read_bytes()


def test_the_headers_of_custom_operators_are_complete(here, tmp_path):
    source = tmp_path / "custom.cpp"
    source.write_text("".join(f'#include "{header}"\n' for header in HEADERS_FOR_USERS))
    packages = here.libraries_with_interpreter.packages
    includes = [f"-I{it.folder / folder}" for it in packages for folder in it.include_dirs]
    read = process.run([here.target.compiler, *here.target.flags, *includes, "-MM", source])
    assert "ruy/context.h" in read.require().stdout


def test_the_list_of_kernels_is_that_of_the_source(tmp_path):
    (recipe,) = (recipe for recipe in all_recipes() if recipe.name == "tflite")
    archive = LibraryCache().sources / recipe.source.filename
    if not archive.exists():  # the libraries came from a saved cache
        LibraryCache().fetch()
    with tarfile.open(archive, "r|xz") as tar:
        for member in tar:
            if (name := member.name.partition("/")[2]) in FILES_READ:
                (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / name).write_bytes(tar.extractfile(member).read())
    assert derive(tmp_path) == interpreter_support()
