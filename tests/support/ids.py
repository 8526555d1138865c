"""Backend ids around the lengths at which a string leaves its own buffer, made in many ways."""

from armnn_deploy.audit.auditing import audit_file
from support.binaries import statuses

_HEAD = """#include "miniature.hpp"
using namespace armnn;
#define APART __attribute__((noinline)) static
#define ADD(id) BackendRegistryInstance().Register(id, [] { return new RefBackend; })
#define STATIC(text) \\
    []() __attribute__((noinline)) -> auto& { static BackendId id{text}; return id; }()
APART void ByText(const char* id) { ADD(id); }
APART void ByString(const std::string& id) { ADD(id); }
"""
_WAYS = ("ADD({})", "ADD(STATIC({}))", "ByText({})", "ByString({})")
_LENGTHS = (3, 10, 11, 22, 23, 40)
_CHANGES = ("id += '2'", 'id += "2"', "id.pop_back()", "id.resize(3)", "id.erase(1, 1)")


def _source(bodies):
    starts = (
        f"__attribute__((constructor)) static void Start{n}() {{ {body}; }}"
        for n, body in enumerate(bodies)
    )
    return _HEAD + "\n".join(starts)


def _literal(number, length):
    return f'"{number}{length}{"abcdefghijklmnopqrstuvwxyz" * 2}'[: length + 1] + '"'


READABLE = _source(
    way.format(_literal(n, length)) for n, way in enumerate(_WAYS) for length in _LENGTHS
)
CHANGED = _source(
    f"std::string id({_literal(n, length)}); {change}; ByString(id)"
    for n, change in enumerate(_CHANGES)
    for length in (6, 30)
)


def assert_only_true_ids(shop, program, all_of_them):
    run = shop.run(program)
    listed = set(run.stdout.split())
    assert run.returncode == 0 and listed
    said = statuses(audit_file(shop.stripped(program), with_sizes=False))
    registered = {backend for backend in said if said[backend] == "registered"}
    assert registered == listed if all_of_them else registered <= listed
