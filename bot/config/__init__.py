"""The configuration file, and the secrets that come from the environment."""

from bot.config.loading import build_config, config_path, load_config
from bot.config.secrets import Secrets
from bot.config.tables import GIT_REMOTE, Area, Config, Digest, Repo

__all__ = ["GIT_REMOTE", "Area", "Config", "Digest", "Repo", "Secrets", "build_config", "config_path", "load_config"]
