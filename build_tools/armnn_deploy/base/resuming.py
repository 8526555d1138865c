"""One file over a bad connection: libcurl resumes and watches the pace, and tenacity retries."""

import ssl
from pathlib import Path

import pycurl
import tenacity

from armnn_deploy.base.errors import DeployError
from armnn_deploy.base.patience import ConnectionLostError, Patience, WrongFileError, received

_BUSY = {408, 429, 500, 502, 503, 504}
_WILL_NOT_PASS = {
    pycurl.E_FILE_COULDNT_READ_FILE,
    pycurl.E_PEER_FAILED_VERIFICATION,
    pycurl.E_TOO_MANY_REDIRECTS,
    pycurl.E_UNSUPPORTED_PROTOCOL,
    pycurl.E_URL_MALFORMAT,
}
_BYTES_IF_SIZE_UNKNOWN = 1 << 30


def resume(url: str, part: Path, size: int | None, patience: Patience) -> None:
    """Add to `part` what it lacks. Only a checksum can tell whether it is then right."""
    furthest, fruitless = received(part), 0

    def is_stuck(_: tenacity.RetryCallState) -> bool:
        nonlocal furthest, fruitless
        reached = received(part)
        fruitless = 0 if reached >= furthest + patience.least_bytes else fruitless + 1
        furthest = max(furthest, reached)
        return fruitless >= patience.attempts

    tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(ConnectionLostError),
        stop=is_stuck,
        wait=tenacity.wait_exponential(patience.pause, max=4 * patience.pause),
        reraise=True,
    )(_attempt, url, part, size, patience)


def _attempt(url: str, part: Path, size: int | None, patience: Patience) -> None:
    start = received(part)
    with pycurl.Curl() as curl:
        _set_up(curl, url, patience)
        curl.setopt(pycurl.RESUME_FROM_LARGE, start)
        curl.setopt(pycurl.MAXFILESIZE_LARGE, size or _BYTES_IF_SIZE_UNKNOWN)
        try:
            _append(curl, part)
        except pycurl.error as error:
            if error.args[0] != pycurl.E_RANGE_ERROR or not start:
                raise _explained(error, curl.getinfo(pycurl.RESPONSE_CODE)) from error
            part.unlink()  # this server sends only whole files
            _attempt(url, part, size, patience)
            return
        # Without a length in the answer, a cut looks like its end.
        reached = received(part)
        if size and reached < size and curl.getinfo(pycurl.CONTENT_LENGTH_DOWNLOAD_T) < 0:
            raise ConnectionLostError(f"it ended after {reached:,} of {size:,} bytes")


def _append(curl: pycurl.Curl, part: Path) -> None:
    """pycurl would print the error of a full disk, and raise one of its own."""
    trouble: list[OSError] = []

    def write(chunk: bytes) -> int:
        try:
            with part.open("ab") as stream:
                return stream.write(chunk)
        except OSError as error:
            trouble.append(error)
            return 0

    curl.setopt(pycurl.WRITEFUNCTION, write)
    try:
        curl.perform()
    except pycurl.error as error:
        raise (trouble[0] if trouble else error) from None


def _set_up(curl: pycurl.Curl, url: str, patience: Patience) -> None:
    """libcurl reads the proxy variables itself, but not SSL_CERT_FILE."""
    trusted = ssl.get_default_verify_paths()
    options = {
        pycurl.URL: url.encode(),
        pycurl.USERAGENT: "armnn-deploy",
        pycurl.FOLLOWLOCATION: True,
        pycurl.FAILONERROR: True,
        pycurl.NETRC: pycurl.NETRC_OPTIONAL,
        pycurl.CAINFO: trusted.cafile,
        pycurl.CAPATH: trusted.capath,
        pycurl.CONNECTTIMEOUT: patience.seconds,
        pycurl.LOW_SPEED_TIME: patience.seconds,
        pycurl.LOW_SPEED_LIMIT: patience.least_bytes // patience.seconds,
        # Python hears Ctrl-C only when it is called back.
        pycurl.NOPROGRESS: False,
        pycurl.XFERINFOFUNCTION: lambda *_: None,
    }
    for option, value in options.items():
        if value is not None:
            curl.setopt(option, value)


def _explained(error: pycurl.error, status: int) -> DeployError:
    code, reason = error.args[0], error.args[-1]
    if code == pycurl.E_FILESIZE_EXCEEDED:
        return WrongFileError("it sends more bytes than the file has")
    if code == pycurl.E_HTTP_RETURNED_ERROR:
        return (ConnectionLostError if status in _BUSY else DeployError)(f"HTTP status {status}")
    return (DeployError if code in _WILL_NOT_PASS else ConnectionLostError)(reason)
