"""The parts of the C and C++ libraries that neither Arm NN nor the bundled runner can reach.

The linker keeps them because a table points to them: any use of a C++ stream constructs every
facet of the "C" locale, and a static glibc is always ready to load modules for other locales.
The names in `std::__1` are libc++'s.
"""

import re

_UNREACHABLE = {
    "the formatting of money, times and messages": re.compile(
        r"^std::(__cxx11::|__1::)?(money(_get|_put|punct)|time_(get|put)|messages|collate)<.*>"
        r"::do_\w+$|^std::__1::__time_get_c_storage<\w+>::"
        r"|^std::__facet_shims::__(money|time|messages|collate)_(get|put|compare|transform)\w*<"
    ),
    "wide-character streams": re.compile(
        r"^std::(num_get|num_put|ctype|codecvt)<wchar_t\b.*>::do_\w+$|^__vfwprintf_internal$"
        r"|^std::(codecvt<char(16|32)_t\b.*>|(__cxx11::)?numpunct<wchar_t>)::do_\w+$"
        r"|^std::__1::((num_get|num_put|numpunct|ctype)<wchar_t|codecvt<char(16|32)_t)\b.*::do_\w+$"
        # std::wcout is set up and flushed all the same, and asks this facet about itself.
        r"|^std::__1::codecvt<wchar_t\b.*>::do_(in|out|length)$"
    ),
    # Only unsigned int and unsigned long are ever read from a stream.
    "the parsing of such numbers": re.compile(
        r"^std::num_get<char\b.*>::_M_extract_"
        r"(float|int<(long|unsigned short|long long|unsigned long long)>)$"
        r"|^std::__convert_to_v<|^std::__1::num_get<char\b.*>::__do_get_"
        r"(floating_point|integral<(long|unsigned short|long long|unsigned long long)>)"
    ),
    "hexadecimal floats": re.compile(r"^__printf_(fphex|fphex_l_buffer)$"),
    # These twins are made when a facet replaces one of the "C" locale's.
    "facets of its own": re.compile(r"^std::locale::facet::_M_(cow|sso)_shim$"),
    # The runner installs a handler of its own before anything can throw.
    "the default handler of std::terminate": re.compile(
        r"^__gnu_cxx::__verbose_terminate_handler$|^__cxa_demangle$"
    ),
    "the loading of shared libraries": re.compile(
        r"^_dl_(open|close|close_worker|map_object_deps|check_map_versions|load_cache_lookup)$"
        r"|^_dl_(fixup|profile_fixup|mcount)$|^__rtld_static_init$"
    ),
    # Each thread has a resolver's state, which pulls in the code that would fill it.
    "the lookup of host names": re.compile(
        r"^__res(_vinit|_ninit|olv_conf_load)$|^(__)?getifaddrs$"
    ),
    # The runner stays in the "C" locale, where glibc looks for none.
    # Other callers know getcwd by its public name, which stays.
    "translated messages": re.compile(r"^_nl_(find|load)_domain$|^__(gettext_free_exp|getcwd)$"),
    "other locales": re.compile(
        r"^_nl_(find|remove|unload)_locale$|^std::__narrow_multibyte_chars$"
        r"|^__gconv_(open|load_conf|find_transform|close_transform|release_step|compare_alias)$"
    ),
}


def unused_by_runner(function: str) -> str | None:
    return next((what for what, pattern in _UNREACHABLE.items() if pattern.match(function)), None)
