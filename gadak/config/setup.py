"""What `gadak init` decides and saves: the login for a site, and the config that remembers it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from gadak.base.errors import UsageError
from gadak.base.files import PRIVATE, make_private_folder, read_text
from gadak.base.temporary import atomic_write
from gadak.config import logins
from gadak.config.addresses import site_url
from gadak.config.credentials import ClientCertificate, Login
from gadak.config.file import Config, Jira, config_path, load_config


@dataclass
class LoginFlags:
    user: str | None = None
    token_command: str | None = None
    save_token: bool = False
    client_certificate: str | None = None
    client_key: str | None = None


class Setup:
    """One run of `gadak init`. Whatever it is not given stays as it is, if the site is the same."""

    def __init__(self, config_file: str | None, flags: LoginFlags) -> None:
        if flags.client_key and not flags.client_certificate:
            raise UsageError("--client-key needs --client-certificate.")
        self.path = config_path(config_file)
        self.old = load_config(str(self.path)) if self.path.exists() else Config()
        self._flags = flags
        self._saves_token = flags.save_token

    def kept_settings(self, site: str) -> Jira:
        """Return the present `[jira]` settings, or empty ones if they are for another site."""
        jira = self.old.jira
        return jira if not jira.url or site_url(jira.url) == site else Jira()

    def default_user(self, site: str) -> str | None:
        from_environment = logins.environment_value("JIRA_USER")
        return self._flags.user or from_environment or self.kept_settings(site).user

    def login(self, site: str, user: str | None, ask_for_token: Callable[[], str]) -> Login:
        """Take the token from a command, the environment, the user or the config, in that order."""
        kept, command = self.kept_settings(site), self._flags.token_command
        token = logins.run_token_command(command) if command else None
        token = token or logins.environment_value("JIRA_API_TOKEN")
        if not token and (token := ask_for_token()):
            self._saves_token = True  # Nothing else would remember a token that was typed.
        token = token or logins.stored_token(self.old, kept)
        if user and not token:
            raise UsageError(
                f"There is no token for {user}. Set JIRA_API_TOKEN or --token-command."
            )
        certificate = self._new_certificate() or logins.client_certificate(self.old, kept)
        return Login(user or None, token or None, certificate)

    @property
    def leaves_token_unsaved(self) -> bool:
        is_kept = self._saves_token or self._flags.token_command
        return bool(logins.environment_value("JIRA_API_TOKEN")) and not is_kept

    def write(self, site: str, login: Login, projects: Sequence[str]) -> None:
        """Write the config. Its other settings and its comments stay as they are."""
        make_private_folder(self.path.parent)
        document = tomlkit.parse(read_text(self.path) if self.path.exists() else "")
        name = next((key for key in document if key.lower() == "jira"), "jira")
        jira = document.setdefault(name, tomlkit.table())
        for setting, value in self._new_settings(site, login, projects).items():
            # The file may spell a setting as `URL` or `token-file`.
            for key in [key for key in jira if key.lower().replace("-", "_") == setting]:
                if value is None or key != setting:
                    del jira[key]
            if value is not None:
                jira[setting] = value
        if self._saves_token and login.token and not self._flags.token_command:
            if self._token_file.exists():
                self._token_file.chmod(PRIVATE)  # A new secret never takes a looser mode.
            _write_private(self._token_file, login.token + "\n")
        _write_private(self.path, tomlkit.dumps(document))

    def _new_settings(self, site: str, login: Login, projects: Sequence[str]) -> dict[str, object]:
        """Return the settings to change. None takes one out."""
        settings: dict[str, object] = {"url": site, "projects": list(projects), "user": login.user}
        if self.kept_settings(site) is not self.old.jira:
            # What was kept for another site must not be sent to this one.
            secrets = ("token_file", "token_command", "client_certificate", "client_key")
            settings |= dict.fromkeys(secrets)
        if self._flags.token_command:
            settings |= {"token_command": self._flags.token_command, "token_file": None}
        elif self._saves_token and login.token:
            settings |= {"token_command": None, "token_file": self._token_file.name}
        if certificate := self._new_certificate():
            settings["client_certificate"] = str(certificate.file)
            settings["client_key"] = certificate.key_file and str(certificate.key_file)
        return settings

    def _new_certificate(self) -> ClientCertificate | None:
        if not (file := self._flags.client_certificate):
            return None
        key_file = self._flags.client_key
        return ClientCertificate(_absolute(file), _absolute(key_file) if key_file else None)

    @property
    def _token_file(self) -> Path:
        return self.path.with_suffix(".token")


def _absolute(path: str) -> Path:
    return Path(path).expanduser().absolute()


def _write_private(path: Path, text: str) -> None:
    with atomic_write(path.resolve(), private=True) as draft:
        draft.write_text(text, "utf-8")
