"""Commands for whoever runs the service. They open the database themselves."""

import os
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Annotated

import typer

from tierfit.errors import InputError
from tierfit_backend.cli.options import DataDir

if TYPE_CHECKING:
    from tierfit_worker.settings import Settings

commands = typer.Typer()

Name = Annotated[str, typer.Argument(help="A short name or an e-mail address.")]


@commands.command()
def invite(
    name: Name,
    admin: Annotated[bool, typer.Option("--admin", help="Make them an administrator.")] = False,
    activate: Annotated[
        bool, typer.Option("--activate", help="Let a deactivated account in again.")
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """Print a one-time link that sets a password, for a new account or to reset one."""
    from tierfit_backend.accounts.users import invite_or_reset
    from tierfit_worker.store.migrations import open_migrated

    settings = _settings(data_dir)
    path = invite_or_reset(open_migrated(settings), name, is_admin=admin, activate=activate)
    typer.echo(f"{settings.public_url or 'http://127.0.0.1:8000'}{path}")


@commands.command()
def token(
    name: Name,
    days: Annotated[int, typer.Option(min=1, max=366, help="Until it expires.")] = 90,
    data_dir: DataDir = None,
) -> None:
    """Print a new API token for an account."""
    from tierfit_backend.accounts.service import create_token
    from tierfit_backend.accounts.users import active_user
    from tierfit_worker.store.migrations import open_current

    database = open_current(_settings(data_dir))
    with database.reading() as session:
        user = active_user(session, name)
    typer.echo(create_token(database, user_id=user.id, label="From the command line", days=days))


@commands.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A new file, or - for standard output.")],
    data_dir: DataDir = None,
) -> None:
    """Write all accounts, data sets and results to one file. The service may keep running."""
    from tierfit_worker.store.backup import back_up

    settings = _settings(data_dir)
    if str(file) == "-":
        back_up(settings, sys.stdout.buffer)
        return
    if file.exists():
        raise InputError(f"{file} exists already. Choose another name.")
    try:
        # Private from its first byte, and under its name only once it is whole.
        with NamedTemporaryFile(dir=file.parent, prefix=f"{file.name}.", delete=False) as partial:
            try:
                back_up(settings, partial.file)  # type: ignore[arg-type]
                partial.flush()
                os.fsync(partial.fileno())
                partial.close()
                os.replace(partial.name, file)
            finally:
                partial.close()
                Path(partial.name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}.") from None
    typer.echo(f"Wrote {file}.", err=True)


@commands.command()
def restore(
    file: Annotated[
        typer.FileBinaryRead, typer.Argument(help="A backup, or - for standard input.")
    ],
    data_dir: DataDir = None,
) -> None:
    """Fill an empty store, SQLite or Postgres, from a backup of either."""
    from tierfit_worker.store import backup

    backup.restore(_settings(data_dir), file)
    typer.echo("Restored.", err=True)


@commands.command()
def check(data_dir: DataDir = None) -> None:
    """Exit with 0 if a job would run, as seen from here. Otherwise say why not."""
    from tierfit_worker.health import Examiner
    from tierfit_worker.store.migrations import open_unseen

    settings = _settings(data_dir)
    if trouble := Examiner(settings, open_unseen(settings)).trouble():
        raise InputError(trouble)


def _settings(data_dir: Path | None) -> "Settings":
    from tierfit_worker.settings import load_settings

    return load_settings(data_dir=data_dir)
