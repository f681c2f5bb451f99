"""How a server is set up, from the environment."""

import os
import re
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

from flask import current_app

from ceda_core.errors import CedaError
from ceda_core.limits import limits

_URL = re.compile(r"https?://[\w.:\[\]-]+(/[\w-][\w.-]*)*", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """docs/commands.md and docs/deployment.md describe each setting."""

    token: str
    demos_only: bool
    url: str
    """The address that visitors type, without a final slash, or ""."""
    proxies: tuple[IPv4Network | IPv6Network, ...]
    user_header: str
    redis_url: str
    shared_folder: str
    idle_minutes: int
    cache_megabytes: int
    store_megabytes: int
    visitor_megabytes: int
    visitor_files: int
    visitor_jobs: int

    @property
    def prefix(self) -> str:
        """What every path starts with: "" or "/ceda"."""
        return urlsplit(self.url).path

    @property
    def hostname(self) -> str | None:
        """The name in `url`."""
        return urlsplit(self.url).hostname

    @property
    def serves_others(self) -> bool:
        """Whether other machines may be answered."""
        return bool(self.token) or self.demos_only


def is_loopback(host: str) -> bool:
    """Whether an address can be reached from this machine only."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def require_guard(chosen: Settings, host: str) -> None:
    """Refuse to serve at an address that would be open to all."""
    if not chosen.serves_others and not is_loopback(host):
        raise CedaError(
            f"Other machines could reach {host}, so it needs --token (or CEDA_TOKEN), "
            "or --demos-only."
        )


def read_settings(*, token: str | None = None, demos_only: bool = False) -> Settings:
    """The environment's settings, with the command line's on top."""
    largest = limits().megabytes
    chosen = Settings(
        token=token or _text("CEDA_TOKEN"),
        demos_only=demos_only or _switch("CEDA_DEMOS_ONLY"),
        url=_url("CEDA_URL"),
        proxies=_networks("CEDA_TRUSTED_PROXY"),
        user_header=_text("CEDA_USER_HEADER"),
        redis_url=_text("CEDA_REDIS_URL"),
        shared_folder=_text("CEDA_SHARED_FOLDER"),
        idle_minutes=_number("CEDA_IDLE_MINUTES", 60),
        cache_megabytes=_number("CEDA_CACHE_MEGABYTES", 600),
        store_megabytes=_number("CEDA_STORE_MEGABYTES", 40 * largest),
        visitor_megabytes=_number("CEDA_VISITOR_MEGABYTES", 4 * largest),
        visitor_files=_number("CEDA_VISITOR_FILES", 50),
        visitor_jobs=_number("CEDA_VISITOR_JOBS", 12),
    )
    if chosen.user_header and not chosen.proxies:
        raise CedaError("CEDA_USER_HEADER needs CEDA_TRUSTED_PROXY, the address that may set it.")
    if chosen.hostname:
        require_guard(chosen, chosen.hostname)
    return chosen


def settings() -> Settings:
    """The settings of the server that is handling this request."""
    return current_app.config["CEDA"]


def _text(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _number(variable: str, default: int) -> int:
    if not (text := _text(variable)):
        return default
    if not text.isdecimal() or int(text) == 0:
        raise CedaError(f"{variable} must be a whole number above 0, not {text!r}.")
    return int(text)


def _switch(variable: str) -> bool:
    text = _text(variable).lower()
    if text not in ("", "0", "false", "1", "true"):
        raise CedaError(f"{variable} must be 1 or 0, not {text!r}.")
    return text in ("1", "true")


def _url(variable: str) -> str:
    text = _text(variable).rstrip("/")
    if text and not _URL.fullmatch(text):
        raise CedaError(f"{variable} must be like https://example.org/ceda, not {text!r}.")
    return text


def _networks(variable: str) -> tuple[IPv4Network | IPv6Network, ...]:
    text = _text(variable)
    try:
        return tuple(map(ip_network, text.replace(",", " ").split()))
    except ValueError:
        raise CedaError(
            f"{variable} must list addresses such as 127.0.0.1 or 10.0.0.0/24, not {text!r}."
        ) from None
