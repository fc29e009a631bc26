import click

from groundstream.cli.options import check_options


@click.command()
@check_options[0]
@check_options[1]
def checks(checks: tuple[str, ...], disable: tuple[str, ...]) -> None:
    """List the checks, one a line, name first."""
    from groundstream.cli.terminal import one_line
    from groundstream.roster import Roster

    described = Roster.of(checks, disable).descriptions
    width = max(map(len, described), default=0)
    for name, description in described.items():
        click.echo(f"{name:{width}}  {one_line(description.partition(chr(10))[0])}".rstrip())
