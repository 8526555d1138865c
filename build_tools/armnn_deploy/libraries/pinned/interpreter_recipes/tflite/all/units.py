"""Which of TFLite's sources are compiled, in which translation unit, and for speed or for size.

Most of a stock build goes into parsing Eigen for each small file, so units hold many files. The
linker still drops each kernel that a program does not name.
"""

import math
from dataclasses import dataclass
from pathlib import Path

FILES_PER_UNIT = 24

# What runs at each step of an inference.
RUNNING = """
    arena_planner array core/c/common core/subgraph graph_info simple_memory_arena util
    experimental/resource/resource_variable kernels/cpu_backend_context kernels/kernel_util
"""
# What runs while a model is loaded, or hardly ever.
LOADING = """
    allocation external_cpu_backend_context logger minimal_logging minimal_logging_default
    mmap_allocation mutable_op_resolver stderr_reporter string_util tensorflow_profiler_logger_shim
    c/common_internal schema/schema_utils
    core/api/error_reporter core/api/flatbuffer_conversions core/api/op_resolver
    core/api/tensor_utils core/async/async_signature_runner core/async/async_subgraph
    core/async/task_internal core/interpreter core/interpreter_builder
    core/interpreter_experimental core/model_builder core/signature_runner
    experimental/remat/metadata_util experimental/resource/initialization_status
    experimental/resource/static_hashtable
    profiling/platform_profiler profiling/root_profiler profiling/telemetry/telemetry
"""
ARITHMETIC = """
    common kernel_utils mfcc mfcc_dct mfcc_mel_filterbank portable_tensor_utils quantization_util
    runtime_shape spectrogram tensor_ctypes tensor_utils transpose_utils
    optimized/4bit/fully_connected_reference optimized/cpu_check optimized/neon_tensor_utils
    reference/comparisons reference/portable_tensor_utils utils/sparsity_format_converter
"""
RUY = """
    allocator apply_multiplier block_map context context_get_ctx cpuinfo ctx denormal frontend
    kernel_arm32 kernel_arm64 pack_arm prepacked_cache prepare_packed_matrices
    system_aligned_alloc trmul tune
"""
# Without flags for them these are stubs, and ruy takes its portable code.
RUY_ON_X86 = """
    have_built_path_for_avx have_built_path_for_avx2_fma have_built_path_for_avx512
    kernel_avx kernel_avx2_fma kernel_avx512 pack_avx pack_avx2_fma pack_avx512
"""
# The kernels in which a model may spend its time. The rest are compiled for size.
BUSY_KERNELS = """
    activations add arg_min_max assign_variable batch_matmul cast complex_support concatenation conv
    conv3d depthwise_conv dequantize div elementwise exp fully_connected gather l2norm lstm_eval
    maximum_minimum mirror_pad mul neg pack pad pooling pow quantize read_variable reduce reshape
    resize_bilinear resize_nearest_neighbor rfft2d slice split split_v squared_difference
    strided_slice sub svdf tile transpose transpose_conv unpack while
"""
# Files beside the kernels that the builtin resolver does not need, or that are named above.
NOT_KERNELS = """
    atan2_custom cpu_backend_gemm_eigen deprecated_backends eigen_support gru_cell irfft2d
    multinomial pooling3d random_standard_normal_custom random_uniform_custom register_ref roll
    sign_custom table unidirectional_sequence_gru variable_ops_wrapper
    cpu_backend_context kernel_util
"""
# Each clashes with a neighbour: in private names, or by using a header's include guard.
APART = """
    core/model_builder hashtable_size portable_tensor_utils skip_gram unidirectional_sequence_lstm
"""


@dataclass(frozen=True)
class Unit:
    name: str
    optimisation: str
    text: str


def units(source: Path, arch: str) -> list[Unit]:
    """The slowest to compile come first."""
    files = source.glob("tensorflow/lite/kernels/*.cc")
    kernels = {file.stem for file in files if "test" not in file.stem}
    other_kernels = sorted(kernels - {*BUSY_KERNELS.split(), *NOT_KERNELS.split()})
    fourier = 'extern "C" {\n#include "fftsg.c"\n#include "fftsg2d.c"\n}\n'
    return [
        *_grouped("busy_kernels", "-O2", "tensorflow/lite/kernels", BUSY_KERNELS.split()),
        *_grouped("other_kernels", "-Os", "tensorflow/lite/kernels", other_kernels),
        *_grouped("arithmetic", "-O2", "tensorflow/lite/kernels/internal", ARITHMETIC.split()),
        *_grouped("running", "-O2", "tensorflow/lite", RUNNING.split()),
        *_grouped("loading", "-Os", "tensorflow/lite", LOADING.split()),
        *_grouped("ruy", "-O2", "ruy", RUY.split()),
        *_grouped("ruy_x86", "-O2", "ruy", RUY_ON_X86.split() if arch == "x86_64" else []),
        Unit("ruy_threads", "-O2", '#include "lent_threads.cc"\n'),
        Unit("oourafft", "-O2", fourier),
        Unit("farmhash_whole", "-Os", '#include "farmhash.cc"\n'),
    ]


def _grouped(name: str, optimisation: str, folder: str, files: list[str]) -> list[Unit]:
    apart = [file for file in files if file in APART.split()]
    count = math.ceil(len(files) / FILES_PER_UNIT)
    groups = [[it for it in files[first::count] if it not in apart] for first in range(count)]
    return [
        Unit(f"{name}_{n}", optimisation, "".join(f'#include "{folder}/{it}.cc"\n' for it in group))
        for n, group in enumerate(filter(None, [*groups, apart]))
    ]
