"""What OpenCode needs in a sandbox.

It has four folders, and gets a stand-in for each under `strict`. So its database of sessions starts
empty. It saves a login in place, through the link.
"""

import re
from pathlib import Path

from reconcile.run.executors import homes, providers, settings
from reconcile.run.executors.base import Launch, Needs
from reconcile.run.executors.events import text_at

_FOLDERS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "XDG_CACHE_HOME": ".cache",
}
_EVERYTHING = homes.Layout(settings=("*",))
# By variable, and by the path below its folder. It can add a program that it lacks to the last two.
_STAND_INS = {
    ("XDG_CONFIG_HOME", ""): _EVERYTHING,
    ("XDG_DATA_HOME", ""): homes.Layout(logins=("auth.json", "mcp-auth.json")),
    ("XDG_STATE_HOME", ""): homes.Layout(settings=("model.json",)),  # the one last used
    ("XDG_CACHE_HOME", ""): homes.Layout(settings=("models.json",)),
    ("XDG_CACHE_HOME", "bin"): _EVERYTHING,
    ("XDG_CACHE_HOME", "packages"): _EVERYTHING,
}
_CONFIG_FILES = ("config.json", "opencode.json", "opencode.jsonc")
_VARIABLES = ("OPENCODE_*", "npm_config_offline", "npm_config_registry")
_VARIABLE_IN_CONFIG = re.compile(r"\{env:(\w+)\}")
_FILE_IN_CONFIG = re.compile(r"\{file:([^}]+)\}")
# Most providers take variables that begin with their own name. These take others.
_VARIABLES_OF_PROVIDER = {
    "amazon-bedrock": providers.AWS.variables,
    "github-copilot": ("GITHUB_TOKEN",),
    "google": ("GOOGLE_*", "GEMINI_API_KEY"),
    "huggingface": ("HF_TOKEN",),
}


def of_run(launch: Launch) -> tuple[Needs, dict[str, str]]:
    """With the variables that lead it to the stand-ins."""
    if not launch.confinement.is_strict:
        needs = Needs()
        for variable in _FOLDERS:
            needs += homes.as_usual(_user_folder(launch, variable), _STAND_INS[variable, ""])
        return needs, {}

    config_folder = _user_folder(launch, "XDG_CONFIG_HOME")
    needs = Needs(variables=_VARIABLES) + _of_configs(launch, config_folder)

    env = {"OPENCODE_DB": "opencode.db"}  # in the stand-in, wherever the user keeps theirs
    for (variable, inner), layout in _STAND_INS.items():
        base = launch.scratch / variable.lower()
        env[variable] = str(base)
        needs += Needs(writable=(homes.make_folder(base),))  # the run's other programs use it too
        needs += homes.stand_in(
            launch,
            of_user=_user_folder(launch, variable) / inner,
            of_run=base / "opencode" / inner,
            layout=layout,
        )
    # The name for a commit may be there.
    homes.link(config_folder.with_name("git"), Path(env["XDG_CONFIG_HOME"], "git"))
    return needs, env


def _user_folder(launch: Launch, variable: str) -> Path:
    return settings.user_folder(launch, variable=variable, in_home=_FOLDERS[variable]) / "opencode"


def _of_configs(launch: Launch, config_folder: Path) -> Needs:
    """The configs that variables name, what any config refers to, and the model's provider."""
    environment = launch.environment
    files = [config_folder / name for name in _CONFIG_FILES]
    readable = []
    if named_file := environment.get("OPENCODE_CONFIG"):
        readable.append(launch.cwd / named_file)
        files.append(launch.cwd / named_file)
    if named_folder := environment.get("OPENCODE_CONFIG_DIR"):
        readable.append(launch.cwd / named_folder)
        files += [launch.cwd / named_folder / name for name in _CONFIG_FILES]

    # A reference may stand where JSON allows none, so these are only searched.
    texts = [settings.read_text(launch.on_disk(file)) for file in files]
    text = "\n".join([*texts, environment.get("OPENCODE_CONFIG_CONTENT", "")])
    for written in _FILE_IN_CONFIG.findall(text):
        readable.append(config_folder / providers.in_home(launch, written))

    # A file of the vault is the workspace's to give.
    outside = [path for path in readable if not path.is_relative_to(launch.workspace)]
    needs = Needs(readable=tuple(outside), variables=tuple(_VARIABLE_IN_CONFIG.findall(text)))
    models = [text_at(launch.params, "model"), *re.findall(r'model"\s*:\s*"([^"]+)', text)]
    for model in models:
        needs += _of_provider(launch, model.partition("/")[0])
    return needs


def _of_provider(launch: Launch, provider: str) -> Needs:
    if provider.startswith("google-vertex"):
        return providers.google_cloud(launch.environment) + Needs(variables=("GOOGLE_VERTEX_*",))
    if provider in _VARIABLES_OF_PROVIDER:
        return Needs(variables=_VARIABLES_OF_PROVIDER[provider])
    first_word = provider.partition("-")[0]
    return Needs(variables=(f"{first_word.upper()}_*",) if first_word.isalnum() else ())
