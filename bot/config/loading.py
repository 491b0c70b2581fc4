"""Reads the file and its `.env`, spells out what repositories inherit, and explains what is wrong."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from dotenv import dotenv_values
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from bot.config.secrets import Secrets
from bot.config.tables import Common, Config
from bot.core.errors import InputError


def config_path(given: Path | None) -> Path:
    return given or Path(os.environ.get("COMMITCAST_CONFIG") or "commitcast.toml")


def load_config(file: Path | None = None) -> Config:
    file = config_path(file)
    try:
        document = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        saved = dotenv_values(file.with_name(".env"), encoding="utf-8-sig", interpolate=False)
    except FileNotFoundError:
        raise InputError(f"{file} does not exist; `commitcast init` writes one") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} or its .env is not UTF-8; save it as UTF-8") from None
    except (OSError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file}: {error}") from None
    variables = {name: value for name, value in [*saved.items(), *os.environ.items()] if value}
    try:
        return build_config(document, file.absolute().parent, variables)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def build_config(document: dict[str, Any], folder: Path, variables: Mapping[str, str]) -> Config:
    secrets = Secrets(variables)
    overrides = {key: value for key in ("database", "listen") if (value := secrets.get(f"COMMITCAST_{key.upper()}"))}
    try:
        Common.model_validate(_common(document))
        config = Config.model_validate(_spelt_out(document) | overrides)
    except ValidationError as error:
        raise InputError("\n".join(_explain(problem) for problem in error.errors())) from None
    config._folder, config._secrets = folder, secrets
    return config


def _common(document: dict[str, Any]) -> dict[str, Any]:
    defaults = document.get("defaults", {})
    if isinstance(defaults, dict) and "name" in defaults:
        raise InputError("defaults.name: each repository needs a name of its own")
    named = defaults | {"name": "any"} if isinstance(defaults, dict) else defaults
    return {"defaults": named, "areas": document.get("areas", [])}


def _spelt_out(document: dict[str, Any]) -> dict[str, Any]:
    """With the defaults and the common areas in each repository. What is malformed is left for validation."""
    rest = {key: value for key, value in document.items() if key != "defaults"}
    if not isinstance(repos := document.get("repos"), list):
        return rest
    defaults, common = document.get("defaults", {}), document.get("areas", [])
    return rest | {"repos": [_inheriting(repo, defaults, common) if isinstance(repo, dict) else repo for repo in repos]}


def _inheriting(repo: dict[str, Any], defaults: dict[str, Any], common: list[dict[str, Any]]) -> dict[str, Any]:
    sources = {"git", "gitiles"}
    repo = {key: value for key, value in defaults.items() if key not in sources or sources.isdisjoint(repo)} | repo
    if not isinstance(own := repo.get("areas", []), list):
        return repo

    def name_of(area: dict[str, Any]) -> str:
        return str(area.get("name")).strip().casefold()

    unused = {name_of(area): area for area in common}
    # Its own come first, so that their places in an error are those in the file.
    areas = [unused.pop(name_of(area), {}) | area if isinstance(area, dict) else area for area in own]
    return repo | {"areas": [*areas, *unused.values()]}


def _explain(problem: ErrorDetails) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]).lstrip(".")
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        *tables, key = (part for part in problem["loc"] if isinstance(part, str))
        model: Any = Common if tables[:1] == ["defaults"] else Config
        for table in tables:
            annotation = model.model_fields[table].annotation
            model = (get_args(annotation) or [annotation])[0]
        keys = [field.alias or name for name, field in model.model_fields.items()]
        keys += [] if tables else ["defaults"]
        close = difflib.get_close_matches(key.lower(), keys, 1)
        message = "unknown key; " + (f"did you mean {close[0]!r}?" if close else f"the keys here are {', '.join(keys)}")
    return f"{place}: {message}" if place else message
