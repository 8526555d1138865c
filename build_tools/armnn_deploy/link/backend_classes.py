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
    image, classes = walker.image, []
    for type_info, name in derived_classes(image, BASE_CLASS):
        slots = [at + image.word_size * _GET_ID_SLOT for at in vtables_of(image, type_info)]
        getters = [walker.destination(at) or at for at in map(image.word, slots)]
        ids = (IdTracer(walker).returned_id(getter) for getter in getters)
        backend = next(filter(None, ids), None) or _upstream_id(name)
        if getters and (backend or not any(_derived_from(image, type_info))):
            classes.append(BackendClass(demangle_type(name), backend))
    return classes


def derived_classes(image: Image, base: str) -> Iterator[tuple[int, str]]:
    """The type information and mangled name of each class that descends from `base`."""
    names = image.find(f"{base}\0".encode())
    bases = [at - image.word_size for name in names for at in image.pointers_to(name)]
    bases += [at for name, at in (image.imports | image.exports).items() if name == f"_ZTI{base}"]
    seen = set(bases)
    while bases and len(seen) < _MOST_CLASSES:
        for type_info, name in _derived_from(image, bases.pop()):
            if type_info not in seen and name != base:
                seen.add(type_info)
                bases.append(type_info)
                yield type_info, name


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


def vtables_of(image: Image, type_info: int) -> Iterator[int]:
    """As its objects point to them. An abstract class has none: its vtable lacks destructors."""
    size = image.word_size
    for place in image.pointers_to(type_info):
        if image.word(place - size) == 0 and image.is_code(image.word(place + size)):
            yield place + size
