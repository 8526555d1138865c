python () {
    import re
    if not re.match(d.getVar("COMPATIBLE_HOST"), d.getVar("HOST_SYS")):
        raise bb.parse.SkipRecipe("incompatible")
}

python do_fetch() {
    bb.fetch2.Fetch(d.getVar("SRC_URI").split(), d).download()
}

python do_unpack() {
    bb.fetch2.Fetch(d.getVar("SRC_URI").split(), d).unpack(d.getVar("UNPACKDIR"))
}
do_unpack[cleandirs] = "${UNPACKDIR}"

python do_populate_lic() {
    for url in d.getVar("LIC_FILES_CHKSUM").split():
        _, _, path, _, _, parameters = bb.fetch.decodeurl(url)
        if bb.utils.md5_file(os.path.join(d.getVar("S"), path)) != parameters["md5"]:
            bb.fatal("wrong checksum: " + path)
}

do_compile[dirs] = "${B}"
do_install[cleandirs] = "${D}"
