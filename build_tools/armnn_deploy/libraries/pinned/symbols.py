"""The symbols of Arm NN and ACL that links, pruning and instruction counts go by."""

import re

ACL = "arm_compute-static"
"""The name of its archive, without `lib` and `.a`."""

CONFIGURE_LOGGING = "_ZN5armnn16ConfigureLoggingEbbNS_11LogSeverityE"
"""Its object also holds the initialiser that turns logging off."""
CREATE_RUNTIME = "_ZN5armnn8IRuntime9CreateRawERKNS0_15CreationOptionsE"
TUNED_KERNELS_HOOK = "armnn_neon_overrides"

WAYS_INTO_BACKEND = {
    "CpuAcc": ("_ZTVN5armnn11NeonBackendE", TUNED_KERNELS_HOOK),
    "CpuRef": ("_ZTVN5armnn10RefBackendE",),
}

STARTS_INFERENCE = re.compile(r"_ZN5armnn8IRuntime15EnqueueWorkloadE\w+")
# A `BoundPort` takes the place of the workload of an input or output after the first inference.
STARTS_LAYER = re.compile(r"_ZNK\w*(?:Workload\w*|9BoundPort)7ExecuteEv")
# In `runtime/interpreter/`. The second is also called once after the last step.
STARTS_INTERPRETER = re.compile("armnn_deploy_starts_inference")
STARTS_STEP = re.compile("armnn_deploy_starts_operator")

# Texts that show in a stripped program what it calls: the parser, itself or in a shared library,
# and `ApplyPlacement`.
PARSES_MODELS = (b"Buffer doesn't conform", b"ITfLiteParser23CreateNetworkFromBinary")
APPLIES_PLACEMENT = b"the placement in this model is damaged"

# These go by demangled names without parameters, and capture an operator's or a layer's name.
HANDLER = re.compile(r"^armnnTfLiteParser::TfLiteParserImpl::Parse(\w+)$")
ADD_LAYER = re.compile(r"^armnn::INetwork::Add(\w+)Layer$")
LAYER_CLASS = re.compile(r"^armnn::(\w+)Layer::Clone$")
