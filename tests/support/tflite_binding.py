"""TFLite's C API through ctypes, declared as a binding that knows only TFLite would."""

import ctypes
from ctypes import POINTER, c_char_p, c_float, c_int, c_size_t, c_void_p

import numpy as np

DTYPES = {1: np.float32, 2: np.int32, 3: np.uint8, 4: np.int64, 9: np.int8}
# On x86-64 and aarch64, a va_list is passed as a pointer.
_Reporter = ctypes.CFUNCTYPE(None, c_void_p, c_char_p, c_void_p)


class Pointer(c_void_p):
    """ctypes turns a plain one into an int, which it would pass on in 32 bits."""


class _Quantization(ctypes.Structure):
    _fields_ = (("scale", c_float), ("zero_point", c_int))


class TensorStart(ctypes.Structure):
    _fields_ = (("type", c_int), ("data", c_void_p))


_RESULTS = {
    ("Name", "Key", "Version"): c_char_p,
    ("Create", "Reporter", "Runner", "GetTensor", "GetInputTensor", "GetOutputTensor"): Pointer,
    ("Data", "FromFile", "OptionsCopy"): Pointer,
    ("QuantizationParams",): _Quantization,
    ("Indices",): POINTER(c_int),
    ("ByteSize",): c_size_t,
}


class Binding:
    """`binding.TensorName(...)` calls TfLiteTensorName."""

    def __init__(self, library):
        self.library, self.errors = ctypes.CDLL(library), []
        self.reporter = _Reporter(self._report)

    def __getattr__(self, name):
        function = self.library[f"TfLite{name}"]
        function.restype = next((it for ends, it in _RESULTS.items() if name.endswith(ends)), c_int)
        return function

    def _report(self, _user_data, form, arguments):
        text = ctypes.create_string_buffer(4096)
        ctypes.CDLL(None).vsnprintf(text, c_size_t(len(text)), form, c_void_p(arguments))
        self.errors.append(text.value.decode())

    def model(self, content):
        size = c_size_t(len(content))
        return self.ModelCreateWithErrorReporter(content, size, self.reporter, None)

    def interpreter(self, content, configure=lambda options: None):
        """Its model and its options are deleted at once, which the API allows."""
        model, options = self.model(content), self.InterpreterOptionsCreate()
        self.InterpreterOptionsSetErrorReporter(options, self.reporter, None)
        configure(options)
        made = self.InterpreterCreate(model, options)
        self.InterpreterOptionsDelete(options)
        self.ModelDelete(model)
        return made

    def shape(self, tensor):
        return [self.TensorDim(tensor, axis) for axis in range(self.TensorNumDims(tensor))]

    def write(self, tensor, values):
        return self.TensorCopyFromBuffer(tensor, values.ctypes, c_size_t(values.nbytes))

    def read(self, tensor):
        values = np.zeros(self.shape(tensor), DTYPES[self.TensorType(tensor)])
        assert self.TensorCopyToBuffer(tensor, values.ctypes, c_size_t(values.nbytes)) == 0
        return values
