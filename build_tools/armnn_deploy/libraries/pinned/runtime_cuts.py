"""The parts of libstdc++ and libc that neither Arm NN nor the bundled runner can reach.

The linker keeps them because a table points to them: any use of a C++ stream constructs every
facet of the "C" locale, and a static glibc is always ready to load modules for other locales.
"""

import re

RUNTIME_LIBRARIES = ("stdc++", "c")

_UNREACHABLE = {
    "the formatting of money, times and messages": re.compile(
        r"^std::(__cxx11::)?(money_get|money_put|time_get|time_put|messages|collate)<.*>::do_\w+$"
        r"|^std::__facet_shims::__(money|time|messages|collate)_(get|put|compare|transform)\w*<"
    ),
    "wide-character streams": re.compile(
        r"^std::num_(get|put)<wchar_t\b.*>::do_\w+$|^__vfwprintf_internal$"
    ),
    # The runner installs a handler of its own before anything can throw.
    "the default handler of std::terminate": re.compile(
        r"^__gnu_cxx::__verbose_terminate_handler$"
    ),
    "the loading of shared libraries": re.compile(r"^_dl_(open|close)$"),
    # Each thread has a resolver's state, which pulls in the code that would fill it.
    "the lookup of host names": re.compile(
        r"^__res(_vinit|_ninit|olv_conf_load)$|^(__)?getifaddrs$"
    ),
    # The runner stays in the "C" locale, where glibc looks for none.
    "translated messages": re.compile(r"^_nl_(find|load)_domain$"),
}


def unused_by_runner(function: str) -> str | None:
    return next((what for what, pattern in _UNREACHABLE.items() if pattern.match(function)), None)
