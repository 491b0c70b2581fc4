"""The secrets that come from the environment."""

from collections.abc import Mapping

from pydantic import SecretStr

from bot.core.errors import InputError


class Secrets:
    """Reads variables by name; nothing here prints a value."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = {name: SecretStr(value.strip()) for name, value in variables.items() if value.strip()}

    def get(self, name: str) -> str | None:
        if name not in self._variables:
            return None
        value = self._variables[name].get_secret_value()
        if not value.isprintable():
            raise InputError(f"{name} holds a line break or another control character")
        return value

    def require(self, name: str) -> str:
        if (value := self.get(name)) is None:
            raise InputError(f"{name} is not set; put it in the environment or in .env beside the configuration")
        return value
