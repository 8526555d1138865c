"""The backend classes that a file contains, found by their run-time type information."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from armnn_deploy.elf.code.walker import Walker
from armnn_deploy.elf.image import Image
from armnn_deploy.elf.names import demangle_type
from armnn_deploy.link.id_tracing import IdTracer

BASE_CLASS = "N5armnn16IBackendInternalE"

# Only for when the code that gives the id is in a file that we do not have.
_UPSTREAM_IDS = {
    "N5armnn10RefBackend": "CpuRef",
    "N5armnn11NeonBackend": "CpuAcc",
    "N5armnn9ClBackend": "GpuAcc",
    "N5armnn14TosaRefBackend": "TosaRef",
    "N5armnn13GpuFsaBackend": "GpuFsa",
}
_GET_ID_SLOT = 2  # after the two destructors
_MOST_CLASSES = 100


@dataclass(frozen=True)
class BackendClass:
    name: str
    backend: str | None


def known_id(function: str) -> str | None:
    return _upstream_id(function) if function.endswith("11GetIdStaticEv") else None


def _upstream_id(mangled: str) -> str | None:
    """The id of one of Arm NN's own backends, given the name of its class or of a member."""
    return next((name for key, name in _UPSTREAM_IDS.items() if key in mangled), None)


def upstream_classes(is_present: Callable[[bytes], bool]) -> Iterator[tuple[str, str]]:
    """The id and class of each of Arm NN's own backends whose type name is present."""
    for key, backend in _UPSTREAM_IDS.items():
        if is_present(f"{key}E\0".encode()):
            yield backend, demangle_type(f"{key}E")


def find_backend_classes(walker: Walker) -> list[BackendClass]:
    image, size = walker.image, walker.image.word_size
    bases = [
        at - size
        for name in image.find(f"{BASE_CLASS}\0".encode())
        for at in image.pointers_to(name)
    ]
    bases += [
        at for name, at in (image.imports | image.exports).items() if name == f"_ZTI{BASE_CLASS}"
    ]
    classes, seen = [], set(bases)
    while bases and len(seen) < _MOST_CLASSES:
        for type_info, name in _derived_from(image, bases.pop()):
            if type_info in seen:
                continue
            seen.add(type_info)
            bases.append(type_info)
            getters = list(_id_getters(image, type_info))
            ids = (IdTracer(walker).returned_id(walker.destination(at) or at) for at in getters)
            backend = next(filter(None, ids), None) or _upstream_id(name)
            if getters and (backend or not any(_derived_from(image, type_info))):
                classes.append(BackendClass(demangle_type(name), backend))
    return classes


def _derived_from(image: Image, base: int) -> Iterator[tuple[int, str]]:
    """A type's record is a vtable pointer, its name, and one base or a list of them."""
    size = image.word_size
    distances = [2 * size, *(2 * size + 8 + 2 * size * earlier for earlier in range(4))]
    for place in image.pointers_to(base):
        if image.word(place - size) == 0 and image.is_code(image.word(place + 3 * size)):
            continue  # the base's own vtable
        for type_info in (place - distance for distance in distances):
            name = image.text(image.word(type_info + size), longest=1024)
            if name and demangle_type(name) != f"_ZTS{name.lstrip('*')}":
                if name != BASE_CLASS:
                    yield type_info, name
                break


def _id_getters(image: Image, type_info: int) -> Iterator[int]:
    size = image.word_size
    for place in image.pointers_to(type_info):
        function = image.word(place + size * (1 + _GET_ID_SLOT))
        # An abstract class has no destructors in its vtable.
        if image.word(place - size) == 0 and image.is_code(image.word(place + size)):
            yield function
