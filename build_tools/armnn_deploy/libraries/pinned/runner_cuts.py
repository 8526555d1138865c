"""The parts of Arm NN that a user's application may ask for, and the bundled runner never does."""

import re

from armnn_deploy.libraries.pinned.needs import Needs

_UNUSED = {
    "Arm NN's aids to debugging": re.compile(
        r"^armnnUtils::Filesystem::CreateDirectory$|^armnn::(Graph::Print|IProfiler::BeginEvent)$"
    ),
    "asynchronous inference": re.compile(
        r"^armnn::((Copy|Sync)MemGenericWorkload::ExecuteAsync"
        r"|LoadedNetwork::(CreateMemoryProfile|AllocateAndExecuteConstantWorkloads)Async)$"
    ),
    "external memory management": re.compile(
        r"^armnn::(GetMemoryOptimizerStrategy|SingleAxisPriorityList::Optimize"
        r"|LoadedNetwork::Create(MemoryProfile|ExternalMemoryManger))$"
    ),
    # Arm NN has no value of these types to put into a message.
    "the formatting of 128-bit numbers": re.compile(r"^fmt::v7::detail::.*(long double|__int128)"),
}
_JOINS_BACKENDS = re.compile(
    r"^armnn::(Graph::InsertNewLayer<armnn::Mem(Copy|Import)Layer\b|ImportMemGenericWorkload::)"
)


def unused_in_armnn(function: str, needs: Needs) -> str | None:
    if _JOINS_BACKENDS.match(function) and not needs.ref_layers:
        return "copies between backends"
    return next((what for what, pattern in _UNUSED.items() if pattern.match(function)), None)
