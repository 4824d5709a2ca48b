"""The operator's settings: environment, then `.env`, then Streamlit secrets. No browser can change them."""

from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, TomlConfigSettingsSource

from citelens.errors import CitelensError
from citelens.i18n import _


def _named(variable: str, default: object = None) -> Any:
    return Field(default, validation_alias=variable)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        alias_generator=lambda name: f"CITELENS_{name.upper()}",
        env_file=".env",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
    )

    home: Path = Field(default_factory=lambda: user_data_path("citelens", appauthor=False))
    database_url: SecretStr | None = None
    project: str | None = None
    keep_sources: bool | None = None
    demo: bool = False
    model: str = "gemini-3.8-flash"
    timeout: float = Field(default=180, gt=0, le=1800)
    concurrency: int = Field(default=8, ge=1, le=100)
    requests_per_minute: int = Field(default=0, ge=0)
    worker: bool = True
    worker_timeout: float = Field(default=20, ge=10)
    favicons: bool = True
    webhook_url: SecretStr | None = None
    admins: str = ""
    members: str = ""
    viewers: str = ""
    trust_email: bool = False

    google_api_key: SecretStr | None = _named("GOOGLE_API_KEY")
    gemini_api_key: SecretStr | None = _named("GEMINI_API_KEY")
    gemini_base_url: str | None = _named("GOOGLE_GEMINI_BASE_URL")
    gemini_api_version: str | None = _named("GOOGLE_GENAI_API_VERSION")
    use_vertex: bool = _named("GOOGLE_GENAI_USE_VERTEXAI", False)
    use_enterprise: bool | None = _named("GOOGLE_GENAI_USE_ENTERPRISE")  # the newer name, which wins
    vertex_base_url: str | None = _named("GOOGLE_VERTEX_BASE_URL")
    vertex_project: str | None = _named("GOOGLE_CLOUD_PROJECT")
    vertex_location: str | None = _named("GOOGLE_CLOUD_LOCATION")
    openai_api_key: SecretStr | None = _named("OPENAI_API_KEY")
    openai_base_url: str | None = _named("OPENAI_BASE_URL")
    anthropic_api_key: SecretStr | None = _named("ANTHROPIC_API_KEY")
    anthropic_base_url: str | None = _named("ANTHROPIC_BASE_URL")
    gateway_api_key: SecretStr | None = None
    gateway_base_url: str | None = None
    gateway_style: str = Field(default="new-api", pattern="^(new-api|litellm)$")

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        secrets = [folder / ".streamlit" / "secrets.toml" for folder in (Path.home(), Path.cwd())]
        return init_settings, env_settings, dotenv_settings, TomlConfigSettingsSource(settings_cls, secrets)


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        # The value is left out: it may be a secret.
        problem = error.errors()[0]
        raise CitelensError(
            _("The setting {name} is not valid: {cause}.", name=problem["loc"][0], cause=problem["msg"])
        ) from None
    except ValueError as error:
        raise CitelensError(_("A settings file cannot be read: {cause}.", cause=error)) from None
