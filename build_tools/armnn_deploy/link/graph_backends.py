"""The backends of the Compute Library's graph library, which a static link loses too.

Their registrar is a template that is inlined away. What remains is an initialiser that makes an
object of the backend's class on the heap.
"""

from collections.abc import Iterator

from armnn_deploy.elf.code.call_graph import Graph
from armnn_deploy.elf.code.state import RESULTS
from armnn_deploy.elf.code.walker import Walker
from armnn_deploy.elf.names import demangle_type
from armnn_deploy.link.backend_classes import derived_classes, vtables_of
from armnn_deploy.link.id_tracing import IdTracer
from armnn_deploy.link.registrations import Registration, When

GRAPH_BASE_CLASS = "N11arm_compute5graph8backends14IDeviceBackendE"
GRAPH_REGISTRY_SYMBOL = "_ZN11arm_compute5graph8backends15BackendRegistry3getEv"
NO_GRAPH_BACKEND_MESSAGE = b"No backend exists!"

# Each is named as its `graph::Target` is.
GRAPH_BACKENDS = {
    "arm_compute::graph::backends::NEDeviceBackend": "NEON",
    "arm_compute::graph::backends::CLDeviceBackend": "CL",
    "arm_compute::graph::backends::GCDeviceBackend": "GC",
}


def graph_registrations(walker: Walker) -> Iterator[Registration]:
    """One or more for each backend class in the file."""
    image = walker.image
    classes = list(derived_classes(image, GRAPH_BASE_CLASS))
    graph = Graph(walker) if classes else None
    for type_info, mangled in classes:
        name, vtables = demangle_type(mangled), set(vtables_of(image, type_info))
        if graph is None or not vtables:
            continue
        goals = vtables | {at - 2 * image.word_size for at in vtables}
        leading, _ = graph.leading_to(goals, (at for _, at in image.initialisers), avoiding=())
        backend = GRAPH_BACKENDS.get(name, name.rpartition("::")[2])
        makers = [(slot, function) for slot, function in image.initialisers if function in leading]
        for slot, function in makers:
            state = IdTracer(walker, leading_to_register=leading).registrations(function).end
            is_made = state is not None and any(
                state.load(at, image.word_size) in vtables for at in state.memory if at in RESULTS
            )
            # Upstream's classes share an object with their registrars. Others may be merely made.
            when = When.ALWAYS if is_made and name in GRAPH_BACKENDS else When.SOMETIMES
            yield Registration(backend, when, function, slot)
        if not makers:
            yield Registration(backend, When.IF_CALLED, 0)
