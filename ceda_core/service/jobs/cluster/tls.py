"""The address of Redis, and the TLS options that every client of it is given."""

import os
import ssl
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from ceda_core.errors import CedaError

_FILES = ("ssl_ca_certs", "ssl_ca_path", "ssl_certfile", "ssl_keyfile")
_REDUNDANT = {
    ("ssl_cert_reqs", "required"),
    ("ssl_cert_reqs", "cert_required"),
    ("ssl_check_hostname", "true"),
}


@dataclass(frozen=True)
class RedisAddress:
    """Where Redis is, and how to be sure of it."""

    url: str
    """Without TLS options, since in both clients a URL's options override all others."""
    tls: dict[str, Any]
    """Arguments of `redis.SSLConnection`; none for redis://."""


def redis_address(url: str) -> RedisAddress:
    """Read CEDA_REDIS_URL. With rediss://, the certificate and its host name are always checked."""
    if not url.startswith(("redis://", "rediss://")):
        raise CedaError("CEDA_REDIS_URL must be like redis://:password@127.0.0.1:6379/0.")
    parts = urlsplit(url)
    options = dict(parse_qsl(parts.query))
    given = {name: options.pop(name) for name in list(options) if name.startswith("ssl")}
    if parts.scheme == "redis":
        if given:
            raise CedaError("CEDA_REDIS_URL has TLS options, so it must start with rediss://.")
        return RedisAddress(url, {})
    for name, value in given.items():
        if name not in _FILES and (name, value.lower()) not in _REDUNDANT:
            raise CedaError(
                f"Take {name} out of CEDA_REDIS_URL: the certificate and its host name are always "
                "checked. To trust a private authority, add ?ssl_ca_certs=/path/to/ca.pem."
            )
        if name in _FILES and not os.access(value, os.R_OK):
            raise CedaError(f"{value}, the {name} of CEDA_REDIS_URL, cannot be read.")
    files = {name: given[name] for name in _FILES if name in given}
    return RedisAddress(
        parts._replace(query=urlencode(options)).geturl(),
        {**files, "ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True},
    )


def distrust(error: BaseException | None) -> str | None:
    """Why Redis's certificate was refused, if that is what led to the error."""
    while error is not None:
        if isinstance(error, ssl.SSLCertVerificationError):
            return error.verify_message
        error = error.__cause__ or error.__context__
    return None
