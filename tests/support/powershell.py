"""Real PowerShell behind a real sshd. Run as a module, this installs PowerShell."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.sshd import Sshd

INSTALLED = Path(sys.prefix) / "powershell"
CMD_EXE_LIMIT = 8191


def find_pwsh() -> Path | None:
    found = shutil.which("pwsh") or shutil.which("pwsh", path=INSTALLED / "bin")
    return Path(found) if found else None


def windows_host(folder: Path) -> Sshd:
    """A server where `powershell` is pwsh, and a long command line is refused as cmd.exe does."""
    pwsh = find_pwsh()
    variables = {
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
        "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        "DOTNET_EnableDiagnostics": "0",
    }
    if (dotnet := pwsh.parent.parent / "lib/dotnet").exists():
        variables["DOTNET_ROOT"] = str(dotnet)
    (folder / "powershell").write_text(f'#!/bin/sh\nexec {shlex.quote(str(pwsh))} "$@"\n')
    (folder / "powershell").chmod(0o755)
    login = folder / "login"
    login.write_text(
        f"export {shlex.join(f'{name}={value}' for name, value in variables.items())}\n"
        f"export PATH={shlex.quote(str(folder))}:$PATH\n"
        f"[ ${{#SSH_ORIGINAL_COMMAND}} -le {CMD_EXE_LIMIT} ] ||\n"
        "    { echo The command line is too long.; exit 1; }\n"
        "exec $SSH_ORIGINAL_COMMAND\n"
    )
    return Sshd(folder / "sshd", f"ForceCommand sh {shlex.quote(str(login))}")


def install():
    if find_pwsh():
        return
    if shutil.which("micromamba"):
        print(f"Installing PowerShell from conda-forge into {os.path.relpath(INSTALLED)}")
        create = ["micromamba", "create", "-q", "-y", "-c", "conda-forge", "-p", INSTALLED]
        subprocess.run([*create, "powershell"], check=False)
    if not find_pwsh():
        print("No pwsh, and none could be had with micromamba: the Windows tests will be skipped.")


if __name__ == "__main__":
    install()
