"""Every setting and limit. Each comes from a variable: `max_rows` from CEDA_MAX_ROWS, and so on."""

import os
from functools import lru_cache
from ipaddress import ip_address
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, IPvAnyNetwork, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from ceda_core.errors import CedaError

# A description completes the error "CEDA_… must …".
_Count = Annotated[int, Field(gt=0, description="be a whole number above 0")]
_Switch = Annotated[bool, Field(description="be 1 or 0")]
_Url = Annotated[
    str,
    Field(
        pattern=r"(?-u)^(https?://[\w.:\[\]-]+(/[\w-][\w.-]*)*)?$",
        description="be like https://example.org/ceda",
    ),
    BeforeValidator(lambda text: text.rstrip("/")),
]
_Networks = Annotated[
    tuple[IPvAnyNetwork, ...],
    NoDecode,
    Field(description="list addresses such as 127.0.0.1 or 10.0.0.0/24"),
    BeforeValidator(lambda text: text and text.replace(",", " ").split()),
]
_OTHER_BROKERS = ("CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL")


class Settings(BaseSettings):
    """docs/commands.md and docs/deployment.md describe each setting."""

    model_config = SettingsConfigDict(
        alias_generator=lambda name: f"CEDA_{name.upper()}", case_sensitive=True, frozen=True
    )

    max_megabytes: _Count = 500
    max_rows: _Count = 5_000_000
    max_columns: _Count = 60_000
    max_sets: _Count = 5_000_000
    threads: _Count = min(os.cpu_count() or 1, 8)

    warm: _Switch = True
    token: str = Field(default="", repr=False)
    demos_only: _Switch = False
    url: _Url = ""
    """The address that visitors type, without a final slash, or ""."""
    trusted_proxy: _Networks = ()
    user_header: str = ""
    redis_url: str = Field(default="", repr=False)
    shared_folder: str = ""
    idle_minutes: _Count = 60
    cache_megabytes: _Count = 600
    memory_megabytes: _Count | None = Field(default=None, description="be a whole number above 0")
    store_megabytes: _Count = Field(default_factory=lambda given: 40 * given["max_megabytes"])
    visitor_megabytes: _Count = Field(default_factory=lambda given: 4 * given["max_megabytes"])
    visitor_files: _Count = 50
    visitor_jobs: _Count = 12

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, str]) -> dict[str, str]:
        return {variable: text.strip() for variable, text in given.items() if text.strip()}

    @property
    def max_bytes(self) -> int:
        """Largest file, once unpacked."""
        return self.max_megabytes * 1_000_000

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

    def require_guard(self, host: str) -> None:
        """Refuse to serve at an address that would be open to all."""
        if not self.serves_others and not is_loopback(host):
            raise CedaError(
                f"Other machines could reach {host}, so it needs --token (or CEDA_TOKEN), "
                "or --demos-only."
            )


_FIELDS: dict[Any, Any] = {field.alias: field for field in Settings.model_fields.values()}


def settings() -> Settings:
    """The settings in force. They are validated again only when a variable has changed."""
    return _validated(*map(os.environ.get, _FIELDS))


@lru_cache(maxsize=1)
def _validated(*_: str | None) -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        variable = str(error.errors()[0]["loc"][0])
        rule = _FIELDS[variable].description
        raise CedaError(f"{variable} must {rule}, not {os.environ[variable]!r}.") from None


def server_settings(*, token: str | None = None, demos_only: bool = False) -> Settings:
    """The settings with the command line's on top, once they are known to make a safe server."""
    given = {"token": token, "demos_only": demos_only}
    chosen = settings().model_copy(update={name: value for name, value in given.items() if value})
    if chosen.user_header and not chosen.trusted_proxy:
        raise CedaError("CEDA_USER_HEADER needs CEDA_TRUSTED_PROXY, the address that may set it.")
    if chosen.redis_url and (variable := next(filter(os.environ.get, _OTHER_BROKERS), None)):
        raise CedaError(f"Unset {variable}. Celery would use it in place of CEDA_REDIS_URL.")
    if chosen.hostname:
        chosen.require_guard(chosen.hostname)
    return chosen


def is_loopback(host: str) -> bool:
    """Whether an address can be reached from this machine only."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
